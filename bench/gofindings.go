package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/e2e/testbed"
	"guardrails/internal/config"
	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/modules/golang"
	"guardrails/internal/project"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// goFindings compares what an edit's check finds with golangci-lint's standard set, on planted bugs and on whole real modules.
func goFindings(r *rig) (targets []target, err error) {
	subjects, err := realPackages(*goSubjects)
	root, rootErr := testbed.Root()
	if err = errors.Join(err, rootErr, r.useGoTools()); err != nil {
		return nil, err
	}
	planted := subject{name: "planted bugs", source: filepath.Join(root, "internal", "goanalysis", "testdata", "planted")}
	for _, s := range append([]subject{planted}, subjects...) {
		repo, err := r.checkOut(s.source)
		if err != nil {
			return nil, err
		}
		ours, err := r.ourFindings(repo)
		theirs, lintErr := r.standardFindings(repo)
		if err = errors.Join(err, lintErr); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Printf("\n%s: %d findings, and golangci-lint has %d\n", s.name, len(ours), len(theirs))
		missed, extra := printOnlyIn("golangci-lint", theirs, ours), printOnlyIn("ours", ours, theirs)
		if s == planted {
			targets = append(targets, target{s.name + ": % found", 90, 100 - 100*missed/float64(len(theirs)), true})
		}
		targets = append(targets, target{s.name + ": findings that golangci-lint does not give", 0, extra, false})
	}
	return targets, nil
}

func printOnlyIn(whose string, these, others map[string]bool) (count float64) {
	for _, finding := range slices.Sorted(maps.Keys(these)) {
		if !others[finding] {
			fmt.Printf("  only %s: %s\n", whose, finding)
			count++
		}
	}
	return count
}

// ourFindings runs the check of an edit to every package. Caches and findings are as the hook has them, but no report is cut short.
func (r *rig) ourFindings(repo string) (map[string]bool, error) {
	listed, err := testbed.Output(repo, r.env, "go", "list", "-f", `{{range or .GoFiles .TestGoFiles .XTestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./...")
	if err != nil {
		return nil, err
	}
	env := modules.Env{
		Tree: tree.Tree{Root: repo}, Config: config.Default(project.Catalog()),
		Tools: &toolmgr.Manager{Dir: r.home, Self: r.binary, Env: r.env, AutoWarmUp: true},
	}
	var files []string
	for file := range strings.Lines(listed) {
		if file = strings.TrimSpace(file); file != "" {
			files = append(files, env.Tree.Rel(file))
		}
	}
	// With suspects, as on a baseline, the check says that its cache is cold and does not fall back to go vet.
	target := modules.Target{Tree: env.Tree, Suspects: []feedback.Finding{}}
	for deadline := time.Now().Add(10 * time.Minute); ; time.Sleep(5 * time.Second) {
		result, err := golang.Module{}.Check(context.Background(), env, files)[0].Run(context.Background(), target)
		if err != nil || result.Incomplete != "" && (!strings.Contains(result.Incomplete, "cold") || time.Now().After(deadline)) {
			return nil, errors.Join(err, errors.New(result.Incomplete))
		}
		if result.Incomplete == "" {
			found := map[string]bool{}
			for _, f := range result.Findings {
				rule := strings.TrimPrefix(f.Rule, "staticcheck ") + ": "
				if !strings.Contains(f.Rule, " ") && f.Check != "go vet" {
					rule = ""
				}
				found[f.Location()+": "+rule+f.Message] = true
			}
			return found, nil
		}
	}
}

// standardFindings leaves out unused, which waits for the end of a turn, and the notes that belong to another finding.
func (r *rig) standardFindings(repo string) (map[string]bool, error) {
	out, err := testbed.Output(repo, r.env, "golangci-lint", strings.Fields(`run --no-config --allow-parallel-runners --disable=unused
		--output.json.path=stdout --show-stats=false --issues-exit-code=0 --max-issues-per-linter=0 --max-same-issues=0 --uniq-by-line=false ./...`)...)
	var report struct {
		Issues []struct {
			Text string
			Pos  struct {
				Filename string
				Line     int
			}
		}
	}
	if err == nil {
		err = json.Unmarshal([]byte(out), &report)
	}
	found := map[string]bool{}
	for _, issue := range report.Issues {
		if !strings.Contains(issue.Text, "(related information)") {
			found[fmt.Sprintf("%s:%d: %s", issue.Pos.Filename, issue.Pos.Line, issue.Text)] = true
		}
	}
	return found, err
}
