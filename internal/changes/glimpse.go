package changes

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"time"

	"guardrails/internal/tree"
)

// Glimpse is a look at the journal that takes no lock and asks git nothing.
type Glimpse struct {
	ID      string // empty if the journal is missing or unreadable
	journal *Journal
	data    *stored
}

// Glimpse reads the journal as it stands.
func (j *Journal) Glimpse() Glimpse {
	data, _ := j.document().Read() // an unreadable journal shows as an empty one, and the next update replaces it
	return Glimpse{data.ID, j, data}
}

// Busy reports whether the agent has anything that the end of a turn must look at.
func (g Glimpse) Busy(agent Agent) bool {
	if slices.ContainsFunc(g.data.Calls, func(call *Call) bool { return call.Agent.Session == agent.Session }) {
		return true
	}
	account := g.data.Accounts[agent.key()]
	return account != nil && (len(account.Disputed) > 0 || account.pending())
}

func (a *account) pending() bool {
	for _, e := range a.Files {
		if e.Pending {
			return true
		}
	}
	return false
}

// Work is an agent's changes as last recorded, which others may have edited since.
func (g Glimpse) Work(agent Agent) Work {
	work := Work{JournalID: g.ID, journal: g.journal, account: g.data.Accounts[agent.key()]}
	if work.account != nil {
		work.list(work.account.Files)
	}
	return work
}

// PendingSince reports whether any session has changed something after a moment, and no turn has ended on it.
func (g Glimpse) PendingSince(moment time.Time) bool {
	for key, account := range g.data.Accounts {
		if !strings.Contains(key, "/") && account.Changed.After(moment) && account.pending() {
			return true
		}
	}
	return false
}

// Original returns a file as it was before the session's changes that have not passed a gate yet.
// A file that the session made is absent, however long ago that was.
func (g Glimpse) Original(session, rel string) (file tree.File, known bool) {
	e := g.data.files(Agent{Session: session})[rel]
	if e == nil || !e.Made && (!e.active() || !e.Base.saved()) {
		return tree.File{}, false
	}
	// Once someone else has saved the file, it holds more than the agent's work.
	if info, err := os.Lstat(g.journal.abs(rel)); err == nil && signature(info) != e.Now.Stat {
		if onDisk, _ := os.ReadFile(g.journal.abs(rel)); !bytes.Equal(onDisk, g.journal.load(e.Now.Version).Data) {
			return tree.File{}, false
		}
	}
	if e.Made {
		return tree.File{Absent: true}, true
	}
	return g.journal.load(e.Base), true
}
