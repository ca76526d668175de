package dispatch

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/changes"
	"guardrails/internal/config"
	"guardrails/internal/feedback"
	"guardrails/internal/goalposts"
	"guardrails/internal/guards"
	"guardrails/internal/project"
	"guardrails/internal/safefile"
	"guardrails/internal/state"
	"guardrails/internal/tree"
)

// movedGoalposts returns what an agent changed without approval that a guard would have stopped.
func movedGoalposts(p *project.Project, files []changes.Change) []feedback.Finding {
	judge := func(before func(changes.Change) tree.File) []guards.Verdict {
		var all []goalposts.Change
		for _, file := range files {
			if !file.Opaque() {
				was, is := before(file), file.Now()
				all = append(all, goalposts.Change{
					Path: file.Path, Before: was.Data, After: is.Data, Existed: !was.Absent, Exists: !is.Absent,
					Direct: file.Direct, Command: file.Command,
				})
			}
		}
		return guards.Outcome(p.Config.Config, p.Root, all)
	}
	// Only the whole change shows what has merely moved. Of the rest, the unapproved part counts.
	whole := judge(changes.Change.Base)
	if len(whole) == 0 {
		return nil
	}
	via := project.Via(files)
	var findings []feedback.Finding
	for _, verdict := range judge(changes.Change.Accepted) {
		if slices.ContainsFunc(whole, func(v guards.Verdict) bool { return v.Path == verdict.Path && v.Guard == verdict.Guard }) {
			rel := p.Tree().Rel(verdict.Path)
			findings = append(findings, goalpostFinding(rel, verdict.Guard, verdict.Reason, via[rel]))
		}
	}
	return findings
}

func goalpostFinding(path, guard, reason, via string) feedback.Finding {
	finding := feedback.Finding{
		Check: "changed without approval", Rule: guard, Severity: feedback.Goalpost, Path: path, Via: via,
		Hint: "if this was you and the user did not ask for it, take it out and fix the cause; otherwise say so, and the user is shown it",
	}
	reason = strings.TrimPrefix(reason, path+":")
	if number, rest, found := strings.Cut(reason, ":"); found {
		if line, err := strconv.Atoi(number); err == nil {
			finding.Line, reason = line, rest
		}
	}
	finding.Message = strings.TrimSpace(reason)
	return finding.Masked()
}

// holdRepoConfig keeps the config from before in force if the files include an unapproved change to it.
// It returns the project with the config that then applies.
func (h *hook) holdRepoConfig(ctx context.Context, p *project.Project, files []changes.Change) *project.Project {
	at := slices.IndexFunc(files, func(file changes.Change) bool { return file.Path == config.FileName && file.Unapproved })
	if at < 0 {
		return p
	}
	hold := state.Held{Text: string(files[at].Accepted().Data), While: state.Digest(files[at].Now().Data)}
	held := maps.Clone(h.held)
	held[p.ConfigPath()] = hold
	before := h.Project(p.Root, held)
	if len(movedGoalposts(before, files[at:at+1])) == 0 || before.Config.Mode == config.Warn {
		return p
	}
	h.hold(ctx, p.ConfigPath(), hold)
	*p = *before
	return p
}

// holdGlobalConfig does the same for the user's own config, which no journal watches.
func (h *hook) holdGlobalConfig(ctx context.Context, before []byte, call state.Call) {
	path := h.GlobalConfig()
	now, err := config.ReadFile(path)
	if err != nil || !h.event.Call.Kind.IsCommand() || call.Places == nil || string(now.Data) == string(before) ||
		h.held[path].While == state.Digest(now.Data) || slices.Contains(call.Asked, safefile.Resolve(path)) {
		return
	}
	if config.Check(now, project.Catalog()) == nil { // a broken one does not apply anyway
		h.hold(ctx, path, state.Held{Text: string(before), While: state.Digest(now.Data)})
	}
}

func (h *hook) hold(ctx context.Context, path string, hold state.Held) {
	h.held[path] = hold
	if err := errors.Join(h.Store.Hold(ctx, h.event.Session, path, hold), h.update(ctx, func(session *state.Session) {
		session.NoticeOnce(path + " was changed during an agent's call without your approval; " +
			"this session keeps the config from before until you edit the file yourself")
	})); err != nil {
		h.noteBlindSpot(ctx, err)
	}
}

// heldGlobalConfig is the finding for a hold on the user's own config that is still in force.
func (h *hook) heldGlobalConfig() []feedback.Finding {
	now, _ := config.ReadFile(h.GlobalConfig())
	if h.held[now.Path].While != state.Digest(now.Data) {
		return nil
	}
	return []feedback.Finding{goalpostFinding(now.Path, "own-files", "changes Guardrails' global config", "")}
}

// approve notes the content of files on which the user has approved a call.
func approve(session *state.Session, paths []string) {
	for _, path := range paths {
		if protection := goalposts.ProtectionOf(path, nil); protection.Kind != goalposts.ClientSettings {
			continue
		}
		if session.Approved == nil {
			session.Approved = map[string]string{}
		}
		content, _ := os.ReadFile(path)
		session.Approved[path] = state.Digest(content)
	}
}

// withConfigFromBefore returns the tree with unapproved changes to the checks' own config files undone.
func withConfigFromBefore(t tree.Tree, files []changes.Change, moved []feedback.Finding) tree.Tree {
	for _, file := range files {
		if isCheckConfig(file.Path) && slices.ContainsFunc(moved, func(f feedback.Finding) bool { return f.Path == file.Path }) {
			t = t.With(map[string]tree.File{file.Path: file.Accepted()})
		}
	}
	return t
}

func isCheckConfig(rel string) bool {
	return goalposts.ProtectionOf(rel, nil).Kind == goalposts.CheckConfig
}
