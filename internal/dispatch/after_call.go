package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"time"

	"guardrails/internal/changes"
	"guardrails/internal/effects"
	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/project"
	"guardrails/internal/runner"
	"guardrails/internal/state"
	"guardrails/internal/tree"
)

// hookDelay is generous for the time between a tool's end and this hook's start.
const hookDelay = 5 * time.Second

// afterCall closes the call in the journals, then fixes and checks what it changed.
func (h *hook) afterCall(ctx context.Context) (events.Decision, error) {
	kind := h.event.Call.Kind
	if kind == effects.Other || kind == effects.ReadFile || kind == effects.SearchFiles {
		return events.Decision{}, nil
	}
	goodGlobal := h.Store.LastGoodConfig(h.GlobalConfig()) // as it was before the call; opening a project renews it
	open, begun := h.session().Agent(h.event.Agent).Calls[h.event.CallID]
	predicted := h.effects()
	if !begun && predicted.ReadOnly {
		return events.Decision{}, nil
	}
	recorded := h.Store.MarkUnrecorded(h.event.Session, h.event.Agent, h.event.CallID)
	h.holdGlobalConfig(ctx, goodGlobal, open)

	ended := h.endCall(ctx, predicted, open, begun)
	var findings []feedback.Finding
	settled := map[string]bool{}
	for _, p := range slices.SortedFunc(maps.Keys(ended), byRoot) {
		findings = append(findings, h.recordChanges(ctx, p, ended[p], open)...)
		// Fixers and checks wait for a merge to be finished.
		if result := ended[p]; !result.Integrating {
			p = h.holdRepoConfig(ctx, p, result.Files)
			findings = append(findings, h.fixAndCheck(ctx, p, result.Files, settled)...)
		}
	}

	if err := h.update(ctx, func(session *state.Session) {
		agent := session.Agent(h.event.Agent)
		delete(agent.Calls, h.event.CallID)
		approve(session, open.Asked)
		for p, result := range ended {
			for _, file := range result.Files {
				agent.Touch(p.Tree().Abs(file.Path))
			}
		}
		// A sandboxed shell cannot write our state, so the command's own word in its output counts too.
		if reason, yields := yieldReason(predicted); yields && bytes.Contains(h.event.Response, []byte(YieldAcknowledgement)) && agent.Yield == "" {
			agent.Yield = reason
		}
		findings = unreported(agent, findings, settled)
	}); err != nil {
		h.noteBlindSpot(ctx, err)
	}
	if recorded(); len(findings) == 0 {
		return events.Decision{}, nil
	}
	return events.Decision{Reason: h.capped("edit", feedback.Report{
		Headline: "Guardrails found " + feedback.Count(len(findings), "new problem") + ":", Findings: findings,
	})}, nil
}

func byRoot(a, b *project.Project) int { return cmp.Compare(a.Root, b.Root) }

func (h *hook) endCall(ctx context.Context, predicted effects.Effects, open state.Call, begun bool) map[*project.Project]changes.Ended {
	calls := h.journalCalls(predicted)
	places := open.Places
	if !begun { // the session's record of it is missing, though a journal's may not be
		for p := range calls {
			places = append(places, p.Root)
		}
	}
	ending := changes.Ending{Failed: h.event.Name == events.PostToolUseFailure, Task: h.event.Background, Created: h.event.Created, Begun: begun}
	if h.event.Duration > 0 {
		ending.RanSince = time.Now().Add(-h.event.Duration - hookDelay)
	}
	if h.event.Original != nil {
		ending.Original = []byte(*h.event.Original)
	}
	ended := map[*project.Project]changes.Ended{}
	for _, root := range places {
		if _, err := os.Stat(root); err != nil { // the call removed its own worktree
			continue
		}
		p := h.project(root)
		if ending.Call = (changes.Call{ID: h.event.CallID, Agent: h.agent}); calls[p] != nil {
			ending.Call = *calls[p]
		}
		result, err := p.Journal(h.event.Session).End(ctx, ending)
		if err == nil {
			ended[p], err = result, h.enter(ctx, p, result.JournalID)
		}
		if err != nil {
			h.noteBlindSpot(ctx, err)
		}
	}
	return ended
}

