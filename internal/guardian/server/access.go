package server

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team/api"
)

const attemptWindow = 15 * time.Minute

// admit finds out who calls, and holds them to the rate limit: a key or an account for itself, and anyone else by address.
func (s *Server) admit(c *call, to api.Endpoint, authorization string) error {
	if scheme, token, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		c.credential = strings.TrimSpace(token)
	}
	switch {
	case to.Access == api.ByKey:
		return s.admitKey(c, to)
	case to.Access == api.BySession:
		return s.admitSession(c)
	case to.Path == api.GetHealth.Path:
		return nil
	}
	if err := s.pace(c, c.from); err != nil || to.Access == api.Public {
		return err
	}
	if s.AdminToken == "" {
		return problem(http.StatusForbidden, "admin_closed", "the admin's routes are closed on this server", "start it with GUARDIAN_ADMIN_TOKEN set")
	}
	if subtle.ConstantTimeCompare([]byte(api.Digest(c.credential)), []byte(api.Digest(s.AdminToken))) != 1 {
		return unauthorized("the admin's token is wrong", "set GUARDIAN_ADMIN_TOKEN to the server's")
	}
	return nil
}

func unauthorized(message, hint string) error {
	return problem(http.StatusUnauthorized, "unauthorized", message, hint)
}

func suspended() error {
	return problem(http.StatusForbidden, "suspended", "this account is suspended", "ask the server's admin; local features go on working")
}

func (s *Server) admitKey(c *call, to api.Endpoint) (err error) {
	if c.key, err = s.store.Key(c, c.credential); err != nil {
		return s.refuse(c, err, unauthorized("the key is wrong, revoked or expired", "run guardian login for a new one"))
	}
	c.account = c.key.Account
	switch standing := c.key.Standing(); {
	case to == api.Endpoint(api.GetLicense), to == api.Endpoint(api.DropKey):
	case standing == api.Suspended:
		err = suspended()
	case standing == api.OverQuota:
		err = store.QuotaError(c.key.Quota)
	}
	if limited := s.pace(c, c.key.InstallationID); limited != nil {
		return limited
	}
	return err
}

func (s *Server) admitSession(c *call) (err error) {
	if c.account, err = s.store.SessionAccount(c, c.credential); err != nil {
		return s.refuse(c, err, unauthorized("the session is wrong, ended or expired", "log in again"))
	}
	if err := s.pace(c, c.account.ID); err != nil || !c.account.Suspended {
		return err
	}
	return suspended()
}

func (s *Server) refuse(c *call, lookup, refusal error) error {
	if !errors.Is(lookup, store.ErrNotFound) {
		return lookup
	}
	if err := s.pace(c, c.from); err != nil {
		return err
	}
	return refusal
}

// pace is this replica's own limit, which costs no write.
func (s *Server) pace(c *call, who string) error {
	_, _, reset, allowed, err := s.rates.Take(c, who)
	if err != nil || allowed {
		return err
	}
	return tooMany(c, fmt.Sprintf("more than %d requests in a minute", s.RateLimit), time.Unix(0, int64(reset)))
}

func tooMany(c *call, what string, until time.Time) error {
	wait := max(time.Until(until), 0).Truncate(time.Second) + time.Second
	c.header.Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
	return problem(http.StatusTooManyRequests, "rate_limit", what, "try again in "+wait.String())
}

// attempt counts a try at something with an e-mail address, in the database, so that more replicas give no more tries.
// It is the same whether or not the address has an account. One client cannot use up an address's tries, and lock its owner out.
func (s *Server) attempt(c *call, what, email string, limit int) (forgive func(), err error) {
	email = api.Email(email)
	buckets := []struct {
		name  string
		limit int
	}{{what + " " + email + " from " + c.from, limit}, {what + " from " + c.from, 10 * limit}, {what + " " + email, 10 * limit}}
	for _, bucket := range buckets {
		tries, until, err := s.store.Attempt(c, bucket.name, attemptWindow)
		if err != nil {
			return nil, err
		}
		if tries > bucket.limit {
			return nil, tooMany(c, "too many attempts", until)
		}
	}
	return func() {
		for _, bucket := range buckets {
			_ = s.store.Forgive(c, bucket.name) // the try then counts until its window ends
		}
	}, nil
}

// clientOf believes X-Forwarded-For only as far as our own proxies wrote it. An IPv6 client is its /64.
func (s *Server) clientOf(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	client := peer.Addr().Unmap()
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(s.Proxies, func(proxy netip.Prefix) bool { return proxy.Contains(client) }) {
			break
		}
		client = before.Unmap()
	}
	if network, err := client.Prefix(64); err == nil && client.Is6() {
		return network.String()
	}
	return client.String()
}
