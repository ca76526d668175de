package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"go/parser"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const vetName = "go vet"

func (u unit) vetCheck() modules.Check {
	return modules.Check{
		Name: vetName, Scope: u.scope(), Stage: modules.Analyse,
		Inputs: func(t tree.Tree, key io.Writer) bool { return u.in(t).inputs(t, key, toolmgr.Go) },
		Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
			return u.in(target.Tree).vet(ctx, target.Tree)
		},
	}
}

// draftVetCheck is vet for work in progress: it reports compile errors too, but not what is merely unused so far.
// A result is cached only if everything compiled, and so serves the gate's vet as well.
func (u unit) draftVetCheck() modules.Check {
	check := u.vetCheck()
	check.Run = func(ctx context.Context, target modules.Target) (modules.Result, error) {
		t, unit := target.Tree, u.in(target.Tree)
		vetted, err := unit.vet(ctx, t)
		if err != nil || vetted.Incomplete == "" {
			return vetted, err
		}
		built, err := unit.build(ctx, t)
		if err != nil {
			return vetted, err
		}
		broken := slices.DeleteFunc(slices.Clone(built.Findings), isUnfinished)
		if len(broken) == 0 && len(built.Findings) > 0 {
			// An unused import would hide every vet finding in the package.
			vetted, err = unit.vet(ctx, t.With(blankUnusedImports(t, built.Findings)))
			vetted.Draft = true
		}
		vetted.Findings = append(vetted.Findings, broken...)
		return vetted, err
	}
	return check
}

func isUnfinished(f feedback.Finding) bool {
	return strings.Contains(f.Message, " and not used")
}

// blankUnusedImports returns the files with each unused import turned into a blank one, on the same line.
func blankUnusedImports(t tree.Tree, unused []feedback.Finding) map[string]tree.File {
	files := map[string]tree.File{}
	for _, finding := range unused {
		content, err := t.With(files).ReadFile(finding.Path)
		positions := token.NewFileSet()
		parsed, _ := parser.ParseFile(positions, "", content, parser.ImportsOnly)
		if err != nil || parsed == nil {
			continue
		}
		for _, spec := range parsed.Imports {
			if start := positions.Position(spec.Pos()); filepath.IsLocal(finding.Path) && start.Line == finding.Line && strings.HasPrefix(finding.Message, spec.Path.Value) {
				blanked := slices.Concat(content[:start.Offset], []byte("_ "), content[positions.Position(spec.Path.Pos()).Offset:])
				files[finding.Path] = tree.File{Data: blanked, Mode: 0o644}
			}
		}
	}
	return files
}

func (u unit) vet(ctx context.Context, t tree.Tree) (modules.Result, error) {
	var result modules.Result
	if len(u.dirs) == 0 {
		return result, nil
	}
	out, err := u.goRun(ctx, t, "vet", append([]string{"-json"}, u.patterns(t)...)...)
	if err != nil {
		return result, err
	}
	if out.ExitCode != 0 {
		result.Incomplete = "it does not compile"
	}
	// Go prints the JSON on stdout since 1.26, and before that on stderr between comments.
	reports, err := decodeAll[map[string]map[string]json.RawMessage](append(out.Stdout, jsonObjects(out.Stderr)...))
	var issues []protocol.Issue
	for _, report := range reports {
		for _, analyzers := range report {
			for analyzer, raw := range analyzers {
				issues = append(issues, vetIssues(out, analyzer, raw)...)
			}
		}
	}
	// A file is vetted once for its package and once for its tests.
	slices.SortFunc(issues, func(a, b protocol.Issue) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
	})
	result.Findings = readLintConfig(t, u.module.dir).findings(t, u.module.dir, slices.Compact(issues))
	return result, err
}

func jsonObjects(mixed []byte) (objects []byte) {
	inside := false
	for line := range bytes.Lines(mixed) {
		if inside = inside || string(line) == "{\n"; inside {
			objects = append(objects, line...)
		}
		inside = inside && string(line) != "}\n"
	}
	return objects
}

func vetIssues(out output, analyzer string, raw json.RawMessage) (issues []protocol.Issue) {
	var diagnostics []struct{ Posn, Message string }
	if json.Unmarshal(raw, &diagnostics) != nil { // the analyzer's own error, which follows from a compile error
		return nil
	}
	for _, diagnostic := range diagnostics {
		at := out.buildErrors(diagnostic.Posn+": -", "")[0]
		issues = append(issues, protocol.Issue{File: out.tree.Abs(at.Path), Line: at.Line, Linter: protocol.Govet, Text: analyzer + ": " + diagnostic.Message})
	}
	return issues
}

func vetFinding(path string, line int, analyzer, message string) feedback.Finding {
	return feedback.Finding{
		Check: vetName, Rule: analyzer, Severity: feedback.Unclean, Path: path, Line: line, Message: message,
		Hint: "vet reports likely bugs; fix the code",
	}
}