// fixAndCheck formats the files that the call named, and returns the new findings in all that it changed.
// It marks the files and packages of which these are all the findings as settled.
func (h *hook) fixAndCheck(ctx context.Context, p *project.Project, files []changes.Change, settled map[string]bool) []feedback.Finding {
	checker, journal := p.Runner(), p.Journal(h.event.Session)
	change := runner.Change{Tree: p.Tree(), Via: project.Via(files)}
	for _, file := range files {
		if checker.Handles(file.Path) {
			change.Files = append(change.Files, file.Path)
		}
	}
	if len(change.Files) == 0 {
		return nil
	}
	defer p.PauseWarmUp(h.event.Session)()
	change.Baselines = func(ctx context.Context) ([]tree.Tree, error) {
		// What only a subagent has changed is for it, or the end of the turn, to answer for.
		work, err := journal.Work(ctx, changes.Scope{Agent: h.agent, Skip: func(by []string) bool { return !slices.Contains(by, h.agent.Sub) }})
		if err != nil {
			return nil, err
		}
		return work.Baselines(ctx)
	}
	outcome, err := checker.Edit(ctx, change, fixable(checker, h.withoutOthersFiles(ctx, p, files)), func(fixed modules.FixResult) (err error) {
		for _, file := range files {
			if content, changed := fixed[file.Path]; changed {
				err = errors.Join(err, journal.Rewrite(ctx, h.agent, file, content))
			}
		}
		return err
	})
	var trouble []string
	if err != nil {
		trouble = append(trouble, "an edit was not formatted: "+oneLine(err))
	}
	for _, problem := range outcome.Problems {
		if problem.Blocks && ctx.Err() == nil {
			trouble = append(trouble, "an edit was not checked: "+problem.Text+"; the gate will try again")
		}
	}
	if len(trouble) > 0 {
		_ = h.update(ctx, func(session *state.Session) { // a failure here is met again, and told, by the caller
			for _, text := range trouble {
				session.NoticeOnce(text)
			}
		})
	}
	for _, scope := range outcome.Settled() {
		settled[h.shown(p, scope)] = true
	}
	return h.shownFindings(p, outcome.Findings)
}

func fixable(checker *runner.Runner, files []changes.Change) []modules.Source {
	var moved [][]byte
	for _, file := range files {
		if file.Deleted {
			moved = append(moved, file.Base().Data)
		}
	}
	var sources []modules.Source
	for _, file := range files {
		// Formatting what the call has already committed would leave a change that the agent knows nothing of.
		if !file.Named || file.Committed || !checker.Handles(file.Path) {
			continue
		}
		now := file.Now()
		if !now.Absent && now.Mode.IsRegular() && !slices.ContainsFunc(moved, func(old []byte) bool { return bytes.Equal(old, now.Data) }) {
			sources = append(sources, modules.Source{Path: file.Path, Content: now.Data, Before: file.Base().Data})
		}
	}
	return sources
}

// unreported keeps the findings that the agent has not been told. One that was fixed and came back is told again.
func unreported(agent *state.Agent, findings []feedback.Finding, settled map[string]bool) (fresh []feedback.Finding) {
	told, equals := agent.Reported, map[string]int{}
	agent.Reported = map[string]string{}
	for fingerprint, file := range told {
		if !settled[file] && !settled[path.Dir(file)] {
			agent.Reported[fingerprint] = file
		}
	}
	for _, finding := range findings {
		// Equal findings in one file are told apart by their number.
		fingerprint := finding.Fingerprint()
		equals[fingerprint]++
		fingerprint += "#" + strconv.Itoa(equals[fingerprint])
		if _, found := told[fingerprint]; !found {
			fresh = append(fresh, finding)
		}
		agent.Reported[fingerprint] = finding.Path
	}
	return fresh
}

// afterBatch drops the calls that were refused after our hook had let them through, so that what a
// person changes next is not put down to them.
func (h *hook) afterBatch(ctx context.Context) (events.Decision, error) {
	if len(h.session().Agent(h.event.Agent).Calls) == 0 {
		return events.Decision{}, nil
	}
	return events.Decision{}, errors.Join(
		h.closeCalls(ctx, h.unreturned), h.forgetIntents(ctx),
		h.update(ctx, func(session *state.Session) { session.Agent(h.event.Agent).Calls = nil }))
}
