package harden

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/harden/plan"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
)

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Export, BuildID string
	GoFiles, CgoFiles, Deps     []string
	Module                      *struct{ GoVersion string }
	Error                       *struct{ Err string }
}

// listing is the target, what it and its tests import, and their dependencies, all compiled.
type listing map[string]listed

func (t *target) list(ctx context.Context) (listing, error) {
	imports := slices.DeleteFunc(slices.Sorted(maps.Keys(t.outline.Imports)), func(imported string) bool {
		return imported == "C" || imported == "" || strings.HasPrefix(imported, "-")
	})
	out, err := t.Go(ctx, nil, "list", slices.Concat(
		[]string{"-e", "-export", "-deps", "-json=ImportPath,Export,BuildID,GoFiles,CgoFiles,Deps,Module,Error"},
		t.flags().build, []string{t.ImportPath()}, imports)...)
	if err != nil {
		return nil, err
	}
	packages, errors := listing{}, ""
	for decoder := json.NewDecoder(bytes.NewReader(out.Stdout)); decoder.More(); {
		var pkg listed
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		if packages[pkg.ImportPath] = pkg; pkg.Error != nil {
			errors += pkg.Error.Err + "\n"
		}
	}
	if own := packages[t.ImportPath()]; own.Export == "" {
		if t.outline.Imports["C"] && len(own.CgoFiles) == 0 {
			errors = cgoIsOff + "\n" + errors
		}
		return nil, &Problem{Text: "does not compile", Detail: firstLines(cmp.Or(errors, string(out.Stderr)))}
	}
	return packages, nil
}

const cgoIsOff = "cgo is off: CGO_ENABLED is 0, or there is no C compiler"

// noteUnbuilt names the chosen files that the go command leaves out, and that so get no mutants.
func (t *target) noteUnbuilt(packages listing) {
	own := packages[t.ImportPath()]
	var unbuilt []string
	for _, function := range t.functions {
		if name := path.Base(function.File); !slices.Contains(own.GoFiles, name) && !slices.Contains(own.CgoFiles, name) {
			unbuilt = append(unbuilt, function.File)
		}
	}
	if len(unbuilt) == 0 {
		return
	}
	reason := "the go command does not build them here"
	if t.outline.Imports["C"] && len(own.CgoFiles) == 0 {
		reason = cgoIsOff
	}
	t.note("Left out %s, as %s.", feedback.List(slices.Compact(unbuilt), 3), reason)
}

// identify tells one build of an import, with all that it depends on, from another.
func (l listing) identify(importPath string) string {
	ids := l[importPath].BuildID
	for _, dependency := range l[importPath].Deps {
		ids += l[dependency].BuildID
	}
	return state.Digest([]byte(ids))
}

// plan asks guardrails-go for the mutants.
func (t *target) plan(ctx context.Context, packages listing) (answer plan.Plan, err error) {
	own := packages[t.ImportPath()]
	request := plan.Request{ImportPath: own.ImportPath, GoVersion: "go1.16", Probe: t.probePath(), Exports: map[string]string{}}
	if own.Module != nil && own.Module.GoVersion != "" {
		request.GoVersion = "go" + own.Module.GoVersion
	}
	for _, dependency := range own.Deps {
		request.Exports[dependency] = packages[dependency].Export
	}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(own.GoFiles, own.CgoFiles))) {
		file := plan.File{Path: t.pathOf(name), Functions: map[int]string{}}
		if file.Content = t.sources[file.Path]; file.Content == nil {
			if file.Content, err = t.env.Tree.ReadFile(file.Path); err != nil {
				return answer, err
			}
		}
		for _, function := range t.functions {
			if function.File == file.Path {
				file.Functions[function.Offset] = function.Name
			}
		}
		request.Files = append(request.Files, file)
	}
	helper, err := t.Tools.Find(toolmgr.GoFormatter)
	if err != nil {
		return answer, err
	}
	input, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	out, err := t.Tools.Run(ctx, toolmgr.Command{Path: helper, Args: []string{"mutate"}, Dir: t.env.Tree.Root, Stdin: input})
	if err == nil && out.ExitCode != 0 {
		err = &Problem{Text: "its mutants could not be made: " + toolmgr.GoFormatter.Name + " " + out.Failure().Error()}
	}
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(out.Stdout, &answer)
}
