package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"guardrails/internal/config"
	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/state"
)

// maxBlocks is how many stops in a row are blocked before the turn is handed back.
const maxBlocks = 3

type action string

const (
	blocks    action = "block"
	handsBack action = "hand back"
	yields    action = "yield"
)

// ending is how a stop turns out. It has no verdict if there was nothing to judge.
type ending struct {
	verdict state.Verdict
	action  action
	yield   string
	files   int
	// findings and gaps are all that stands against a pass.
	findings []feedback.Finding
	gaps     []string
	// toMend and toHear are the part of them for which the stop is blocked.
	toMend   []feedback.Finding
	toHear   []string
	mayYield bool
	// stalled marks a block for a hung tool alone. With nothing changed, the next stop would only wait as long again.
	stalled bool
}

// weigh turns the reviews into an ending, and updates the session to match.
func (h *hook) weigh(session *state.Session, reviews []*review, yield string) ending {
	end := ending{yield: yield, mayYield: h.project(h.event.Dir).Config.Gate.Yield}
	if h.agent.Sub == "" {
		end.gaps = slices.Clone(session.Gaps)
	}
	for i, r := range reviews {
		if i == 0 {
			r.moved = append(r.moved, h.heldGlobalConfig()...)
		}
		h.weighReview(session, r, &end)
	}

	agent := session.Agent(h.event.Agent)
	if len(reviews) == 0 {
		end.gaps = append(end.gaps, agent.Stalled...)
	}
	agent.Stalled = nil
	failed := slices.ContainsFunc(end.findings, func(f feedback.Finding) bool { return f.Severity != feedback.Goalpost })
	switch {
	case yield != "":
		end.verdict, end.action = state.Failed, yields
	case failed:
		end.verdict = state.Failed
	case len(end.findings)+len(end.gaps) > 0:
		end.verdict = state.NotVerified
	case len(reviews) > 0:
		end.verdict = state.Passed
	}
	if len(end.toMend)+len(end.toHear) > 0 {
		if agent.Blocks < maxBlocks {
			agent.Blocks++
			if end.action, end.stalled = blocks, end.stalled && len(end.findings) == 0 && h.agent.Sub == ""; end.stalled {
				agent.Stalled = slices.DeleteFunc(slices.Clone(end.gaps), func(gap string) bool { return slices.Contains(session.Gaps, gap) })
			}
			return end
		}
		end.action = handsBack
	}

	agent.Blocks, agent.Yield, agent.Reported, agent.Working = 0, "", nil, false
	if h.agent.Sub != "" {
		return end
	}
	if session.Gaps = nil; len(h.event.Running) == 0 {
		session.IdleSince = time.Now()
	}
	switch {
	case end.verdict == state.Passed:
		session.Quiet = nil
	case end.action == handsBack:
		for _, finding := range end.toMend {
			session.Quiet = append(session.Quiet, finding.Fingerprint())
		}
	}
	return end
}

func (h *hook) weighReview(session *state.Session, r *review, end *ending) {
	enforces := r.project.Config.Mode != config.Warn
	end.files += len(r.work.Changes)
	noteConfig(session, r.project)
	for _, finding := range h.shownFindings(r.project, r.outcome.Findings) {
		if end.findings = append(end.findings, finding); enforces && !slices.Contains(session.Quiet, finding.Fingerprint()) {
			end.toMend = append(end.toMend, finding)
		}
	}
	for _, finding := range h.shownFindings(r.project, r.moved) {
		if end.findings = append(end.findings, finding); enforces && session.FirstTime("goalpost "+finding.Fingerprint()) {
			end.toMend = append(end.toMend, finding)
		}
	}
	for _, problem := range r.outcome.Problems {
		if end.gaps = append(end.gaps, problem.Text); enforces && problem.Blocks && session.FirstTime("problem "+problem.Key) {
			end.toHear, end.stalled = append(end.toHear, problem.Text), end.stalled || problem.Hung
		}
	}

	for _, remark := range r.outcome.Remarks() {
		session.NoticeOnce(remark)
	}
	var alreadyRed []string
	for _, finding := range h.shownFindings(r.project, r.outcome.Old) {
		if finding.Severity < feedback.Goalpost && session.FirstTime("old "+finding.Fingerprint()) {
			alreadyRed = append(alreadyRed, cmp.Or(finding.Subject, "the build")+" at "+finding.Location())
		}
	}
	if len(alreadyRed) > 0 {
		session.Notices = append(session.Notices, "already failing before the agent's change: "+feedback.List(alreadyRed, 5))
	}
}

