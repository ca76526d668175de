package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAddressHasOneSpellingAndPlainHTTPIsForLoopback(t *testing.T) {
	for typed, want := range map[string]string{
		" HTTPS://Team.Example:443/ ": "https://team.example", "https://team.example:8443/a b//": "https://team.example:8443/a%20b",
		"http://LOCALHOST:80": "http://localhost", "http://127.0.0.2:8080": "http://127.0.0.2:8080", "http://[::1]:1/": "http://[::1]:1",
	} {
		got, err := BaseURL(typed)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for typed, cause := range map[string]string{
		"": "not a server's address", "team.example": "not a server's address", "ftp://team.example": "not a server's address", "https://:1": "not a server's address",
		"https://ann:hunter2@team.example": "has no user", "http://localhost@team.example": "has no user", "https://team.example?a": "query",
		"http://localhost.example": "loopback only", "http://127.0.0.1.example": "loopback only", "http://0.0.0.0": "loopback only", "http://192.0.2.1": "loopback only",
	} {
		_, err := BaseURL(typed)
		if assert.ErrorContains(t, err, cause, typed) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func FuzzSlugAndLineMakeWhatTheServerTakes(f *testing.F) {
	for _, name := range []string{"Migrações: 2 passos!", "../../x", strings.Repeat("a-", 300), "a\tb\x00\u202e\xff", "日本語"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		assert.Regexp(t, `^([a-z0-9]+(-[a-z0-9]+)*)?$`, Slug(name))
		assert.NoError(t, Approval{Slug: Slug(name)}.Check())
		assert.NoError(t, Rejection{Reason: Line(name)}.Check())
	})
}
