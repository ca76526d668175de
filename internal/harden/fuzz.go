package harden

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/harden/outline"
	"guardrails/internal/safefile"
	"guardrails/internal/secrets"
	"guardrails/internal/state"

	"mvdan.cc/sh/v3/syntax"
)

// FuzzStatus is how fuzzing a target ended.
type FuzzStatus string

// The statuses of a fuzz target.
const (
	Clean     FuzzStatus = "passed"
	Crashed   FuzzStatus = "crashed"
	NotFuzzed FuzzStatus = "not run"
)

// Fuzzing is the result for one fuzz target.
type Fuzzing struct {
	Function
	Status FuzzStatus `json:"status"`
	Cached bool       `json:"cached,omitempty"`
	// Input is the file that holds a crash's input, unless that is a seed in the test. Values is the input in short.
	Input  string   `json:"input,omitempty"`
	Values string   `json:"values,omitempty"`
	Replay string   `json:"replay,omitempty"`
	Output []string `json:"output,omitempty"`
}

type fuzzTarget struct {
	*target
	test *outline.Declaration
}

// findFuzzTargets returns those, in any package, that reach a chosen function, and the chosen parsers that none reaches.
func (s *session) findFuzzTargets(targets []*target) (found []fuzzTarget, unfuzzed []Function) {
	var chosen []*outline.Declaration
	for _, t := range targets {
		chosen = append(chosen, t.functions...)
	}
	reached := map[*outline.Declaration]bool{}
	for _, file := range s.files {
		if !isTest(file) || s.Config.Excluded(file) {
			continue
		}
		if content, _ := s.env.Tree.ReadFile(file); !bytes.Contains(content, []byte("func Fuzz")) {
			continue
		}
		t := s.packageAt(path.Dir(file))
		for _, d := range t.outline.Declarations {
			if d.File != file || !d.IsFuzzTarget() {
				continue
			}
			calls, relevant := d.Calls(t.resolveLocal).Declarations, false
			for _, function := range chosen {
				reached[function], relevant = reached[function] || calls[function], relevant || calls[function]
			}
			if rule := t.TestRule(); relevant && !rule.Skip && rule.Command == "" {
				found = append(found, fuzzTarget{t, d})
			}
		}
	}
	unfuzzed = []Function{}
	for _, d := range chosen {
		if d.ParsesInput && !reached[d] {
			unfuzzed = append(unfuzzed, Function{d.Name, d.File, d.Line})
		}
	}
	return found, unfuzzed
}

func (t *target) resolveLocal(importPath string) *outline.Package {
	if dir, isLocal := t.FolderOf(importPath); isLocal {
		return t.packageAt(dir).outline
	}
	return nil
}

// fuzzedKey names the record of how long the target has been fuzzed on the code as it is.
func (f fuzzTarget) fuzzedKey() string {
	module, _ := f.ModuleDir()
	manifest, _ := f.env.Tree.ReadFile(path.Join(module, "go.mod"))
	code := f.outline.Inputs(f.resolveLocal, f.test.Name).Fingerprint(func(string) string { return "" })
	return f.cacheKey(f.test.Name + f.setting() + string(manifest) + code)
}

// done reports whether the target needs no more fuzzing.
func (f fuzzTarget) done() bool {
	spent, _ := state.Recall[time.Duration](f.Store, f.fuzzedKey())
	return spent >= f.FuzzTime && !f.Fresh
}

// fuzzAll shares what is left of the budget among the targets. Each uses all cores, so they take turns.
func (s *session) fuzzAll(ctx context.Context, targets []fuzzTarget) error {
	open := len(slices.DeleteFunc(slices.Clone(targets), fuzzTarget.done))
	binaries := map[*target]*binary{}
	for _, f := range targets {
		result := Fuzzing{Function: Function{f.test.Name, f.test.File, f.test.Line}, Status: NotFuzzed}
		var err error
		if f.done() {
			result.Status, result.Cached = Clean, true
		} else {
			if binaries[f.target] == nil {
				s.say("%s: compiling for fuzzing", f.label())
				binaries[f.target], err = f.compile(ctx, "fuzz-"+state.Digest([]byte(f.Dir)), nil, "-fuzz=^"+f.test.Name+"$")
			}
			deadline, _ := ctx.Deadline()
			if share := min(s.FuzzTime, time.Until(deadline)/time.Duration(max(open, 1))); err != nil {
				binaries[f.target] = nil
			} else if share >= min(s.FuzzTime, time.Second) {
				err = f.fuzz(binaries[f.target], share, &result)
			}
			open--
		}
		if problem, fatal := s.report(f.target, err); fatal != nil {
			return fatal
		} else if !problem {
			s.result.Fuzz = append(s.result.Fuzz, result)
		}
	}
	return nil
}

