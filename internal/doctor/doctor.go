// Package doctor checks a user's set-up, then proves it by playing a short session through the real hooks.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/install"
	"guardrails/internal/project"
	"guardrails/internal/toolmgr"
)

// Report prints one line a check, as it goes, and counts the failures.
type Report struct {
	Out      io.Writer
	Failures int
}

func (r *Report) line(status, subject, text string) {
	const indent = "\n                      "
	fmt.Fprintf(r.Out, "  %-5s %-13s %s\n", status, subject, strings.ReplaceAll(strings.TrimSpace(text), "\n", indent))
}

// Check reports text, or err if there is one.
func (r *Report) Check(subject, text string, err error) {
	if err == nil {
		r.line("ok", subject, text)
		return
	}
	r.Failures++
	r.line("FAIL", subject, err.Error())
}

// Note reports what is worth knowing and is no failure.
func (r *Report) Note(subject, text string) {
	r.line("note", subject, text)
}

// Project reports on git and on the config that applies in the working folder.
func (r *Report) Project(p *project.Project) {
	git, err := exec.LookPath("git")
	r.Check("git", git, err)
	files := slices.DeleteFunc([]string{p.GlobalConfig(), p.ConfigPath()}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	r.Check("config", cmp.Or(strings.Join(files, "\n"), "the defaults"), p.ConfigErr)
	if !p.Config.Trusted {
		r.Note("config", p.UntrustedNotice())
	}
	if p.Config.Mode == config.Warn {
		r.Note("config", "with mode: warn, you are told and nothing is blocked")
	}
}

// Tools reports where each tool is. One that installs itself when needed is no failure.
func (r *Report) Tools(manager *toolmgr.Manager, tools []toolmgr.Tool) {
	for _, tool := range tools {
		path, err := manager.Find(tool)
		if err == nil || tool.Bundled {
			r.Check(tool.Name, path, err)
			continue
		}
		if tool.Pinned() && manager.AutoInstall {
			if err = manager.InstallInBackground(tool); err == nil {
				err = fmt.Errorf("%s is being installed in the background\nhint: to wait for it, run: guardrails tools install %s", tool.Version, tool.Name)
			}
		}
		r.Note(tool.Name, err.Error()+"\nuntil it is there, a turn that needs it ends as not verified")
	}
}

// Clients reports whether each client that is present will really run our hooks.
func (r *Report) Clients(ctx context.Context, installer install.Installer) {
	plugins, err := installer.ClaudePlugins(ctx)
	enabled := slices.IndexFunc(plugins, func(p install.ClaudePlugin) bool { return p.Enabled })
	switch {
	case errors.Is(err, install.ErrNoClient):
		r.Note("Claude Code", err.Error())
	case err != nil:
		r.Check("Claude Code", "", err)
	case len(plugins) == 0:
		r.Note("Claude Code", "the plugin is not installed\nhint: run: guardrails install")
	case enabled < 0:
		r.Check("Claude Code", "", fmt.Errorf("the plugin is turned off\nhint: run: claude plugin enable %s", plugins[0].ID))
	default:
		r.Check("Claude Code", plugins[enabled].ID+" is enabled", nil)
	}

	if !installer.InCodex() {
		return
	}
	hooks, err := installer.CodexHooks(ctx)
	if errors.Is(err, install.ErrNoClient) {
		r.Note("Codex", err.Error()+", so whether it trusts our hooks is unknown")
		return
	}
	if skipped := slices.DeleteFunc(slices.Clone(hooks), install.CodexHook.Runs); len(skipped) > 0 {
		err = fmt.Errorf("%d of our %d hooks are untrusted or off, so Codex skips them\nhint: start codex, type /hooks and trust them", len(skipped), len(hooks))
	}
	r.Check("Codex", fmt.Sprintf("all %d hooks are trusted", len(hooks)), err)
}
