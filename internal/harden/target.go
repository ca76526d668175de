package harden

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/harden/outline"
	"guardrails/internal/modules/golang"
	"guardrails/internal/safefile"
)

// target is a package, read once.
type target struct {
	*session
	golang.Package
	sources map[string][]byte
	outline *outline.Package
	// unreadable is the first syntax error.
	unreadable error
	// functions are those to harden.
	functions []*outline.Declaration
}

func isTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

// IsSource reports whether a file is Go code and no test.
func IsSource(file string) bool { return path.Ext(file) == ".go" && !isTest(file) }

func (s *session) packageAt(dir string) *target {
	if s.packages[dir] != nil {
		return s.packages[dir]
	}
	t := &target{session: s, Package: golang.PackageAt(s.env, dir), sources: map[string][]byte{}, outline: outline.New()}
	for _, file := range t.Files() {
		content, err := s.env.Tree.ReadFile(file)
		if t.sources[file] = content; err == nil {
			err = t.outline.Add(file, content)
		}
		if t.unreadable == nil {
			t.unreadable = err
		}
	}
	s.packages[dir] = t
	return t
}

func (t *target) pathOf(name string) string { return path.Join(t.Dir, name) }

// label names the package as the go command would from the root.
func (t *target) label() string {
	if t.Dir == "." {
		return "./"
	}
	return "./" + t.Dir
}

// choose finds the packages and functions to harden.
func (s *session) choose() ([]*target, error) {
	candidates := slices.DeleteFunc(slices.Clone(s.files), func(file string) bool { return !IsSource(file) })
	if len(s.Packages) > 0 {
		var err error
		if candidates, err = s.named(candidates); err != nil {
			return nil, err
		}
	}
	if !s.All {
		changed := slices.DeleteFunc(slices.Clone(candidates), func(file string) bool { return !slices.Contains(s.Changed, file) })
		if targets := s.targetsIn(changed, true); len(targets) > 0 {
			return targets, nil
		}
		if len(s.Packages) == 0 || s.OnlyChanged {
			s.note("No Go function has changed. To test others, name a package, or use --base REF or --all.")
			return nil, nil
		}
	}
	targets := s.targetsIn(candidates, false)
	if !s.All && len(targets) > 0 {
		s.note("No function has changed there, so all were taken.")
	}
	return targets, nil
}

// named keeps the files that the arguments stand for: a folder, a file or an import path, with or without "/...".
func (s *session) named(files []string) (kept []string, err error) {
	importPaths := map[string]string{}
	for _, file := range files {
		if dir := path.Dir(file); importPaths[dir] == "" {
			importPaths[dir] = golang.PackageAt(s.env, dir).ImportPath()
		}
	}
	for _, argument := range s.Packages {
		name, below := strings.CutSuffix(filepath.ToSlash(argument), "/...")
		folder := name
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(s.WorkDir, name)
		}
		folder = s.env.Tree.Rel(safefile.Resolve(folder))
		if isTest(folder) && s.env.Tree.Has(folder) {
			folder = path.Dir(folder)
		}
		matches := func(have, want string) bool {
			return have == want || below && (want == "." || strings.HasPrefix(have, want+"/"))
		}
		count := len(kept)
		for _, file := range files {
			if dir := path.Dir(file); file == folder || matches(dir, folder) || name != "." && matches(importPaths[dir], name) {
				kept = append(kept, file)
			}
		}
		if len(kept) == count {
			return nil, fmt.Errorf("%q names no Go package in this repository\nhint: give ./... or a folder such as ./internal/cart", argument)
		}
	}
	return kept, nil
}

func (s *session) targetsIn(files []string, onlyChanged bool) (targets []*target) {
	byFolder := map[string][]string{}
	for _, file := range files {
		if !s.Config.Excluded(file) && s.env.Tree.Has(file) {
			byFolder[path.Dir(file)] = append(byFolder[path.Dir(file)], file)
		}
	}
	var before map[string]bool
	if onlyChanged {
		before = s.functionsBefore()
	}
	var unbuilt []string
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		t := s.packageAt(dir)
		for _, file := range byFolder[dir] {
			if _, built := t.sources[file]; !built && !t.Ignores(file) && onlyChanged {
				unbuilt = append(unbuilt, file)
			}
		}
		t.functions = slices.DeleteFunc(slices.Clone(t.outline.Declarations), func(d *outline.Declaration) bool {
			return !d.Mutable || before[dir+" "+d.Hash] || !slices.Contains(byFolder[dir], d.File)
		})
		if (len(t.functions) > 0 || t.unreadable != nil) && t.isTested() {
			targets = append(targets, t)
		}
	}
	if len(unbuilt) > 0 {
		s.note("Left out, as not built on this platform with the config's tags: %s.", feedback.List(unbuilt, 3))
	}
	return targets
}

// functionsBefore is what the changed files used to hold, so that a function which has only moved within its package is unchanged.
func (s *session) functionsBefore() map[string]bool {
	before := map[string]bool{}
	for _, file := range s.Changed {
		if !IsSource(file) {
			continue
		}
		old := outline.New()
		content, _ := s.Before.ReadFile(file)
		_ = old.Add(file, content) // what was missing or did not parse counts as new
		for _, d := range old.Declarations {
			before[path.Dir(file)+" "+d.Hash] = true
		}
	}
	return before
}

// isTested says why not, if go test is not how the package is tested.
func (t *target) isTested() bool {
	switch rule := t.TestRule(); {
	case rule.Skip:
		t.note("Left out %s, whose tests the config skips.", t.label())
	case rule.Command != "":
		t.note("Left out %s, which the config tests with a command that mutants cannot be built into.", t.label())
	default:
		return true
	}
	return false
}

// check finds what keeps the package from being built, without building it.
func (t *target) check() error {
	if _, inModule := t.ModuleDir(); !inModule {
		return &Problem{Text: "is in no Go module; run go mod init"}
	}
	if t.unreadable != nil {
		return &Problem{Text: "does not compile", Detail: []string{t.unreadable.Error()}}
	}
	return nil
}