// summary is the ending in one line.
func (e ending) summary() string {
	switch {
	case e.action == yields:
		return "the agent yielded: " + e.yield
	case e.action == handsBack:
		return fmt.Sprintf("handed back to you after %d blocks, with %s left", maxBlocks, feedback.Count(feedback.Problems(e.findings)+len(e.toHear), "problem"))
	case len(e.findings) > 0 && e.verdict == state.Failed:
		return feedback.Count(feedback.Problems(e.findings), "problem") + " in what the agent changed"
	case len(e.findings) > 0:
		return feedback.Count(len(e.findings), "change") + " made without your approval"
	case len(e.gaps) > 0:
		return e.gaps[0]
	default:
		return feedback.Count(e.files, "changed file")
	}
}

// userFindings is how many findings the user sees before the full report.
const userFindings = 3

// announce words an ending for the model if it blocks, and otherwise for the user.
func (h *hook) announce(end ending) (decision events.Decision, reportPath string) {
	if end.action == blocks {
		report := end.forModel(h.session().Agent(h.event.Agent).Blocks)
		reportPath = h.save("gate", report)
		return events.Decision{Action: events.Block, Reason: report.Capped(events.ModelRoom, reportPath)}, reportPath
	}
	headline := string(end.verdict) + ": " + end.summary()
	if h.agent.Sub != "" {
		if end.action == "" { // the end of the turn gives the verdict
			return decision, ""
		}
		headline = "a subagent " + headline
	}
	decision.ForUser = []string{headline}
	if len(end.findings) > 0 {
		reportPath = h.save("gate", feedback.Report{Headline: headline, Findings: end.findings, Footer: strings.Join(end.gaps, "\n")})
		feedback.Sort(end.findings)
		for _, finding := range end.findings[:min(len(end.findings), userFindings)] {
			decision.ForUser = append(decision.ForUser, "  "+feedback.Clip(finding.String(), 200))
		}
		decision.ForUser = append(decision.ForUser, "Full report: "+reportPath)
	}
	for _, gap := range end.gaps {
		if gap != end.summary() {
			decision.ForUser = append(decision.ForUser, "not verified: "+gap)
		}
	}
	return decision, reportPath
}

func (e ending) forModel(attempt int) feedback.Report {
	report := feedback.Report{Findings: e.toMend}
	var footer []string
	if len(e.toMend) > 0 {
		report.Headline = fmt.Sprintf("Guardrails: the turn cannot end yet: %s in what you changed (block %d of %d).",
			feedback.Count(feedback.Problems(e.toMend), "new problem"), attempt, maxBlocks)
	}
	if len(e.toHear) > 0 {
		footer = append(footer, "Guardrails could not verify this change: "+feedback.Clip(strings.Join(e.toHear, "; "), 900)+
			"\nhint: if your change caused that, mend it; otherwise tell the user and finish")
	}
	if slices.ContainsFunc(e.toMend, func(f feedback.Finding) bool { return f.Via != "" }) {
		footer = append(footer, "A file that changed while a command ran may hold someone else's edit, so keep it and fix forward.")
	}
	if e.mayYield && e.verdict == state.Failed {
		footer = append(footer, `If the user wants it left failing, or you need their answer first, run: guardrails yield "REASON"`)
	}
	report.Footer = strings.Join(footer, "\n")
	return report
}
