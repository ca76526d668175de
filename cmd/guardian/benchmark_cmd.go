package main

import (
	"errors"
	"fmt"
	"os"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/benchmark"
	"guardrails/internal/guardian/tokens"
)

type benchmarkCmd struct {
	Cases     string   `name:"casos" aliases:"cases" xor:"cases" placeholder:"FILE" help:"The questions and their answers. By default they are derived from the router. Also --cases."`
	Generate  string   `name:"gerar-casos" aliases:"generate-cases" xor:"cases" placeholder:"FILE" help:"Only write the router's questions, for you to reword. Also --generate-cases."`
	Scenarios []string `name:"cenarios" aliases:"scenarios" placeholder:"NAME" help:"Any of nada, grafo, router and guardian. The default is all, with grafo if there is a graph. Also --scenarios."`
	Graph     string   `name:"grafo" aliases:"graph" placeholder:"FILE" help:"The code graph, in node-link JSON (graphify-out/graph.json). Also --graph."`
	Ratio     float64  `name:"caracteres-por-token" aliases:"chars-per-token" default:"3.7" placeholder:"N" help:"For estimating tokens (3.7). Also --chars-per-token."`
	Tokenizer string   `enum:"cl100k,cl100k_base," default:"" placeholder:"NAME" help:"cl100k counts tokens exactly instead."`
	MaxLines  int      `name:"max-linhas-leitura" aliases:"max-read-lines" default:"2000" placeholder:"N" help:"The most lines read of a file (2000). Also --max-read-lines."`
	Markdown  string   `placeholder:"FILE" help:"Write the report as markdown too; - is standard output."`
	JSON      string   `placeholder:"FILE" help:"Write the report as JSON too; - is standard output."`
}

func (c benchmarkCmd) Run(a *app) error {
	x, err := a.index("")
	if err != nil {
		return err
	}
	options, err := c.options(a)
	if err != nil {
		return err
	}
	bench, err := benchmark.New(a.ctx, a.repo, x, options, a.reporter())
	if err != nil {
		return err
	}
	cases, err := c.cases(a, bench)
	if err != nil {
		return err
	}
	if c.Generate != "" {
		return c.generate(a, cases)
	}
	report, err := bench.Run(cases)
	if err != nil {
		return err
	}
	if c.JSON != "-" && c.Markdown != "-" {
		fmt.Fprint(a.stdout, report.Table())
	}
	if c.Markdown != "" {
		err = a.save(c.Markdown, report.Markdown())
	}
	if c.JSON != "" {
		err = errors.Join(err, a.save(c.JSON, report))
	}
	return err
}

func (c benchmarkCmd) options(a *app) (o benchmark.Options, err error) {
	if valid := c.Ratio >= 0.1 && c.Ratio <= 100 && c.MaxLines > 0; !valid {
		return o, errors.New("--caracteres-por-token must be from 0.1 to 100, and --max-linhas-leitura at least 1")
	}
	if c.Cases != "" && (a.place(c.Cases) == a.place(c.JSON) || a.place(c.Cases) == a.place(c.Markdown)) {
		return o, fmt.Errorf("%s: the report would replace the questions", c.Cases)
	}
	o = benchmark.Options{
		Graph: a.place(c.Graph), MaxLines: c.MaxLines, Hidden: []string{a.place(c.Cases), a.place(c.JSON), a.place(c.Markdown)},
		Count: tokens.ByRatio(c.Ratio), Counting: fmt.Sprintf("as %g characters each", c.Ratio),
	}
	for _, name := range c.Scenarios {
		scenario, err := benchmark.ParseScenario(name)
		if err != nil {
			return o, err
		}
		o.Scenarios = append(o.Scenarios, scenario)
	}
	if c.Tokenizer != "" {
		o.Counting = "with cl100k"
		o.Count, err = tokens.CL100K()
	}
	return o, err
}

func (c benchmarkCmd) cases(a *app, bench *benchmark.Bench) ([]benchmark.Case, error) {
	if c.Cases == "" {
		return bench.Derive()
	}
	data, err := os.ReadFile(a.place(c.Cases))
	if err != nil {
		return nil, err
	}
	cases, err := benchmark.ParseCases(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Cases, err)
	}
	return cases, nil
}

func (c benchmarkCmd) generate(a *app, cases []benchmark.Case) error {
	if info, err := os.Stat(a.place(c.Generate)); err == nil && info.Size() > 0 {
		return console.Refusal{Reason: c.Generate + " exists, and may hold questions of your own", Hint: "remove it, or name another file"}
	}
	if err := a.save(c.Generate, benchmark.Cases{Version: 1, Cases: cases}); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Wrote %s. Put them in your own words, then pass the file with --casos.\n", feedback.Count(len(cases), "question"))
	return nil
}
