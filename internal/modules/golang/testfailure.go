package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"guardrails/internal/feedback"
	"guardrails/internal/tree"
)

var (
	loggedAt  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^:]+\.go):(\d+):(?: (.*))?$`) })
	stackLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+\.go):(\d+)(?: \+0x[0-9a-f]+.*)?$`) })
)

// finding words a test's failure.
func (r *packageRun) finding(out output, test *testRun) feedback.Finding {
	finding := feedback.Finding{
		Check: "go test", Severity: feedback.Failing, Subject: test.name, Path: r.dir, Message: test.name + " failed",
		Hint: "fix the code, or the test if the change was meant; don't skip or delete it",
	}
	top, _, _ := strings.Cut(test.name, "/")
	lines := test.lines
	for _, parent := range r.tests { // a subtest's panic is printed under its top-level test
		if parent.name == top && parent != test && parent.panicked {
			lines = slices.Concat(lines, parent.lines)
		}
	}
	if declared, found := r.declarations(out.tree)[top]; found {
		finding.Path, finding.Line, finding.Code = declared.Path, declared.First, []feedback.Span{declared}
	}
	if test.name == "" {
		finding.Message, finding.Subject = "the test program failed", r.importPath
	}
	crash := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	})
	switch race := slices.Index(lines, "WARNING: DATA RACE"); {
	case r.hung(test):
		finding.Rule, finding.Message = feedback.Timeout, test.name+" was still running when the time ran out"
		describeStack(&finding, out, r.stacks())
		finding.Code = append(finding.Code, feedback.Span{Path: finding.Path, First: finding.Line, Last: finding.Line})
	case crash >= 0:
		finding.Message += ": " + lines[crash]
		describeStack(&finding, out, lines[crash:])
	case race >= 0:
		describeRace(&finding, out, lines[race:])
	default:
		r.describeLog(&finding, out, lines)
	}
	return finding
}

// ownFrame reads a line of a stack trace that lies in the project.
func ownFrame(out output, line string) (at feedback.Span, own bool) {
	frame := stackLine().FindStringSubmatch(line)
	if frame == nil {
		return at, false
	}
	at.Path = out.path(frame[1])
	at.First, _ = strconv.Atoi(frame[2])
	at.Last = at.First
	return at, filepath.IsLocal(at.Path) && out.tree.Has(at.Path)
}

// describeStack places a finding at the innermost of the project's frames, and lists the rest.
func describeStack(finding *feedback.Finding, out output, lines []string) {
	for _, line := range lines {
		at, own := ownFrame(out, line)
		if text := "at " + at.Path + ":" + strconv.Itoa(at.First); own && !slices.Contains(finding.Detail, text) {
			if finding.Detail = append(finding.Detail, text); len(finding.Detail) == 1 {
				finding.Path, finding.Line = at.Path, at.First
			}
		}
	}
}

// describeRace gives the two accesses of the first race.
func describeRace(finding *feedback.Finding, out output, lines []string) {
	var accesses []string
	kind := ""
	for _, line := range lines {
		if strings.HasPrefix(line, "Goroutine ") {
			break
		}
		if words, _, starts := strings.Cut(line, " at 0x"); starts {
			kind = strings.ToLower(words)
		} else if at, own := ownFrame(out, line); own && kind != "" {
			if accesses = append(accesses, kind+" at "+at.Path+":"+strconv.Itoa(at.First)); len(accesses) == 1 {
				finding.Path, finding.Line = at.Path, at.First
			}
			finding.Code, kind = append(finding.Code, at), ""
		}
	}
	finding.Rule, finding.Message, finding.Detail = feedback.Race, finding.Message+": data race", accesses
}

func (r *packageRun) describeLog(finding *feedback.Finding, out output, lines []string) {
	// t.Log and t.Error print alike, and the last word is the likeliest to be the failure.
	start, said := 0, ""
	for i, line := range slices.Backward(lines) {
		if logged := loggedAt().FindStringSubmatch(line); logged != nil {
			if file := path.Join(r.dir, path.Base(logged[1])); out.tree.Has(file) {
				finding.Path = file
				finding.Line, _ = strconv.Atoi(logged[2])
			}
			start, said = i+1, logged[3]
			break
		}
	}
	for _, line := range slices.Concat(lines[start:], lines[:max(start-1, 0)]) {
		if !strings.HasPrefix(line, "Error Trace:") && !strings.HasPrefix(line, "Test:") { // testify's repeat the heading
			finding.Detail = append(finding.Detail, strings.ReplaceAll(line, out.tree.Root+"/", ""))
		}
	}
	if said == "" && start > 0 && start < len(lines) { // an assertion library starts on the next line
		taken := min(len(finding.Detail), 3)
		said = strings.TrimPrefix(strings.Join(strings.Fields(strings.Join(finding.Detail[:taken], " ")), " "), "Error: ")
		finding.Detail = finding.Detail[taken:]
	}
	if said != "" {
		finding.Message += ": " + said
	}
}

func (r *packageRun) declarations(t tree.Tree) map[string]feedback.Span {
	if r.declared == nil {
		r.declared = declarationsIn(t, r.dir)
	}
	return r.declared
}

// declarationsIn finds the functions of a package's test files.
func declarationsIn(t tree.Tree, dir string) map[string]feedback.Span {
	declared := map[string]feedback.Span{}
	for _, file := range t.FilesIn(dir) {
		if !isTest(file) {
			continue
		}
		content, _ := t.ReadFile(file)
		positions := token.NewFileSet()
		parsed, _ := parser.ParseFile(positions, "", content, parser.SkipObjectResolution)
		for _, declaration := range parsed.Decls {
			if function, isFunction := declaration.(*ast.FuncDecl); isFunction && function.Recv == nil {
				declared[function.Name.Name] = feedback.Span{Path: file, First: positions.Position(function.Pos()).Line, Last: positions.Position(function.End()).Line}
			}
		}
	}
	return declared
}
