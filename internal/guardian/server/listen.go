package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"guardrails/internal/guardian/team/api"
)

const (
	headerTimeout = 10 * time.Second
	// requestTimeout covers reading a request and working on it.
	requestTimeout  = 30 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 20 * time.Second
)

// Listener says where to serve. With no certificate, that must be on loopback or behind a proxy.
type Listener struct {
	Address, CertFile, KeyFile string
}

// Run serves until ctx ends, and then lets the requests that have begun finish.
func Run(ctx context.Context, at Listener, options Options) error {
	socket, certificate, err := at.open(options)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	own := "http://" + socket.Addr().String()
	if certificate != nil {
		own = "https://" + socket.Addr().String()
	}
	options.PublicURL = cmp.Or(options.PublicURL, own)
	s, err := New(ctx, options)
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler: s, TLSConfig: certificate, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, WriteTimeout: 2 * requestTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() {
		if certificate != nil {
			failed <- web.ServeTLS(socket, "", "")
		} else {
			failed <- web.Serve(socket)
		}
	}()
	s.Log.Info("listening", "address", own, "public_url", s.PublicURL, "signup", s.Signup, "admin", s.AdminToken != "", "mail", s.mailer != nil)
	if s.Signup == api.ByInvite && s.AdminToken == "" {
		s.Log.Warn("no invite can be issued: set GUARDIAN_ADMIN_TOKEN, or choose another --signup")
	}
	select {
	case err = <-failed:
	case <-ctx.Done():
		s.Log.Info("stopping")
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if web.Shutdown(grace) != nil {
		s.Log.Warn("some requests were cut off")
		_ = web.Close()
	}
	return errors.Join(err, s.Close())
}

func (l Listener) open(options Options) (socket net.Listener, certificate *tls.Config, err error) {
	host, _, err := net.SplitHostPort(l.Address)
	if err != nil {
		return nil, nil, fmt.Errorf("%q is not an address to listen on\nhint: write it as HOST:PORT", l.Address)
	}
	if l.CertFile != "" || l.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(l.CertFile, l.KeyFile)
		if err != nil {
			return nil, nil, fmt.Errorf("reading the certificate and its key: %w", err)
		}
		certificate = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	switch exposed, proxied := !api.IsLoopback(host), len(options.Proxies) > 0; {
	case exposed && certificate == nil && !proxied:
		return nil, nil, fmt.Errorf("%s: plain HTTP is for loopback only\nhint: add --tls-cert and --tls-key, or --behind-proxy if a proxy ends TLS", l.Address)
	case exposed && !strings.HasPrefix(strings.ToLower(options.PublicURL), "https://"), proxied && options.PublicURL == "":
		return nil, nil, fmt.Errorf("%s: the links that the server sends need its public address\nhint: add --public-url https://HOST", l.Address)
	}
	socket, err = net.Listen("tcp", l.Address)
	return socket, certificate, err
}
