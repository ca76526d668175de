package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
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

// editCheck is vet for work in progress: it reports compile errors too, but not what is merely unused so far.
// A result is cached only if everything compiled, and so serves the gate's vet as well.
func (u unit) editCheck() modules.Check {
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
			if vetted, err = unit.vet(ctx, t.With(blankUnusedImports(t, built.Findings))); vetted.Incomplete == "" {
				vetted.Incomplete = built.Incomplete
			}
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
	lint := readLintConfig(t, u.module.dir)
	for _, report := range reports {
		for _, analyzers := range report {
			for analyzer, raw := range analyzers {
				if lint.wantsVet(analyzer) {
					result.Findings = append(result.Findings, vetFindings(out, analyzer, raw)...)
				}
			}
		}
	}
	result.Findings = withoutSuppressed(t, result.Findings)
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

func vetFindings(out output, analyzer string, raw json.RawMessage) []feedback.Finding {
	var diagnostics []struct{ Posn, Message string }
	if json.Unmarshal(raw, &diagnostics) != nil { // the analyzer's own error, which follows from a compile error
		return nil
	}
	var findings []feedback.Finding
	for _, diagnostic := range diagnostics {
		at := out.buildErrors(diagnostic.Posn+": -", "")[0]
		findings = append(findings, vetFinding(at.Path, at.Line, analyzer, diagnostic.Message))
	}
	return findings
}

func vetFinding(path string, line int, analyzer, message string) feedback.Finding {
	return feedback.Finding{
		Check: vetName, Rule: analyzer, Severity: feedback.Unclean, Path: path, Line: line, Message: message,
		Hint: "vet reports likely bugs; fix the code",
	}
}

// withoutSuppressed drops what golangci-lint would: findings in generated files and under //nolint.
func withoutSuppressed(t tree.Tree, findings []feedback.Finding) []feedback.Finding {
	suppressedIn := map[string]func(line int) bool{}
	seen := map[string]bool{} // a file is vetted once for its package and once for its tests
	return slices.DeleteFunc(findings, func(f feedback.Finding) bool {
		if suppressedIn[f.Path] == nil {
			content, _ := t.ReadFile(f.Path)
			suppressedIn[f.Path] = suppressedLines(content)
		}
		repeated := seen[f.String()]
		seen[f.String()] = true
		return repeated || suppressedIn[f.Path](f.Line)
	})
}

// suppressedLines returns a test for the lines that //nolint exempts from vet: its own, and if it
// stands alone, those of the declaration or statement below it.
func suppressedLines(content []byte) func(line int) bool {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", content, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(file) {
		return func(int) bool { return err == nil }
	}
	var ranges [][2]int
	for _, group := range file.Comments {
		if !slices.ContainsFunc(group.List, silencesVet) {
			continue
		}
		from, to := positions.Position(group.Pos()), positions.Position(group.End()).Line
		below := to + 1
		ast.Inspect(file, func(node ast.Node) bool {
			if node != nil {
				if start := positions.Position(node.Pos()); start.Line == below && start.Column == from.Column {
					to = max(to, positions.Position(node.End()).Line)
				}
			}
			return true
		})
		ranges = append(ranges, [2]int{from.Line, to})
	}
	return func(line int) bool {
		return slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= line && line <= r[1] })
	}
}

func silencesVet(comment *ast.Comment) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(comment.Text, "/ "), "nolint")
	rest, _, _ = strings.Cut(rest, "//")
	linters, named := strings.CutPrefix(rest, ":")
	if !named {
		return found && (rest == "" || rest[0] == ' ')
	}
	names := strings.Split(feedback.Squeeze(linters), ",")
	return found && (slices.Contains(names, "govet") || slices.Contains(names, "vet") || slices.Contains(names, "all"))
}
