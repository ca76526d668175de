package dispatch

import (
	"os"
	"path/filepath"
	"strings"

	"guardrails/internal/changes"
	"guardrails/internal/effects"
	"guardrails/internal/events"
	"guardrails/internal/project"
	"guardrails/internal/runner"
)

// journalCalls describes the event's call for each project that it can change. A file in another
// repository belongs to that repository.
func (h *hook) journalCalls(predicted effects.Effects) map[*project.Project]*changes.Call {
	calls := map[*project.Project]*changes.Call{}
	if predicted.ReadOnly {
		return calls
	}
	label := h.commandLabel()
	callIn := func(p *project.Project) *changes.Call {
		if calls[p] == nil {
			calls[p] = &changes.Call{
				ID: h.event.CallID, Agent: h.agent, Command: label,
				Predicted: map[string]string{}, Unreported: h.event.Name == events.PreSkillShellCommand,
			}
		}
		return calls[p]
	}
	runners := map[*project.Project]*runner.Runner{}
	handles := func(p *project.Project, rel string) bool {
		if runners[p] == nil {
			runners[p] = p.Runner()
		}
		return runners[p].Handles(rel)
	}
	scan := func(dir string) *changes.Call {
		if label != "" && h.project(dir).Repo != nil {
			return callIn(h.project(dir))
		}
		return &changes.Call{}
	}
	name := func(path string, isTree bool, content func() ([]byte, bool)) {
		if isTree {
			scan(path)
			return
		}
		p := h.project(filepath.Dir(path))
		rel := p.Tree().Rel(path)
		// Outside a repository only what can be checked is worth keeping a copy of.
		if !filepath.IsLocal(rel) || strings.HasPrefix(rel+"/", ".git/") || p.Repo == nil && !handles(p, rel) {
			return
		}
		call := callIn(p)
		call.Named = append(call.Named, rel)
		// After the call, a prediction would start from its result.
		if content != nil && h.event.Name == events.PreToolUse && handles(p, rel) {
			if after, known := content(); known {
				call.Predicted[rel] = changes.Digest(after)
			}
		}
	}

	scan(h.event.Dir)
	for _, run := range predicted.Runs {
		if run.Remote != "" || !run.Resolved(run.Dir) {
			continue
		}
		if git, isGit := run.Git(); isGit && git.Has("--squash") && (git.Sub == "merge" || git.Sub == "pull") {
			scan(run.Dir).Squashes = true
		} else {
			scan(run.Dir)
		}
	}
	for _, write := range predicted.Writes {
		// What a tool generates is checked, but is not the agent's to be formatted.
		if !write.Generated || write.Tree || label == "" {
			name(write.Path, write.Tree, write.Content)
		} else if p := h.project(filepath.Dir(write.Path)); p.Repo != nil {
			callIn(p).Generated = append(callIn(p).Generated, p.Tree().Rel(write.Path))
		}
	}
	for _, deletion := range predicted.Deletes {
		name(deletion.Path, deletion.Tree && isFolder(deletion.Path), nil)
	}
	return calls
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
