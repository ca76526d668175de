// Package server is the team server: accounts, reports and the pattern library, over HTTP.
// A replica holds nothing that another needs, so any number can share one database.
package server

import (
	"cmp"
	"context"
	_ "embed" // for the terms and the API's description
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team/api"

	"github.com/sethvargo/go-limiter"
	"github.com/sethvargo/go-limiter/memorystore"
)

//go:embed terms.txt
var defaultTerms string

//go:embed openapi.json
var openAPI string

const minAdminToken = 16

// Options are an admin's choices. Those that are zero have safe defaults, but for the first two.
type Options struct {
	Database string
	// PublicURL is where users reach the server. Links are made of it, never of what a request says.
	PublicURL string

	AdminToken string // without it, the admin's routes are closed
	Signup     api.SignupMode
	Terms      string
	RepoQuota  int

	SMTPURL, MailFrom string
	ResetLife         time.Duration

	RateLimit    int // requests a minute
	AttemptLimit int // failed logins in a quarter of an hour
	Proxies      []netip.Prefix

	Log *slog.Logger
}

// The defaults of Options.
const (
	defaultResetLife    = time.Hour
	defaultRateLimit    = 600
	defaultAttemptLimit = 10
)

func (o *Options) complete() (err error) {
	o.Signup, o.Terms, o.Log = cmp.Or(o.Signup, api.ByInvite), cmp.Or(o.Terms, defaultTerms), cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.ResetLife, o.RateLimit, o.AttemptLimit = cmp.Or(o.ResetLife, defaultResetLife), cmp.Or(o.RateLimit, defaultRateLimit), cmp.Or(o.AttemptLimit, defaultAttemptLimit)
	switch {
	case o.AdminToken != "" && len(o.AdminToken) < minAdminToken:
		return fmt.Errorf("the admin's token must have at least %d characters\nhint: make one with openssl rand -hex 24", minAdminToken)
	case o.Signup == api.ByEmail && o.SMTPURL == "":
		return errors.New("signup by e-mail needs a mail server\nhint: add --smtp-url and --mail-from")
	case o.RepoQuota < 0 || o.RateLimit < 0 || o.AttemptLimit < 0 || o.ResetLife < 0:
		return errors.New("a quota, a limit or a lifetime cannot be negative")
	}
	o.PublicURL, err = api.BaseURL(o.PublicURL)
	return err
}

// Server is one replica, as an http.Handler.
type Server struct {
	Options
	store     *store.Store
	mux       *http.ServeMux
	routes    []route
	rates     limiter.Store
	passwords passwords
	mailer    *mailer // nil without SMTP

	background sync.WaitGroup
	stop       context.CancelFunc
}

// New opens the database and migrates it.
func New(ctx context.Context, options Options) (*Server, error) {
	s := &Server{Options: options, mux: http.NewServeMux(), passwords: newPasswords()}
	err := s.complete()
	if err == nil && s.SMTPURL != "" {
		s.mailer, err = newMailer(s.SMTPURL, s.MailFrom)
	}
	if err == nil {
		s.store, err = store.Open(ctx, s.Database)
	}
	if err != nil {
		return nil, err
	}
	s.store.DefaultQuota = s.RepoQuota
	s.rates, err = memorystore.New(&memorystore.Config{Tokens: uint64(s.RateLimit), Interval: time.Minute, SweepInterval: time.Minute, SweepMinTTL: 2 * time.Minute})
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.routeAccounts()
	s.routeInstallations()
	s.routeAdmin()
	s.routePages()
	s.mux.HandleFunc("/", s.unknownRoute)

	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.sweep(ctx) })
	return s, nil
}

func (s *Server) sweep(ctx context.Context) {
	for hours := time.Tick(time.Hour); ; {
		if err := s.store.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.Log.Error("expired tokens were not deleted", "error", err)
		}
		select {
		case <-hours:
		case <-ctx.Done():
			return
		}
	}
}

// Close waits for the mail that is on its way. No request may be running.
func (s *Server) Close() error {
	s.stop()
	s.background.Wait()
	return errors.Join(s.rates.Close(context.Background()), s.store.Close())
}
