package team

import (
	"context"
	"net/http"
	"path/filepath"
	"time"

	"guardrails/internal/guardian/team/api"
	"guardrails/internal/safefile"
)

// A standing is asked for once a day, and holds for a week if the server is away.
const (
	licenseFresh = 24 * time.Hour
	licenseGrace = 7 * 24 * time.Hour
)

// The standings beside those that a server gives.
const (
	Refused    api.Standing = "refused"    // the key is wrong, revoked or expired
	Unverified api.Standing = "unverified" // the server is away, and no answer is recent enough
)

// License is an installation's standing. No local feature depends on it.
type License struct {
	api.License
	URL     string    `json:"api_url"`
	Checked time.Time `json:"checked,omitzero"`
	Cached  bool      `json:"cached"`
	// Offline says why the server could not be asked, and GraceUntil how long its last answer holds.
	Offline    string    `json:"offline,omitempty"`
	GraceUntil time.Time `json:"grace_until,omitzero"`
}

type licenseCache struct {
	safefile.Versioned
	Key     string      `json:"key_sha256"`
	License api.License `json:"license"`
	Checked time.Time   `json:"checked"`
}

func (c *Client) licenseFile() safefile.Document[licenseCache, *licenseCache] {
	return safefile.Document[licenseCache, *licenseCache]{Path: filepath.Join(c.stateDir(), "license.json"), Version: 1}
}

func (s *Server) license(ctx context.Context, key string) (api.License, error) {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	l, err := Call(ctx, s, api.GetLicense, key, "", api.None{})
	if err == nil && l.Status == "" {
		err = Unreachable{s.URL, "what answers there is not a guardian server"}
	}
	l.Status, l.Email = api.Standing(shown(string(l.Status))), shown(l.Email)
	l.Installation.ID, l.Installation.Repo = shown(l.Installation.ID), shown(l.Installation.Repo)
	return l, err
}

// License returns the standing, from the cache if it was active within the last day and force is not set.
// A server that is away, or that refuses the key, gives a standing and no error.
func (c *Client) License(ctx context.Context, force bool) (License, error) {
	b, server, err := c.connected()
	if err != nil {
		return License{}, err
	}
	file := c.licenseFile()
	cache, _ := file.Read() // one that cannot be read is as none
	now, key := time.Now(), api.Digest(b.URL+" "+b.Key)
	within := func(span time.Duration) bool {
		expires := cache.License.Installation.KeyExpires
		return cache.Key == key && now.Sub(cache.Checked).Abs() < span && (expires.IsZero() || now.Before(expires))
	}
	cached := License{License: cache.License, URL: b.URL, Checked: cache.Checked, Cached: true}
	if !force && within(licenseFresh) && cached.Status == api.Active {
		return cached, nil
	}
	answer, err := server.license(ctx, b.Key)
	known := api.License{Email: b.Email, Installation: api.Installation{ID: b.Installation, Repo: b.Repo}}
	switch {
	case statusOf(err) == http.StatusUnauthorized:
		answer, answer.Status = known, Refused
	case isPassing(err) && within(licenseGrace):
		cached.Offline, cached.GraceUntil = causeOf(err), cache.Checked.Add(licenseGrace)
		return cached, nil
	case isPassing(err):
		known.Status = Unverified
		return License{License: known, URL: b.URL, Offline: causeOf(err)}, nil
	case err != nil:
		return License{}, err
	}
	return License{License: answer, URL: b.URL, Checked: now}, file.Update(ctx, func(cache *licenseCache, _ bool) error {
		cache.Key, cache.License, cache.Checked = key, answer, now
		return nil
	})
}
