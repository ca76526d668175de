// Package guards judges the effects of a call before it runs. Each guard is one file and one line in All.
package guards

import (
	"context"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/secrets"
)

// Action is what a verdict asks of the client, in rising strictness.
type Action int

// Warn lets the call through with a word to the user; it is what mode: warn makes of Ask and Deny.
const (
	Pass Action = iota
	Warn
	Ask
	Deny
)

func (a Action) String() string {
	return [...]string{"pass", "warn", "ask", "deny"}[a]
}

// Family groups guards. A repository's config loosens all but Goalposts only once the user trusts it.
type Family string

// The families, in the order of the docs.
const (
	Damage     Family = "damage"
	Secrets    Family = "secrets"
	Goalposts  Family = "goalposts"
	Collisions Family = "collisions"
)

// Guard is one policy over effects.
type Guard struct {
	ID       string // the key under guards: in the config
	Family   Family
	Doc      string
	Examples []Example
	// Judge returns the guard's objections, and none for a call that passes.
	Judge func(ctx context.Context, in *Input) []Verdict
}

// needsTrust reports whether a repository's config loosens the guard only once the user trusts it.
// That includes the guard of guardrails trust itself, or the config could arrange its own approval.
func (g Guard) needsTrust() bool {
	return g.Family != Goalposts || g.ID == userCommandsID
}

// Example is a documented call that the tests run in the fixture repository.
type Example struct {
	Command string
	Want    Action
	Why     string
}

// Verdict is one objection.
type Verdict struct {
	Action Action
	Guard  string
	// Reason starts with the location and says what would be lost. It never holds a secret's value.
	Reason string
	// Hint names the safe alternative.
	Hint string
	// Path is the absolute path of the file at stake, if there is one. The user's approval covers it.
	Path string
}

// Input is a call and its surroundings. Guards ask git only once they have something to lose.
type Input struct {
	Effects effects.Effects
	Dir     string
	Repo    *gitrepo.Repo // nil outside a repository
	Home    string
	Getenv  func(name string) string
	Config  config.Config
	// Own lists our global config, our state folders and the installed plugin, as absolute paths.
	Own func() []string
	// Original returns a file's content from before this session changed it. known is false for a file
	// that the session has not changed, and existed is false for one that it made.
	Original func(path string) (content []byte, existed, known bool)
	// Visitor is the agent that makes the call, and leads to the claims. Without one, no Collisions guard objects.
	Visitor *ledger.Visitor

	seen *surroundings // what the damage and secret guards have looked up

	predicted []*projectChanges // the call as changed files, once a Goalposts guard has asked
}

// All lists every guard.
func All() []Guard {
	return slices.Concat(damageGuards(), secretGuards(), goalpostGuards(), collisionGuards())
}

// Catalog tells the config which guards exist.
func Catalog() map[string]config.GuardInfo {
	catalog := map[string]config.GuardInfo{}
	for _, guard := range All() {
		catalog[guard.ID] = config.GuardInfo{Doc: guard.Doc, NeedsTrust: guard.needsTrust()}
	}
	return catalog
}

// Judge runs every guard that is on, and returns the objections with the strictest first.
func Judge(ctx context.Context, in *Input) []Verdict {
	var verdicts []Verdict
	for _, guard := range All() {
		setting := in.Config.Guards[guard.ID]
		if setting == config.Off {
			continue
		}
		for _, verdict := range guard.Judge(ctx, in) {
			verdict.Guard, verdict.Reason = guard.ID, secrets.Mask(verdict.Reason)
			switch {
			case in.Config.GuardsOnlyWarn(guard.needsTrust()):
				verdict.Action = Warn
			case setting == config.Deny:
				verdict.Action = Deny
			case setting == config.Ask:
				verdict.Action = Ask
			}
			verdicts = append(verdicts, verdict)
		}
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int { return int(b.Action - a.Action) })
	return verdicts
}
