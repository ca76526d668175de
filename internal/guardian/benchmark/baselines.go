package benchmark

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/words"
)

// listed is how many lines of grep's or the graph's output are looked at and paid for.
const listed = 20

// tally ranks texts by the query's terms that they hold, where rare terms weigh more and repeats a little.
type tally struct {
	stems  []string
	counts map[int][]int
	texts  int
}

func newTally(question string) *tally {
	t := &tally{counts: map[int][]int{}}
	for _, term := range words.Parse(question).Terms {
		t.stems = append(t.stems, words.Stem(term))
	}
	return t
}

// add takes the next text, as words.Searchable gives it.
func (t *tally) add(text string) {
	counts := make([]int, len(t.stems))
	for i, stem := range t.stems {
		if counts[i] = strings.Count(text, stem); counts[i] > 0 {
			t.counts[t.texts] = counts
		}
	}
	t.texts++
}

func (t *tally) best() []int {
	holders, scores := make([]int, len(t.stems)), map[int]float64{}
	for _, counts := range t.counts {
		for i, count := range counts {
			holders[i] += min(count, 1)
		}
	}
	for text, counts := range t.counts {
		for i, count := range counts {
			scores[text] += words.Rarity(holders[i], t.texts) * float64(count) / float64(count+1)
		}
	}
	ranked := slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return ranked[:min(len(ranked), listed)]
}

// grep reads every file once for all the cases. It stands for an agent that counts each keyword's matches by file and
// weighs them well, and it pays only for the best lines of that output.
func (b *Bench) grep(cases []Case) func(Case) (lookup, error) {
	tallies := map[string]*tally{}
	for _, c := range cases {
		tallies[c.Question] = newTally(c.Question)
	}
	var files []string
	for _, rel := range b.files {
		if text := b.text(rel); text != "" && !b.givesAway(rel) && b.ctx.Err() == nil {
			if slices.ContainsFunc(cases, func(c Case) bool { return c.listedIn(rel, text) }) {
				continue
			}
			files, text = append(files, rel), words.Searchable(rel+" "+text)
			for _, t := range tallies {
				t.add(text)
			}
		}
	}
	return func(c Case) (found lookup, err error) {
		t := tallies[c.Question]
		for _, at := range t.best() {
			matches := 0
			for _, count := range t.counts[at] {
				matches += count
			}
			found.shown, found.files = found.shown+fmt.Sprintf("%s:%d\n", files[at], matches), append(found.files, files[at])
		}
		return found, nil
	}
}

// GraphFiles are where a code graph is looked for.
func GraphFiles() []string {
	return []string{"graphify-out/graph.json", ".guardian/graph.json", "graph.json"}
}

type node struct{ label, file, words string }

// readGraph reads the nodes of a graph in node-link JSON, each with the labels of its neighbours.
func readGraph(file string) ([]node, error) {
	type link struct{ Source, Target any }
	var graph struct {
		Nodes []struct {
			ID                      any
			Label, Name, File, Path string
			SourceFile              string `json:"source_file"`
		}
		Links, Edges []link
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(page.Text(data)), &graph); err != nil {
		return nil, fmt.Errorf("%s: not a graph in node-link JSON: %w", file, err)
	}
	labels, neighbours := map[string]string{}, map[string][]string{}
	for _, n := range graph.Nodes {
		labels[fmt.Sprint(n.ID)] = cmp.Or(n.Label, n.Name, fmt.Sprint(n.ID))
	}
	for _, l := range append(graph.Links, graph.Edges...) {
		from, to := fmt.Sprint(l.Source), fmt.Sprint(l.Target)
		neighbours[from], neighbours[to] = append(neighbours[from], labels[to]), append(neighbours[to], labels[from])
	}
	var nodes []node
	for _, n := range graph.Nodes {
		if id, file := fmt.Sprint(n.ID), cmp.Or(n.SourceFile, n.File, n.Path); file != "" {
			own := labels[id] + " " + file + " " // twice, to come before its neighbours
			nodes = append(nodes, node{labels[id], file, words.Searchable(own + own + strings.Join(neighbours[id], " "))})
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("%s: no node has a source_file, file or path", file)
	}
	return nodes, nil
}

func (b *Bench) byGraph(nodes []node) func(Case) (lookup, error) {
	return func(c Case) (found lookup, err error) {
		t := newTally(c.Question)
		for _, n := range nodes {
			t.add(n.words)
		}
		for _, at := range t.best() {
			rel := strings.TrimPrefix(strings.TrimPrefix(nodes[at].file, b.repo.Root+"/"), "./")
			if found.shown += nodes[at].label + " " + rel + "\n"; !slices.Contains(found.files, rel) && !b.givesAway(rel) {
				found.files = append(found.files, rel)
			}
		}
		return found, nil
	}
}

func (b *Bench) byIndex(c Case, report *Report) (found lookup, err error) {
	results, err := b.index.Search(b.ctx, index.Query{Text: c.Question, Limit: 2 * MaxReads}, b.reporter)
	report.Hybrid, b.reporter.Note = results.Hybrid, nil // once is enough
	for _, hit := range results.Hits {
		if len(found.files) < MaxReads && !b.givesAway(hit.Path) && !c.listedIn(hit.Path, b.text(hit.Path)) {
			found.shown, found.files = found.shown+hit.String(), append(found.files, hit.Path)
		}
	}
	return found, err
}
