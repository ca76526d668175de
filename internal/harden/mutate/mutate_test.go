package mutate

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/harden/outline"
	"guardrails/internal/harden/plan"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

func goOutput(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

// tricky plans the mutants of testdata/tricky.go, saved in some way.
func tricky(t *testing.T, save func([]byte) []byte) (request plan.Request, answer plan.Plan) {
	t.Helper()
	source, err := os.ReadFile("testdata/tricky.go")
	require.NoError(t, err)
	file, declared := plan.File{Path: "main.go", Content: save(source), Functions: map[int]string{}}, outline.New()
	require.NoError(t, declared.Add(file.Path, file.Content))
	for _, d := range declared.Declarations {
		file.Functions[d.Offset] = d.Name
	}
	request = plan.Request{ImportPath: "tricky", GoVersion: "go1.22", Probe: "tricky/probe", Files: []plan.File{file}, Exports: map[string]string{}}
	for line := range strings.Lines(goOutput(t, "testdata", "list", "-export", "-deps", "-f={{.ImportPath}} {{.Export}}", "tricky.go")) {
		imported, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		request.Exports[imported] = export
	}
	input, err := json.Marshal(request)
	require.NoError(t, err)
	var output bytes.Buffer
	require.NoError(t, Serve(bytes.NewReader(input), &output))
	require.NoError(t, json.Unmarshal(output.Bytes(), &answer))
	return request, answer
}

func TestWithNoMutantActiveTheProgramIsTheSame(t *testing.T) {
	dir := t.TempDir()
	run := func(source []byte) string {
		for name, content := range map[string]string{
			"go.mod": "module tricky\n\ngo 1.22\n", "main.go": string(source),
			"probe/probe.go": "package probe\n\nvar Active int\n\n//go:noinline\nfunc At(int) int { return Active }\n",
		} {
			require.NoError(t, safefile.Write(filepath.Join(dir, name), []byte(content), 0o600))
		}
		return goOutput(t, dir, "run", ".")
	}
	request, clean := tricky(t, bytes.Clone)
	want := run(request.Files[0].Content)
	assert.Equal(t, want, run(clean.Files["main.go"]))

	_, windows := tricky(t, func(source []byte) []byte { return append([]byte("\xef\xbb\xbf"), tree.ToCRLF(source)...) })
	assert.Equal(t, want, run(windows.Files["main.go"]))
	assert.Len(t, windows.Mutants, len(clean.Mutants))
}

func TestEveryMutantCompilesOnItsOwn(t *testing.T) {
	request, answer := tricky(t, bytes.Clone)
	require.NotEmpty(t, answer.Mutants)
	c := newChecker(request)
	for _, m := range answer.Mutants {
		file, err := parser.ParseFile(c.fset, "main.go", m.Edit.Apply(string(request.Files[0].Content), 0), parser.SkipObjectResolution)
		require.NoError(t, err)
		assert.NoError(t, c.learnTypes([]*ast.File{file}), m.Edit.Text)
	}
}

func TestOperators(t *testing.T) {
	_, answer := tricky(t, bytes.Clone)
	var found, originals []string
	for _, m := range answer.Mutants {
		found, originals = append(found, m.Operator+": "+m.Original+" → "+m.Mutated), append(originals, m.Original)
	}
	assert.Subset(t, found, []string{
		"boundary: middle > 10 → middle >= 10",
		"negated condition: middle > 10 → middle <= 10",
		"negated condition: !on → on",
		"negated condition: ok → !ok",
		"logical operator: warm && !on || on → warm && !on && on",
		"arithmetic: total + values[i] → total - values[i]",
		"arithmetic: d * 2 → d / 2",
		"arithmetic: n += a - b → n -= a - b",
		"arithmetic: v - 1 → v + 1",
		"increment: i++ → i--",
		"removed statement: break outer → ",
		"removed statement: out <- v → ",
		"return value: return values[0] → return *new(T)",
		"return value: return n * 2 → return 0",
		`swallowed error: return errors.New("low") → return nil`,
		"swallowed error: return strconv.Atoi(text) → v1, _ := strconv.Atoi(text); return v1, nil",
	})
	for _, untouched := range []string{"2 + 3", "size*2", "int(n) * 0", "mu.Lock()", `panic("no")`, "len(values) + 1"} {
		assert.NotContains(t, originals, untouched)
	}
	assert.NotContains(t, found, `return value: return 0, fmt.Errorf("empty") → return 1, fmt.Errorf("empty")`)
}

func TestBadRequestsAreErrors(t *testing.T) {
	require.ErrorContains(t, Serve(strings.NewReader("{"), nil), "reading the request")
	for source, want := range map[string]string{"package p; func": "expected", `package p; import "fmt"; var _ = fmt.Sprint`: "could not import fmt"} {
		_, err := Plan(plan.Request{Files: []plan.File{{Path: "p.go", Content: []byte(source)}}})
		assert.ErrorContains(t, err, want)
	}
}

func TestMutantsThatNoCallerCouldSeeAreLeftOut(t *testing.T) {
	_, answer := tricky(t, bytes.Clone)
	var found []string
	for _, m := range answer.Mutants {
		if slices.Contains([]string{"lookUp", "pick", "load"}, m.Function) && m.Operator != negation && m.Operator != removal {
			found = append(found, m.Mutated)
		}
	}
	assert.ElementsMatch(t, []string{
		"at > len(values)", "return zero, true", "return *new(T), true", "return found, false",
		`return "", false`, "return given, true", "return none, true",
		"return p, 0, err", "return p, written, nil", "written >= 9", "return p, 0, nil", "written >= p.x",
		"return point{}, p.y, fail(written)", "return p, 0, fail(written)", "_ = fail(written); return p, p.y, nil",
	}, found)
}
