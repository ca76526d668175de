package golang

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const tidyName = "go mod tidy"

func (u unit) tidyCheck() modules.Check {
	return modules.Check{
		Name: tidyName, Scope: []string{u.module.manifest()}, Stage: modules.Analyse, OnDisk: true,
		Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
			return u.in(target.Tree).tidy(ctx, target.Tree)
		},
	}
}

func (u unit) tidy(ctx context.Context, t tree.Tree) (modules.Result, error) {
	goPath, err := u.env.Tools.Find(toolmgr.Go)
	if err != nil || !t.Has(u.module.manifest()) {
		return modules.Result{}, err
	}
	out, err := u.env.Tools.Run(ctx, toolmgr.Command{Path: goPath, Args: []string{"mod", "tidy", "-diff"}, Dir: t.Abs(u.module.dir), Env: u.module.env(t)})
	if err != nil || out.ExitCode == 0 {
		return modules.Result{}, err
	}
	manifest, _ := t.ReadFile(u.module.manifest())
	findings := tidyFindings(u.module.dir, manifest, out.Stdout)
	switch {
	case len(findings) > 0:
		return modules.Result{Findings: findings}, nil
	case len(out.Stdout) > 0: // only the layout differs
		return modules.Result{}, nil
	case u.module.work != "" && len(u.module.local) > 1:
		// Tidy ignores go.work, so it cannot find a member that is not published.
		return modules.Result{Notes: []string{"go mod tidy cannot run in " + u.module.dir + " without its workspace, so go.mod is not checked"}}, nil
	}
	out.Stderr = withoutDownloads(out.Stderr)
	return modules.Result{Incomplete: out.Failure().Error()}, nil
}

func withoutDownloads(stderr []byte) (rest []byte) {
	for line := range bytes.Lines(stderr) {
		if !bytes.HasPrefix(line, []byte("go: downloading ")) && !bytes.HasPrefix(line, []byte("go: finding ")) {
			rest = append(rest, line...)
		}
	}
	return rest
}

// tidyFindings gives a finding for each module in a diff, so that an old untidiness excuses no new one.
func tidyFindings(dir string, manifest, diff []byte) (findings []feedback.Finding) {
	type entry struct{ file, module string }
	var order []entry
	edits, file := map[entry][]string{}, "go.mod"
	for line := range strings.Lines(string(diff)) {
		if name, starts := strings.CutPrefix(line, "+++ "); starts {
			file = path.Base(strings.TrimSpace(name))
		}
		words := slices.DeleteFunc(strings.Fields(line[1:]), func(word string) bool { return word == "require" })
		if line[0] != '+' && line[0] != '-' || len(words) < 2 || words[0] == "++" || words[0] == "--" || words[0] == "//" {
			continue
		}
		key, text := entry{file, words[0]}, strings.Join(words, " ")
		if edits[key] == nil {
			order = append(order, key)
		}
		// A line that only moves is taken out and put back.
		if at := slices.IndexFunc(edits[key], func(edit string) bool { return edit[1:] == text && edit[0] != line[0] }); at >= 0 {
			edits[key] = slices.Delete(edits[key], at, at+1)
		} else {
			edits[key] = append(edits[key], line[:1]+text)
		}
	}
	for _, key := range order {
		if len(edits[key]) == 0 || key.file == "go.sum" && len(edits[entry{"go.mod", key.module}]) > 0 {
			continue
		}
		finding := feedback.Finding{
			Check: tidyName, Severity: feedback.Unclean, Path: path.Join(dir, key.file), Subject: path.Join(dir, key.file) + " " + key.module,
			Message: "the checksums of " + key.module + " are out of step", Hint: "run go mod tidy in " + pattern(dir),
		}
		if key.file == "go.mod" {
			finding.Line, finding.Message = lineOfModule(manifest, key.module), "tidy would change: "+strings.Join(edits[key], ", ")
		}
		findings = append(findings, finding)
	}
	return findings
}

// lineOfModule finds the line of a go.mod that names a module, or 0.
func lineOfModule(manifest []byte, module string) int {
	return 1 + slices.IndexFunc(strings.Split(string(manifest), "\n"), func(line string) bool { return slices.Contains(strings.Fields(line), module) })
}
