package coverage

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/config"
	"guardrails/internal/provenance"
	"guardrails/internal/tree"
)

// source is files of one statement a line. A statement that starts with + is covered.
type source map[string][]string

func (s source) tree(root string) tree.Tree {
	t := tree.Tree{Root: root, Overlay: map[string]tree.File{}}
	for file, lines := range s {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(line[1:] + "\n")
		}
		t.Overlay[file] = tree.File{Data: []byte(text.String())}
	}
	return t
}

func (s source) profile() Profile {
	profile := Profile{}
	for file, lines := range s {
		for i, line := range lines {
			profile[file] = append(profile[file], Statement{Line: i + 1, End: i + 1, Covered: line[0] == '+'})
		}
	}
	return profile
}

func messages(root string, rules config.Coverage, before, now source) (texts []string) {
	files := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)))))
	judgement := Judge(rules, Change{Now: now.profile(), Origins: []provenance.Map{provenance.Trace(now.tree(root), before.tree(root), files)}})
	if judgement.MayFall() {
		judgement.Ratchet(before.profile())
	}
	for _, finding := range judgement.Findings() {
		texts = append(texts, finding.Message)
	}
	return texts
}

func TestMovingDeletingAndAddingCoveredCodeNeverBlocks(t *testing.T) {
	root, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	files := []string{"a/x", "a/y", "b/x", "c/x"}
	for round := range 500 {
		before, now := source{}, source{}
		for i := range random.IntN(30) {
			line, file := fmt.Sprintf("%c%d", "+-"[random.IntN(2)], i), files[random.IntN(len(files))]
			switch before[file] = append(before[file], line); random.IntN(6) {
			case 0:
				continue
			case 1:
				file = files[random.IntN(len(files))]
			case 2:
				now[file] = append(now[file], fmt.Sprint("+new", i))
			}
			now[file] = append(now[file], line)
		}
		assert.Empty(t, messages(root, config.Coverage{Changed: 100, Ratchet: true}, before, now), "round %d: %v to %v", round, before, now)
	}
}

func TestTheAllowanceIsNoFallAndOneMoreIs(t *testing.T) {
	rules, before := config.Coverage{Allowance: 3, Ratchet: true}, source{"a/x": {"+p", "+q"}}
	assert.Empty(t, messages(t.TempDir(), rules, before, source{"a/x": {"+p", "-1", "-2", "+q", "-3"}}))
	assert.Equal(t, []string{"coverage of package a fell from 100% (2 of 2) to 33.3% (2 of 6)", "the top level: no test runs lines 2-3, 5-6"},
		messages(t.TempDir(), rules, before, source{"a/x": {"+p", "-1", "-2", "+q", "-3", "-4"}}))
}

func TestALimitIsMetExactly(t *testing.T) {
	rules := config.Coverage{Changed: 80}
	assert.Empty(t, messages(t.TempDir(), rules, source{}, source{"a/x": {"+1", "+2", "+3", "+4", "-5"}}))
	assert.Len(t, messages(t.TempDir(), rules, source{}, source{"a/x": {"+1", "+2", "+3", "-4"}}), 2)
}

func TestRunsCombine(t *testing.T) {
	first, second := source{"a/x": {"+1", "+2", "-3"}}.profile(), source{"a/x": {"+1", "-2", "+3"}, "b/x": {"-1"}}.profile()
	assert.Equal(t, map[string]Ratio{"a": {3, 3}, "b": {0, 1}}, first.With(second).Packages())
	assert.Equal(t, map[string]Ratio{"a": {1, 3}, "b": {0, 1}}, first.Agreed(second).Packages())
}
