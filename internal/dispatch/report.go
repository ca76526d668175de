package dispatch

import (
	"path/filepath"

	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

// shown is a path as the agent is told it: from the root of the project that it is in, or else absolute.
func (h *hook) shown(p *project.Project, rel string) string {
	if p.Root == h.project(h.event.Dir).Root || rel == "" {
		return rel
	}
	abs := p.Tree().Abs(rel)
	if here := h.project(h.event.Dir).Tree().Rel(abs); filepath.IsLocal(here) {
		return here
	}
	return abs
}

func (h *hook) shownFindings(p *project.Project, findings []feedback.Finding) []feedback.Finding {
	shown := make([]feedback.Finding, len(findings))
	for i, finding := range findings {
		finding.Path = h.shown(p, finding.Path)
		shown[i] = finding
	}
	return shown
}

// save keeps a report whole, and returns where.
func (h *hook) save(kind string, report feedback.Report) string {
	if h.event.Agent != "" {
		kind += "-" + state.Digest([]byte(h.event.Agent))
	}
	path, err := h.Store.SaveReport(h.event.Session, kind, report.Full())
	if err != nil {
		return "could not be saved: " + oneLine(err)
	}
	return path
}

// capped saves a report and renders it for the model.
func (h *hook) capped(kind string, report feedback.Report) string {
	return report.Capped(events.ModelRoom, h.save(kind, report))
}
