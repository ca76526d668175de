//go:build sqlite_fts5

package mcp

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSearchAndBriefNeedNoModel(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	c := connect(t, "any", Server{Repo: newRepo(t).Repo})
	c.ok("claim", object{"paths": []string{"api"}})

	assert.Contains(t, c.ok("search", object{"query": "canary"}), "wiki/deploy.md:")
	assert.Equal(t, "No page matches.", c.ok("search", object{"query": "zebra"}))
	assert.Regexp(t, `(?s)holds api.*Run the canary first`, c.ok("search", object{"query": "canary", "brief": true}))
	assert.Contains(t, c.refused("search", object{"query": "canary", "limit": -1}), "at least 1")
}
