// Package changes keeps the change journal: which agent changed which file, by any route, and what
// the file held before. All sessions in a worktree share one journal.
package changes

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
)

// Journal is the change journal of one worktree, or of one folder outside any repository.
type Journal struct {
	Root string
	Repo *gitrepo.Repo // nil outside a repository, where only the files that a call names are seen
	// IsSecret marks the files whose content must not be copied.
	IsSecret func(rel string) bool

	dir string
}

// ForRepo opens a worktree's journal. It lives in the worktree's git dir, and so goes when the worktree does.
func ForRepo(repo *gitrepo.Repo, isSecret func(rel string) bool) *Journal {
	return &Journal{Root: repo.Root, Repo: repo, IsSecret: isSecret, dir: filepath.Join(repo.GitDir, "guardrails")}
}

// ForFolder opens the journal of a folder outside any repository, kept in dir.
func ForFolder(root, dir string, isSecret func(rel string) bool) *Journal {
	return &Journal{Root: root, IsSecret: isSecret, dir: dir}
}

// Agent is a session's main agent, or with Sub set one of its subagents.
type Agent struct {
	Session string `json:"session"`
	Sub     string `json:"sub,omitempty"`
}

// key names an account. A session's account holds its subagents' changes too.
func (a Agent) key() string {
	if a.Sub == "" {
		return a.Session
	}
	return a.Session + "/" + a.Sub
}

func (a Agent) main() Agent { return Agent{Session: a.Session} }

// stored is the journal's file.
type stored struct {
	safefile.Versioned
	// ID is new whenever the journal is, which is how a session learns that its record was lost.
	ID       string              `json:"id"`
	Seen     snapshot            `json:"seen"`
	Calls    []*Call             `json:"calls,omitempty"` // open ones, oldest first
	Accounts map[string]*account `json:"accounts,omitempty"`
}

const rebuiltPrefix = "rebuilt-"

// Rebuilt reports whether the journal with this ID took the place of a corrupt one.
func Rebuilt(id string) bool { return strings.HasPrefix(id, rebuiltPrefix) }

// account is what one agent has changed since its last passed gate.
type account struct {
	Files map[string]*entry `json:"files,omitempty"`
	// Sides are the commits of a merge or rebase that the agent resolved. What they have is old.
	Sides []string `json:"sides,omitempty"`
	// Disputed files changed while commands of several sessions ran.
	Disputed []string  `json:"disputed,omitempty"`
	Changed  time.Time `json:"changed"`
}

// entry is one file that an agent changed.
type entry struct {
	Now sighting `json:"now"`
	// Base is the file without this agent's changes, and Accepted the file without those that the user has not approved.
	Base     version `json:"base,omitempty"`
	Accepted version `json:"accepted,omitempty"`
	// Displaced gives the base of each content that a checkout or a person replaced, in case it comes back.
	Displaced map[version]version `json:"displaced,omitempty"`
	By        []string            `json:"by"` // subagents, and "" for the main agent
	// Direct is set once the agent has named the file. Command is the last one during which it changed.
	Direct  bool   `json:"direct,omitempty"`
	Command string `json:"command,omitempty"`
	// Made is set while the file is one that the agent created and nobody else has saved.
	Made bool `json:"made,omitempty"`
	// Pending is set until a turn ends with a verdict on this change.
	Pending bool `json:"pending,omitempty"`
}

// active reports whether the tree holds anything of the agent's in this file.
func (e *entry) active() bool { return e.Now.Version != e.Base }

// update is a journal under its lock.
type update struct {
	*Journal
	*stored
}

func (j *Journal) document() safefile.Document[stored, *stored] {
	return safefile.Document[stored, *stored]{Path: filepath.Join(j.dir, "journal.json"), Version: 1}
}

func (j *Journal) update(ctx context.Context, change func(*update) error) error {
	return j.document().Update(ctx, func(data *stored, rebuilt bool) error {
		if rebuilt {
			data.ID = rebuiltPrefix + rand.Text()
		} else if data.ID == "" {
			data.ID = rand.Text()
		}
		if data.Accounts == nil {
			data.Accounts = map[string]*account{}
		}
		if data.Seen.Dirty == nil {
			data.Seen.Dirty = map[string]sighting{}
		}
		return change(&update{Journal: j, stored: data})
	})
}

// account returns an agent's account, opening it if need be.
func (u *update) account(agent Agent) *account {
	if u.Accounts[agent.key()] == nil {
		u.Accounts[agent.key()] = &account{Changed: time.Now()}
	}
	opened := u.Accounts[agent.key()]
	if opened.Files == nil {
		opened.Files = map[string]*entry{}
	}
	return opened
}

// accountsOf returns the accounts in which an agent's changes are entered.
func (u *update) accountsOf(agent Agent) []*account {
	if agent.Sub == "" {
		return []*account{u.account(agent)}
	}
	return []*account{u.account(agent.main()), u.account(agent)}
}

// files returns an agent's entries, and nil if it has no account.
func (s *stored) files(agent Agent) map[string]*entry {
	if existing := s.Accounts[agent.key()]; existing != nil {
		return existing.Files
	}
	return nil
}
