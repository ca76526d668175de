package golang

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// linted reports whether the gate runs golangci-lint on the unit. Lint for another platform would
// compile the standard library's facts all over again.
func (u unit) linted() bool {
	return u.env.Config.Languages[name].Lint && !u.module.loose && u.variant.platform == "" && u.variant.file == ""
}

// editCheck asks of work in progress what the gate will ask, as far as that is quick. It has no Inputs,
// as guardrails-go finds out sooner that nothing has changed.
func (u unit) editCheck() modules.Check {
	if !u.linted() {
		return u.draftVetCheck()
	}
	declined := false
	return modules.Check{
		Name: toolmgr.GoFormatter.Name, Scope: u.scope(), Stage: modules.Analyse,
		Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
			if !declined { // a baseline is compared like with like
				result, err := u.in(target.Tree).analyse(ctx, target.Tree)
				if declined = err != nil; !declined || ctx.Err() != nil {
					return result, err
				}
				if target.Suspects != nil { // vet knows only some of the findings
					return modules.Result{Incomplete: err.Error()}, nil
				}
			}
			return u.draftVetCheck().Run(ctx, target)
		},
	}
}

// analyse type-checks and lints the unit through guardrails-go. It fails if that declines.
func (u unit) analyse(ctx context.Context, t tree.Tree) (modules.Result, error) {
	if len(u.dirs) == 0 {
		return modules.Result{}, nil
	}
	lint := readLintConfig(t, u.module.dir)
	request, err := u.checkRequest(t, lint)
	if err != nil {
		return modules.Result{}, err
	}
	var response protocol.CheckResponse
	if err := u.ask(ctx, t, "check", request, &response); err != nil {
		return modules.Result{}, err
	}
	if response.Declined != "" {
		if (response.Cold || response.Unbuilt) && t.Root == u.env.Tree.Root {
			u.warmUp(t, request, response.Unbuilt)
		}
		return modules.Result{}, errors.New(response.Declined)
	}
	var broken []feedback.Finding
	for _, issue := range response.CompileErrors {
		broken = append(broken, output{tree: t}.buildErrors(fmt.Sprintf("%s:%d: %s", issue.File, issue.Line, issue.Text), t.Rel(issue.File))...)
	}
	result := u.buildResult(broken)
	if !lint.unreadable {
		result.Findings = append(result.Findings, lint.findings(t, u.module.dir, response.Issues)...)
	}
	return result, nil
}

func (u unit) checkRequest(t tree.Tree, lint lintConfig) (protocol.CheckRequest, error) {
	goPath, err := u.env.Tools.Find(toolmgr.Go)
	cache, cacheErr := os.UserCacheDir()
	request := protocol.CheckRequest{
		Go: goPath, Tags: slices.Concat(lint.Run.BuildTags, u.variant.allTags(u.env)), CacheDir: filepath.Join(cache, "guardrails", "go"),
		ModuleDir: t.Abs(u.module.dir), GoVersion: u.module.goVersion, Settings: lint.Settings(), Overlay: map[string][]byte{},
	}
	manifests := []string{path.Join(path.Dir(cmp.Or(u.module.work, path.Join(u.module.dir, "go.mod"))), "vendor/modules.txt")}
	if u.module.work != "" {
		manifests = append(manifests, u.module.work, u.module.work+".sum")
	}
	for _, dir := range u.module.local {
		manifests = append(manifests, path.Join(dir, "go.mod"), path.Join(dir, "go.sum"))
	}
	for _, file := range slices.Sorted(slices.Values(manifests)) {
		request.Manifests = append(request.Manifests, t.Abs(file))
	}
	for _, dir := range u.dirs {
		request.Packages = append(request.Packages, protocol.Package{Dir: t.Abs(dir), Path: u.module.importPath(t, dir)})
	}
	for rel, file := range t.Overlay {
		if isSource(rel) {
			if request.Overlay[t.Abs(rel)] = nil; !file.Absent {
				request.Overlay[t.Abs(rel)] = append([]byte{}, file.Data...)
			}
		}
	}
	return request, cmp.Or(err, cacheErr)
}

// warmUp repeats a request in the background, after having the launcher build the analysers if they are missing.
func (u unit) warmUp(t tree.Tree, request protocol.CheckRequest, unbuilt bool) {
	var commands []toolmgr.Command
	if launcher := os.Getenv("GUARDRAILS_LAUNCHER"); unbuilt && launcher != "" {
		commands = append(commands, toolmgr.Command{Path: launcher, Args: []string{"--build-analysers"}, Dir: filepath.Dir(launcher)})
	}
	request.Patient, request.Overlay = true, nil
	if check, err := u.helperCommand(t, "check", request); err == nil {
		u.env.Tools.WarmUp("analyse "+request.ModuleDir, append(commands, check)...)
	}
}

func (u unit) helperCommand(t tree.Tree, subcommand string, request any) (toolmgr.Command, error) {
	binary, err := u.env.Tools.Find(toolmgr.GoFormatter)
	input, encodeErr := json.Marshal(request)
	return toolmgr.Command{Path: binary, Args: []string{subcommand}, Dir: t.Abs(u.module.dir), Env: u.module.env(t), Stdin: input}, cmp.Or(err, encodeErr)
}

// ask runs a subcommand of guardrails-go in the unit's module.
func (u unit) ask(ctx context.Context, t tree.Tree, subcommand string, request, response any) error {
	command, err := u.helperCommand(t, subcommand, request)
	if err != nil {
		return err
	}
	// Most runs end before they reach the limit, and so never pay for the collector.
	command.Env = append(command.Env, "GOGC=off", "GOMEMLIMIT=128MiB")
	out, err := u.env.Tools.Run(ctx, command)
	if err == nil && out.ExitCode != 0 {
		err = out.Failure()
	}
	if err == nil && json.Unmarshal(out.Stdout, response) != nil {
		err = errors.New("gave an answer that we cannot read")
	}
	if err != nil {
		return fmt.Errorf("%s %w", toolmgr.GoFormatter.Name, err)
	}
	return nil
}
