package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

type serveCmd struct {
	Listen      string   `default:"127.0.0.1:8750" placeholder:"HOST:PORT" help:"Where to listen (127.0.0.1:8750). Beyond loopback it needs TLS or a proxy, and --public-url."`
	PublicURL   string   `placeholder:"URL" help:"Where users reach the server, for the links that it sends."`
	DatabaseURL string   `env:"GUARDIAN_DATABASE_URL" placeholder:"URL" help:"A postgres:// address, or an SQLite file (~/.guardian/server.db). Also GUARDIAN_DATABASE_URL."`
	TLSCert     string   `and:"tls" placeholder:"FILE" help:"The certificate chain, in PEM."`
	TLSKey      string   `and:"tls" placeholder:"FILE" help:"Its private key."`
	BehindProxy []string `placeholder:"CIDR" help:"The addresses of proxies that end TLS, whose X-Forwarded-For is believed."`

	Signup    string `enum:"invite,email,open" default:"invite" placeholder:"MODE" help:"Who may sign up: with the admin's code (invite, the default), with a mailed code (email), or anyone (open)."`
	Terms     string `placeholder:"FILE" help:"Your own terms, as plain text."`
	RepoQuota int    `placeholder:"N" help:"The repositories that an account may connect. The default is any number."`

	SMTPURL   string        `name:"smtp-url" env:"GUARDIAN_SMTP_URL" placeholder:"URL" help:"The mail server, as smtp://HOST:PORT or smtps://. With a password, use GUARDIAN_SMTP_URL."`
	MailFrom  string        `placeholder:"ADDRESS" help:"The sender of its mail."`
	ResetLife time.Duration `placeholder:"TIME" help:"How long a reset link lasts (1h)."`

	RateLimit    int `placeholder:"N" help:"Requests a minute on each replica, for a key, an account or else a client's address (600)."`
	AttemptLimit int `placeholder:"N" help:"Failed logins in 15 minutes, for one account from one client (10)."`
}

func (c serveCmd) Run(a *app) (err error) {
	options := server.Options{
		Database: c.DatabaseURL, PublicURL: c.PublicURL, AdminToken: adminToken(), Signup: api.SignupMode(c.Signup), RepoQuota: c.RepoQuota,
		SMTPURL: c.SMTPURL, MailFrom: c.MailFrom, ResetLife: c.ResetLife, RateLimit: c.RateLimit, AttemptLimit: c.AttemptLimit,
		Log: slog.New(slog.NewJSONHandler(a.stderr, nil)),
	}
	if c.DatabaseURL == "" {
		home, err := team.Home()
		if err != nil {
			return err
		}
		options.Database = filepath.Join(home, "server.db")
	} else if !strings.Contains(c.DatabaseURL, "://") {
		options.Database = a.place(c.DatabaseURL)
	}
	if c.Terms != "" {
		if options.Terms, err = index.ReadText(a.place(c.Terms)); err == nil && strings.TrimSpace(options.Terms) == "" {
			err = errors.New("it is empty")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.Terms, err)
		}
	}
	for _, proxy := range c.BehindProxy {
		if single, err := netip.ParseAddr(proxy); err == nil {
			proxy = netip.PrefixFrom(single, single.BitLen()).String()
		}
		network, err := netip.ParsePrefix(proxy)
		if err != nil {
			return fmt.Errorf("--behind-proxy: %q is neither an IP address nor a network such as 10.0.0.0/8", proxy)
		}
		options.Proxies = append(options.Proxies, network)
	}
	return server.Run(a.ctx, server.Listener{Address: c.Listen, CertFile: a.place(c.TLSCert), KeyFile: a.place(c.TLSKey)}, options)
}
