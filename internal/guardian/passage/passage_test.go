package passage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitsByHeading(t *testing.T) {
	doc := Split("a.md", "<!-- lint\noff -->\n# Deploy\n\nSee [the *guide*](x.md) at https://a.example/b.\n\n## Steps\n### First ###\n\n```sh\n# no heading\n```\n\nUndo\n----\nRevert.\n")
	assert.Equal(t, "Deploy", doc.Title)
	assert.Equal(t, []Passage{
		{3, "", "# Deploy\n\nSee [the *guide*](x.md) at https://a.example/b.", "See the guide at"},
		{7, "Steps > First", "## Steps\n### First ###\n\n```sh\n# no heading\n```", ""},
		{14, "Undo", "Undo\n----\nRevert.", "Revert."},
	}, doc.Passages)
	assert.Equal(t, "Deploy. Undo. Revert.", doc.Meaning(doc.Passages[2]))
}

func TestReadsObsidianMarkup(t *testing.T) {
	doc := Split("dir/My note.md", "---\ntags: [ops, '#db']\naliases:\n  - Runbook\n---\nSee [[Other#Part|this]], ![[Other]] #on-call/night #12 `#no [[No]]`\n<!-- never closed\n")
	assert.Equal(t, "My note. Runbook", doc.Names())
	assert.Equal(t, []string{"ops", "db", "on-call/night"}, doc.Tags)
	assert.Equal(t, []string{"Other"}, doc.Links)
	require.Len(t, doc.Passages, 1)
	assert.Equal(t, 6, doc.Passages[0].Line)
	assert.Contains(t, doc.Passages[0].Text, "never closed")
	assert.Equal(t, []Passage{{Line: 1, Text: "title: Only"}}, Split("a.md", "---\ntitle: Only\n---\n").Passages)
}

func TestAPageHasOnlySoManyLabels(t *testing.T) {
	var text strings.Builder
	for i := range 2 * maxLabels {
		fmt.Fprintf(&text, "#t%d [[n%d]]\n", i, i)
	}
	doc := Split("a.md", text.String())
	assert.Len(t, doc.Tags, maxLabels)
	assert.Len(t, doc.Links, maxLabels)
}

func TestLongTextIsCutAndNothingIsLost(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("One sentence here. ", 500), strings.Repeat("数据", 3000), strings.Repeat("A short paragraph.\nIts end.\n\n", 200),
		"```\n" + strings.Repeat("x", 9000) + "\n" + strings.Repeat("code\n", 900), strings.Repeat("## Only headings\n", 400),
	} {
		doc, joined := Split("a.md", text), ""
		assert.Greater(t, len(doc.Passages), 3)
		for _, p := range doc.Passages {
			assert.LessOrEqual(t, len(p.Prose), maxProse*6/5)
			assert.LessOrEqual(t, len(p.Text), 2*maxText)
			joined += p.Text
		}
		assert.Equal(t, strings.Join(strings.Fields(text), ""), strings.Join(strings.Fields(joined), ""))
	}
}

func FuzzPassagesStartAtTheirLines(f *testing.F) {
	f.Add("---\ntitle: x\n---\n\n# a\n<!-- b --> c\n===\n~~~\n## d\n~~~\n\n## e\nf")
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		doc := Split("a.md", text)
		require.NotEmpty(t, doc.Passages)
		for _, p := range doc.Passages[1:] {
			first, _, _ := strings.Cut(p.Text, "\n")
			assert.Contains(t, lines[p.Line-1], first)
		}
	})
}
