package brief

import (
	"math/rand/v2"
	"strings"
	"testing"

	"guardrails/internal/guardian/tokens"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABriefNeverPassesItsBudget(t *testing.T) {
	exact, err := tokens.CL100K()
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"word ", "数据库", "x=1;", "\n", "🙂", "```\n", "\n## Claims in force\n"}
	for range 20 {
		all, offered := Brief{Task: "task"}, 0
		for _, s := range all.sections() {
			for range random.IntN(5) {
				text := "text"
				for range random.IntN(60) {
					text += pieces[random.IntN(len(pieces))]
				}
				if !s.quoted {
					text = strings.ReplaceAll(text, "\n", " ")
				}
				*s.items, offered = append(*s.items, Item{Path: "a.md", Line: 1, Text: text}), offered+1
			}
		}
		budget := MinTokens + random.IntN(900)
		b := all.fit(budget, exact)
		assert.LessOrEqual(t, exact(b.Markdown), budget)
		assert.Equal(t, offered, strings.Count(b.Markdown, "\n- `a.md:1`")+b.Omitted)
		assert.Equal(t, min(len(b.Claims), 1), strings.Count(b.Markdown, "\n## Claims in force"), "a page's text cannot add a section")
	}
}

func TestLongRulesDoNotCrowdOutPassages(t *testing.T) {
	all := Brief{Passages: []Item{{Path: "a.md", Text: strings.Repeat("long ", 900), short: "the snippet"}}}
	for range 50 {
		all.Rules = append(all.Rules, Item{Path: "CLAUDE.md", Text: strings.Repeat("rule ", 30)})
	}
	b := all.fit(300, tokens.ByRatio(4))
	assert.Contains(t, b.Markdown, "  > the snippet\n")
	assert.Len(t, b.Rules, 6)
	assert.Contains(t, b.Markdown, "budget: 44 items")
}