// fuzzOvertime lets a crash that comes late be minimised, and a hang reach the fuzzer's own limit of 10 s.
const fuzzOvertime = 15 * time.Second

func (f fuzzTarget) fuzz(b *binary, length time.Duration, result *Fuzzing) error {
	name := f.test.Name
	f.say("%s: fuzzing %s for %s", f.label(), name, length.Round(100*time.Millisecond))
	ctx, cancel := context.WithTimeout(f.unbudgeted, length+fuzzOvertime)
	defer cancel()
	// The corpus that the fuzzer grows is kept for the next run, and pruned with the other cache entries.
	corpus := filepath.Join(f.Store.Dir, "cache", f.cacheKey("corpus"))
	_ = os.Chtimes(corpus, time.Time{}, time.Now())
	folder, found := path.Join("testdata", "fuzz", name), map[string][]byte{}
	ran, err := b.run(ctx, f.crew[0], attempt{
		args: []string{"-test.run=^$", "-test.fuzz=^" + name + "$", "-test.fuzztime=" + length.String(), "-test.fuzzminimizetime=2s", "-test.fuzzcachedir=" + corpus},
		inspect: func(dir string) {
			entries, _ := os.ReadDir(filepath.Join(dir, folder))
			for _, entry := range entries {
				found[entry.Name()], _ = os.ReadFile(filepath.Join(dir, folder, entry.Name()))
			}
		},
	})
	if err != nil {
		return err
	}
	entry := wordAfter(ran.output, "go test -run="+name+"/") + wordAfter(ran.output, "seed corpus entry: "+name+"/")
	// The fuzzer can mistake the end of its own time for a failure.
	if ran.passed || entry == "" && bytes.Contains(ran.output, []byte("context deadline exceeded")) {
		spent, _ := state.Recall[time.Duration](f.Store, f.fuzzedKey())
		state.Remember(f.Store, f.fuzzedKey(), spent+length)
		result.Status = Clean
		return nil
	}
	if entry == "" {
		return &Problem{Text: name + " failed before it had an input", Detail: f.excerpt(ran)}
	}
	result.Status, result.Replay = Crashed, f.replay(b.flags, name+"/"+entry)
	result.Output = slices.DeleteFunc(f.excerpt(ran), func(line string) bool { return strings.HasPrefix(line, "--- FAIL") })
	if content := found[entry]; content != nil {
		_, values, _ := strings.Cut(strings.TrimSpace(string(content)), "\n")
		result.Input, result.Values = f.pathOf(path.Join(folder, entry)), feedback.Clip(secrets.Mask(strings.ReplaceAll(values, "\n", ", ")), 200)
		return f.saveInput(result.Input, content)
	}
	return nil
}

// saveInput adds the file that go test -fuzz would, and never replaces one.
func (f fuzzTarget) saveInput(file string, content []byte) error {
	if f.env.Tree.Has(file) {
		return nil
	}
	if err := os.MkdirAll(f.env.Tree.Abs(path.Dir(file)), 0o755); err != nil {
		return err
	}
	return safefile.Write(f.env.Tree.Abs(file), content, 0o644)
}

// replay is a command for the root of the repository.
func (f fuzzTarget) replay(flags testFlags, test string) string {
	words := []string{"go", "test"}
	pkg := f.label()
	if module, _ := f.ModuleDir(); module != "." {
		words, pkg = append(words, "-C", f.Dir), "."
	}
	if tags := f.Config.Languages["go"].Tags; len(tags) > 0 {
		words = append(words, "-tags", strings.Join(tags, ","))
	}
	words = slices.Concat(words, flags.build, []string{"-run", test, pkg})
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangPOSIX); err == nil {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

func wordAfter(output []byte, prefix string) string {
	var word string
	if _, rest, found := bytes.Cut(output, []byte(prefix)); found {
		_, _ = fmt.Sscan(string(rest), &word)
	}
	return word
}
