// Package benchmark compares what an agent would spend to find an answer in several ways. No model takes part:
// each way lists some files, and the same reader opens them in order until one is the answer.
package benchmark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/tokens"
	"guardrails/internal/secrets"
	"guardrails/internal/tree"
)

// Scenario is a way to look for an answer.
type Scenario string

// The scenarios.
const (
	Grep   Scenario = "nada"
	Graph  Scenario = "grafo"
	Router Scenario = "router"
	Index  Scenario = "guardian"
)

// MaxReads is how many files the reader opens before it gives up.
const MaxReads = 5

// ParseScenario reads a scenario's name, in Portuguese or English.
func ParseScenario(name string) (Scenario, error) {
	for scenario, others := range map[Scenario]string{Grep: "grep none", Graph: "graph", Router: "", Index: "index indice"} {
		if key := page.Key(name); key != "" && argv.Listed(string(scenario)+" "+others, key) {
			return scenario, nil
		}
	}
	return "", fmt.Errorf("no scenario is called %q\nhint: use nada, grafo, router or guardian", name)
}

// Options set up a run.
type Options struct {
	Scenarios []Scenario // none means all that the repository allows
	Graph     string     // the graph's file, if it is not in a usual place
	MaxLines  int
	Count     tokens.Counter
	Counting  string   // says how Count counts
	Hidden    []string // files that hold the questions, such as an earlier report
}

// Bench is a repository to measure.
type Bench struct {
	ctx      context.Context
	repo     *gitrepo.Repo
	layout   layout.Layout
	index    *index.Index
	reporter index.Reporter
	files    []string // sorted
	rows     func() []Case
	options  Options
}

// New lists the repository's files.
func New(ctx context.Context, repo *gitrepo.Repo, x *index.Index, options Options, reporter index.Reporter) (*Bench, error) {
	t := tree.Tree{Root: repo.Root}
	l, err := layout.Load(t)
	if err != nil {
		return nil, err
	}
	files, err := repo.Files(ctx)
	pages, _ := l.Pages(t) // git may ignore them, and the index reports the strays
	for _, p := range pages {
		files = append(files, p.Path)
	}
	slices.Sort(files)
	b := &Bench{ctx: ctx, repo: repo, layout: l, index: x, reporter: reporter, files: slices.Compact(files), options: options}
	b.rows = sync.OnceValue(b.routes)
	return b, err
}

// text is empty for what an agent would not read: binary, huge and secret files, and those outside the repository.
func (b *Bench) text(rel string) string {
	file, err := layout.Confine(b.repo.Root, rel)
	if err != nil || secrets.IsSecretPath(rel) {
		return ""
	}
	text, _ := index.ReadText(file)
	return text
}

// excerpt is what one read of a file returns. A note in the vault lies outside the repository.
func (b *Bench) excerpt(rel string) string {
	text, _ := index.ReadText(b.repo.Abs(rel))
	size, lines := 0, 0
	for line := range strings.Lines(text) {
		if lines++; lines <= b.options.MaxLines {
			size += len(line)
		}
	}
	return text[:size]
}

// givesAway is true of the files that quote the questions. Only the router's own scenario sees it.
func (b *Bench) givesAway(rel string) bool {
	return rel == b.layout.Router || slices.Contains(b.options.Hidden, b.repo.Abs(rel))
}

// lookup is what a scenario's first step prints, and the files that it suggests.
type lookup struct {
	shown string
	files []string
}

// Run measures the cases.
func (b *Bench) Run(cases []Case) (*Report, error) {
	report := &Report{Version: 1, Counting: b.options.Counting, MaxLines: b.options.MaxLines, MaxReads: MaxReads, Questions: len(cases)}
	for _, c := range cases {
		for _, rel := range c.Expected {
			if _, err := os.Stat(b.repo.Abs(rel)); err != nil {
				return nil, fmt.Errorf("%q expects %s, which is not there\nhint: give paths from the repository's root", c.Question, rel)
			}
		}
		if slices.ContainsFunc(b.rows(), func(row Case) bool { return page.Key(row.Question) == page.Key(c.Question) }) {
			report.Derived++
		}
	}
	nodes, err := b.graph()
	if err != nil {
		return nil, err
	}
	for _, scenario := range []Scenario{Grep, Graph, Router, Index} {
		var look func(Case) (lookup, error)
		switch {
		case len(b.options.Scenarios) > 0 && !slices.Contains(b.options.Scenarios, scenario), scenario == Graph && nodes == nil:
			continue
		case scenario == Grep:
			look = b.grep(cases)
		case scenario == Graph:
			look = b.byGraph(nodes)
		case scenario == Router:
			look = b.byRouter
		default:
			look = func(c Case) (lookup, error) { return b.byIndex(c, report) }
		}
		result := Result{Scenario: scenario}
		for _, c := range cases {
			found, err := look(c)
			if err = cmp.Or(err, b.ctx.Err()); err != nil {
				return nil, err
			}
			result.add(b.read(c, found))
		}
		report.Scenarios = append(report.Scenarios, result)
	}
	report.annotate(nodes == nil && len(b.options.Scenarios) == 0)
	return report, nil
}

// graph is nil if none is wanted, or if there is none and none was asked for.
func (b *Bench) graph() ([]node, error) {
	asked := slices.Contains(b.options.Scenarios, Graph)
	if !asked && len(b.options.Scenarios) > 0 {
		return nil, nil
	}
	if b.options.Graph != "" {
		b.options.Hidden = append(b.options.Hidden, b.options.Graph)
		return readGraph(b.options.Graph)
	}
	for _, rel := range GraphFiles() {
		nodes, err := readGraph(b.repo.Abs(rel))
		if err == nil || asked && !errors.Is(err, os.ErrNotExist) {
			b.options.Hidden = append(b.options.Hidden, b.repo.Abs(rel))
			return nodes, err
		}
	}
	if asked {
		return nil, fmt.Errorf("there is no code graph at %s\nhint: name one with --grafo", strings.Join(GraphFiles(), ", "))
	}
	return nil, nil
}

func (b *Bench) read(c Case, found lookup) Outcome {
	o := Outcome{Question: c.Question, Finding: b.options.Count(found.shown), Read: []string{}}
	for _, rel := range found.files[:min(len(found.files), MaxReads)] {
		o.Reading, o.Read = o.Reading+b.options.Count(b.excerpt(rel)), append(o.Read, rel)
		if o.Found = c.answeredBy(rel); o.Found {
			break
		}
	}
	o.Tokens = o.Finding + o.Reading
	return o
}
