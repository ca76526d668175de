package api

import (
	"cmp"
	"time"
)

// Report holds metrics, and no text of any page.
type Report struct {
	// ID is chosen by the client. An account's second report with the same one is not stored.
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Actor  string    `json:"actor,omitempty"`
	Branch string    `json:"branch,omitempty"`
	Head   string    `json:"head,omitempty"`
	Mode   string    `json:"mode,omitempty"`
	// Paths are those of guardian.json.
	Paths map[string]string `json:"paths,omitempty"`

	Audit           Audit          `json:"audit"`
	Pages           map[string]int `json:"pages,omitempty"` // by kind
	ActiveClaims    int            `json:"active_claims"`
	PendingHandoffs int            `json:"pending_handoffs"`

	// Gates and StoppedCalls count from the clone's report before this one.
	Gates        Gates    `json:"gates"`
	StoppedCalls int      `json:"stopped_calls"`
	Coverage     Coverage `json:"coverage"`
}

// Audit is the outcome of guardian audit.
type Audit struct {
	Score    int            `json:"score"`
	Errors   int            `json:"errors"`
	Warnings int            `json:"warnings"`
	Rules    map[string]int `json:"rules,omitempty"`
}

// Gates counts the gate's runs by verdict.
type Gates struct {
	Passed      int `json:"passed"`
	Failed      int `json:"failed"`
	NotVerified int `json:"not_verified"`
}

// Total counts them all.
func (g Gates) Total() int { return g.Passed + g.Failed + g.NotVerified }

// Plus adds two counts.
func (g Gates) Plus(more Gates) Gates {
	return Gates{g.Passed + more.Passed, g.Failed + more.Failed, g.NotVerified + more.NotVerified}
}

// Coverage counts statements. Total is 0 where none were measured.
type Coverage struct {
	Covered int `json:"covered"`
	Total   int `json:"total"`
}

func (r Report) Check() error {
	if r.Time.Unix() <= 0 {
		return invalid("time", "is missing, or before 1970")
	}
	if len(r.Paths) > maxEntries {
		return invalid("paths", "has more than %d entries", maxEntries)
	}
	for name, path := range r.Paths {
		if err := cmp.Or(line("paths", name, 1), line("paths", path, 1)); err != nil {
			return err
		}
	}
	return cmp.Or(
		line("id", r.ID, 1), line("actor", r.Actor, 0), line("branch", r.Branch, 0), line("head", r.Head, 0), line("mode", r.Mode, 0),
		between("audit.score", r.Audit.Score, 0, 100), count("audit.errors", r.Audit.Errors), count("audit.warnings", r.Audit.Warnings),
		counts("audit.rules", r.Audit.Rules), counts("pages", r.Pages),
		count("active_claims", r.ActiveClaims), count("pending_handoffs", r.PendingHandoffs), count("stopped_calls", r.StoppedCalls),
		count("gates.passed", r.Gates.Passed), count("gates.failed", r.Gates.Failed), count("gates.not_verified", r.Gates.NotVerified),
		count("coverage.total", r.Coverage.Total), between("coverage.covered", r.Coverage.Covered, 0, r.Coverage.Total),
	)
}

// Receipt says that a report is stored.
type Receipt struct {
	ID        string `json:"id"`
	Duplicate bool   `json:"duplicate"`
}

// Point sums up one report or, where there are many, a day's: their gates, and the last score and coverage.
type Point struct {
	Time     time.Time `json:"time"`
	Reports  int       `json:"reports"`
	Score    int       `json:"score"`
	Gates    Gates     `json:"gates"`
	Coverage Coverage  `json:"coverage"`
}
