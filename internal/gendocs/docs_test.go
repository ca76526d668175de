package gendocs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/gendocs"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/audit"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
)

func read(t *testing.T, pattern string) string {
	paths, _ := filepath.Glob("../../" + pattern)
	require.NotEmpty(t, paths, pattern)
	var all strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		all.Write(content)
	}
	return all.String()
}

func TestLinksLeadSomewhereAndTheReadmeToEveryPage(t *testing.T) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	pages := layout.Default()
	pages.Router, pages.Board, pages.Wiki = "README.md", "CHANGELOG.md", "docs"
	scratch := t.TempDir()
	report := audit.Run(t.Context(), &ledger.Ledger{Repo: &gitrepo.Repo{Root: root, GitDir: scratch, CommonDir: scratch}, Layout: pages, Now: time.Now})
	for _, finding := range report.Findings {
		assert.NotContains(t, finding.Rule, "broken", finding)
	}

	docs, _ := filepath.Glob("../../docs/*.md")
	assert.Equal(t, len(docs)+2, report.Pages)
	for _, page := range docs {
		assert.True(t, strings.Contains(read(t, "README.md"), "(docs/"+filepath.Base(page)), "the README does not lead to %s", page)
	}
}

// notRun names examples by their page and some of their words.
var notRun = []struct{ page, words, because string }{
	{"architecture.md", "event → effects", "it is a diagram"},
	{"manager.md", "guardian desktop", "it runs until it is stopped"},
	{"messages.md", "sessions start", "it needs a client, and the e2e suite has that"},
	{"search.md", "--semantic", "it needs the real model"},
	{"server.md", "guardian serve", "it needs a terminal and a fixed port"},
	{"token-benchmark.md", "guardian benchmark", "its pages are not in this repository"},
	{"tools.md", "tools install", "it downloads"},
}

func TestAScriptRunsEachExample(t *testing.T) {
	scripts := read(t, "cmd/*/testdata/*/*.txtar")
	uses := regexp.MustCompile(`(?m)^(?:example|shown) (\S+) (?:'([^']+)'|(\S+))`).FindAllStringSubmatch(scripts, -1)
	blocks := gendocs.Blocks(t)
	strike := func(page, words string) {
		if at := slices.IndexFunc(blocks, func(b gendocs.Block) bool { return b.Is(page, words) }); assert.GreaterOrEqual(t, at, 0, "%s has no %q", page, words) {
			blocks[at].Language = "done"
		}
	}
	for _, use := range uses {
		strike(use[1], use[2]+use[3])
	}
	for _, exception := range notRun {
		strike(exception.page, exception.words)
	}
	for _, block := range blocks {
		switch block.Language {
		case "console", "text":
			t.Errorf("%s: no script runs this example; see examples.go\n%s", block.Page, block.Text)
		case "go":
			assert.True(t, strings.Contains(read(t, "internal/modules/*/*.go"), block.Text), "%s: no module has\n%s", block.Page, block.Text)
		}
	}
}
