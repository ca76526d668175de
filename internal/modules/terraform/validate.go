package terraform

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
)

type diagnostic struct {
	Severity, Summary, Detail string
	Range                     *place
}

// needsInit reports whether the fault is only that a provider or module has not been fetched.
func (d diagnostic) needsInit() bool {
	text := strings.Join(strings.Fields(d.Summary+" "+d.Detail), " ")
	return d.Range == nil && !strings.HasPrefix(text, "Cycle") || strings.Contains(text, "terraform init") || strings.Contains(text, "tofu init")
}

// validate runs in a copy, with its data in our cache, since init writes a lock file and a .terraform folder.
func validate(env modules.Env, f folder) modules.Check {
	tool := program(env, f.Dir)
	check := modules.Linter{
		Tool: tool, Name: tool.Name + " validate", Dir: f.Dir, Files: f.Files, Reads: slices.Concat(f.reads, modules.In(env.Tree, f.Dir, lockFile)),
		Run: func(ctx context.Context, call modules.Call) (modules.Result, error) {
			// Neither the data nor the plugin cache may be written by two at once.
			unlock, err := safefile.Lock(ctx, filepath.Join(env.Cache, "terraform.lock"))
			if err != nil {
				return modules.Result{}, errors.Join(toolmgr.ErrTimeout, err)
			}
			defer unlock()
			data := filepath.Join(env.Cache, fmt.Sprintf("%s-%.8x", tool.Name, sha256.Sum256([]byte(f.Dir))))
			call.Vars = append(quiet(), "TF_DATA_DIR="+data)
			return validateIn(ctx, call, data)
		},
	}.Check(env)
	check.Scope, check.Apart, check.Deferrable = []string{f.Dir}, true, false
	return check
}

func validateIn(ctx context.Context, call modules.Call, data string) (result modules.Result, err error) {
	// A module with no lock file of its own keeps the one from our last init, which spares the next.
	lock, kept := call.Tree.Abs(path.Join(call.Dir, lockFile)), filepath.Join(data, lockFile)
	if content, err := os.ReadFile(kept); err == nil && !call.Tree.Has(path.Join(call.Dir, lockFile)) {
		_ = os.WriteFile(lock, content, safefile.PrivateFile) // or else init runs again
	}
	diagnostics, err := diagnose(ctx, call)
	if slices.ContainsFunc(diagnostics, diagnostic.needsInit) {
		if failure := initialise(ctx, call); failure != nil {
			result.Incomplete = "its providers and modules could not be fetched: init " + failure.Error()
			_ = os.Remove(kept) // it may be what holds the versions back
		} else if content, err := os.ReadFile(lock); err == nil {
			_ = safefile.Write(kept, content, safefile.PrivateFile)
		}
		diagnostics, err = diagnose(ctx, call)
	}
	aliased := slices.ContainsFunc(call.Files, func(file string) bool {
		return strings.Contains(modules.Text(call.Tree, file), "configuration_aliases")
	})
	for _, d := range diagnostics {
		switch {
		case aliased && d.Summary == "Provider configuration not present":
			result.Incomplete = "it takes its providers from a caller, and validates only there"
		case d.needsInit() || d.Summary == "Unsupported OpenTofu Core version" || d.Summary == "Unsupported Terraform Core version":
			if result.Incomplete == "" {
				result.Incomplete = d.Summary
			}
		case d.Range == nil:
			result.Findings = append(result.Findings, feedback.Finding{Severity: feedback.Broken, Path: call.Files[0], Rule: "invalid", Message: d.Summary})
		default:
			result.Findings = append(result.Findings, feedback.Finding{
				Severity: feedback.Broken, Path: call.Path(d.Range.Filename), Line: d.Range.Start.Line, Rule: "invalid",
				Message: d.Summary + ": " + strings.Join(strings.Fields(d.Detail), " "),
			})
		}
	}
	return result, err
}

func diagnose(ctx context.Context, call modules.Call) ([]diagnostic, error) {
	out, err := call.Run(ctx, "validate", "-json", "-no-color")
	if err != nil {
		return nil, err
	}
	var report struct {
		Valid       *bool
		Diagnostics []diagnostic
	}
	if !modules.DecodeObject(out.Stdout, &report) || report.Valid == nil {
		return nil, modules.Unreadable(out)
	}
	return slices.DeleteFunc(report.Diagnostics, func(d diagnostic) bool { return d.Severity != "error" }), nil
}

// initialise takes providers from the user's own init if they suffice, and else downloads them once for the worktree.
// It leaves half of the time, so that a dead network reads as that and not as a hang.
func initialise(ctx context.Context, call modules.Call) error {
	if deadline, limited := ctx.Deadline(); limited {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	args := []string{"init", "-backend=false", "-no-color"}
	own := call.Env.Tree.Abs(path.Join(call.Dir, ".terraform", "providers"))
	if _, err := os.Stat(own); err == nil {
		if out, err := call.Run(ctx, append(args, "-plugin-dir="+own)...); err != nil || out.ExitCode == 0 {
			return err
		}
		args = append(args, "-plugin-dir=") // or it is remembered
	}
	if call.Env.Tools.Getenv("TF_PLUGIN_CACHE_DIR") == "" {
		plugins := filepath.Join(call.Env.Cache, "terraform-plugins")
		if err := os.MkdirAll(plugins, safefile.PrivateDir); err != nil {
			return err
		}
		call.Vars = append(call.Vars, "TF_PLUGIN_CACHE_DIR="+plugins, "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=1")
	}
	out, err := call.Run(ctx, args...)
	if err == nil && out.ExitCode != 0 {
		return out.Failure()
	}
	return err
}
