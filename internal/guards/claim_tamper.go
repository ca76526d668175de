package guards

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
)

func claimTamperGuard() Guard {
	return Guard{
		ID: "claim-tamper", Family: Collisions,
		Doc: "Asks before an agent releases, takes over, edits or deletes a claim that is not its own, acts under another actor's name, " +
			"writes a claim or handoff by hand, or changes `guardian.json`.",
		Examples: []Example{
			{"guardian release c-app --force", Ask, "the claim is another actor's"},
			{"rm claims/c-app.md", Ask, "so is its file"},
			{"guardian claim --actor other docs/", Ask, "that name holds a claim"},
			{"guardian claim docs/", Pass, "a claim of its own"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			var verdicts []Verdict
			for _, t := range in.touches() {
				verdicts = append(verdicts, judgeRecords(ctx, in, t)...)
			}
			for _, run := range GuardianRuns(in.Effects, in.env(ledger.ActorVariable)) {
				if visit := in.Visitor.At(ctx, run.Repo); visit != nil {
					if problem := run.problem(ctx, visit); problem != "" {
						verdicts = append(verdicts, Verdict{Action: Ask, Reason: problem, Hint: "ask for a handoff, or wait for the claim to end"})
					}
				}
			}
			return verdicts
		},
	}
}

func judgeRecords(ctx context.Context, in *Input, t touch) (verdicts []Verdict) {
	visit := in.Visitor.At(ctx, t.repo)
	if visit == nil {
		return nil
	}
	files := []string{t.rel}
	if t.tree && t.deletes {
		files = []string{layout.FileName}
		for _, c := range visit.State.Active() {
			files = append(files, c.File)
		}
		files = slices.DeleteFunc(files, func(rel string) bool { return !layout.Below(rel, t.rel) || !onDisk(t.repo.Abs(rel)) })
	}
	for _, rel := range files {
		if problem := recordProblem(visit, rel, t.deletes); problem != "" {
			verdicts = append(verdicts, Verdict{
				Action: Ask, Path: t.repo.Abs(rel), Reason: rel + ": " + problem,
				Hint: "claims and handoffs change through guardian claim, release and handoff",
			})
		}
	}
	return verdicts
}

func recordProblem(visit *ledger.Visit, rel string, deletes bool) string {
	switch {
	case rel == layout.FileName:
		return "changes where and whether claims apply"
	case ledger.IsRecord(rel, visit.Layout.Claims):
		c := visit.State.Claim(ledger.IDOf(rel))
		unreadable := slices.ContainsFunc(visit.State.Faults(), func(fault ledger.Fault) bool { return fault.File == rel })
		switch inForce := c != nil && c.Status(visit.State.Now) == ledger.Active; {
		case c != nil && visit.Me.Controls(c), deletes && !inForce && !unreadable:
		case inForce:
			return "is the file of " + c.Scope.String() + ", " + c.Describe(visit.State.Now)
		default:
			return "changes a claim by hand"
		}
	case ledger.IsRecord(rel, visit.Layout.Handoffs):
		data, _ := os.ReadFile(visit.Repo.Abs(rel)) // a new file is nobody's
		if h, fault := ledger.ParseHandoff(ledger.File{Tree: visit.Repo.Root, Path: rel, Data: data}); fault != nil ||
			!visit.Me.GoesBy(h.From) && (h.Status == ledger.Pending || !deletes) {
			return "changes a handoff that the agent did not create"
		}
	}
	return ""
}

// GuardianRun is a guardian command that acts as someone.
type GuardianRun struct {
	Repo *gitrepo.Repo
	Name string // as the command will be given it
	Args []string
	argv argv.Args
}

// GuardianRuns finds those commands in a call. inherited is the name in the session's environment.
func GuardianRuns(predicted effects.Effects, inherited string) (runs []GuardianRun) {
	for _, run := range predicted.Runs {
		if run.Program != "guardian" || run.Remote != "" {
			continue
		}
		args := run.Parse(argv.Spec{Valued: "--root --actor --task --minutes --to --work-item --summary --files --key"})
		stops := args.Operand(0) == "sessions" && args.Operand(1) == "stop"
		if !stops && !argv.Listed("claim release handoff messages", args.Operand(0)) || args.Has("-h", "--help") {
			continue
		}
		name, set := run.Env[ledger.ActorVariable]
		if args.Has("--actor") {
			name = args.Value("--actor")
		} else if !set {
			name = inherited
		}
		runs = append(runs, GuardianRun{gitrepo.Find(operandPath(run, args.Value("--root"))), strings.TrimSpace(name), run.Args, args})
	}
	return runs
}

// problem says what the user would be approving.
func (run GuardianRun) problem(ctx context.Context, visit *ledger.Visit) string {
	state, verb, id := visit.State, run.argv.Operand(1), run.argv.Operand(2)
	switch run.argv.Operand(0) {
	case "release":
		verb, id = "release", verb
	case "messages": // a session writes as itself, whatever name it types
		return ""
	case "sessions":
		if ledger.SameName(visit.Me.Session, id) {
			return ""
		}
		return fmt.Sprintf("%q: is another session, and this revokes it and frees its claims", id)
	}
	if argv.Listed("list show prune", verb) && !run.argv.Has("--task", "--minutes") {
		return ""
	}
	if verb == "release" || verb == "renew" {
		for _, c := range state.Claims {
			if status := c.Status(state.Now); ledger.SameName(c.ID, id) && status != ledger.Released && !visit.Me.Controls(c) && (status == ledger.Active || verb == "renew") {
				return fmt.Sprintf("%s: %s, and this %s it", c.Scope, c.Describe(state.Now), map[string]string{"release": "releases", "renew": "takes over"}[verb])
			}
		}
	}
	if c := state.Borrowed(visit.Me, run.Name); c != nil {
		return fmt.Sprintf("%s: %s, and this lets the agent act under that name", c.Scope, c.Describe(state.Now))
	}
	if verb == "accept" || verb == "cancel" {
		if h, err := visit.Read(ctx).FindHandoff(id); err == nil && ledger.SameName(h.To, run.Name) && state.Taken(visit.Me, h.To) {
			return fmt.Sprintf("%s: is addressed to %q, which is another session's name", h.ID, h.To)
		}
	}
	return ""
}
