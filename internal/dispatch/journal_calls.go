package dispatch

import (
	"os"
	"path/filepath"
	"strings"

	"guardrails/internal/changes"
	"guardrails/internal/effects"
	"guardrails/internal/project"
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
			calls[p] = &changes.Call{ID: h.event.CallID, Agent: h.agent, Command: label}
		}
		return calls[p]
	}
	scan := func(dir string) *changes.Call {
		if _, repo := h.Locate(dir); repo != nil && label != "" {
			return callIn(h.project(dir))
		}
		return &changes.Call{}
	}
	name := func(path string, isTree bool) {
		if isTree {
			scan(path)
			return
		}
		p := h.project(filepath.Dir(path))
		rel := p.Tree().Rel(path)
		// Outside a repository only what can be checked is worth keeping a copy of.
		if filepath.IsLocal(rel) && !strings.HasPrefix(rel+"/", ".git/") && (p.Repo != nil || p.Runner().Handles(rel)) {
			callIn(p).Named = append(callIn(p).Named, rel)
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
		name(write.Path, write.Tree || write.Generated && label != "")
	}
	for _, deletion := range predicted.Deletes {
		name(deletion.Path, deletion.Tree && isFolder(deletion.Path))
	}
	return calls
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
