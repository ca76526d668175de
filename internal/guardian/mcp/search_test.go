//go:build sqlite_fts5

package mcp

import (
	"testing"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/safefile"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSearchAndBriefNeedNoModel(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	l := newRepo(t)
	c := connect(t, "any", Server{Repo: l.Repo})
	c.ok("claim", object{"paths": []string{"api"}})

	assert.Contains(t, c.ok("search", object{"query": "canary"}), "wiki/deploy.md:")
	assert.Equal(t, "No page matches.", c.ok("search", object{"query": "zebra"}))
	assert.Regexp(t, `(?s)holds api.*Run the canary first`, c.ok("search", object{"query": "canary", "brief": true}))
	assert.Contains(t, c.refused("search", object{"query": "canary", "limit": -1}), "at least 1")

	side := safefile.Resolve(l.Repo.Root + "/../side")
	require.NoError(t, safefile.WriteInTree(side+"/wiki/zoo.md", []byte("# Zoo\n\nFeed the zebra.\n")))
	moved := ledger.Activity{Intents: []*ledger.Intent{{Call: "call-1", Tree: side}}}
	require.NoError(t, (&ledger.Visitor{Session: "one"}).At(t.Context(), l.Repo).Record(t.Context(), moved))
	c.meta = sdk.Meta{"claudecode/toolUseId": "call-1"}
	assert.Contains(t, c.ok("search", object{"query": "zebra"}), "wiki/zoo.md:", "the search follows the agent into a worktree")
}
