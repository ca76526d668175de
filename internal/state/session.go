package state

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/safefile"
)

// Session is what the hooks remember of one client session. Its baseline is in each worktree's change journal.
type Session struct {
	safefile.Versioned
	Started time.Time `json:"started"`
	// Rebuilt is set if an earlier record of the session was unreadable.
	Rebuilt bool              `json:"rebuilt,omitempty"`
	Places  map[string]*Place `json:"places,omitempty"` // by root
	Agents  map[string]*Agent `json:"agents,omitempty"` // by subagent id; see Session.Agent
	Paused  bool              `json:"paused,omitempty"`
	// IdleSince is when the last turn ended, and zero while anything of the session's runs.
	IdleSince time.Time `json:"idle_since,omitzero"`
	// Yielding is the agent whose command last ran guardrails yield, which a shell cannot know.
	Yielding string `json:"yielding,omitempty"`
	// Quiet holds the fingerprints of findings that were handed back to the user.
	Quiet []string `json:"quiet,omitempty"`
	// Said holds the keys of what is said, or blocks, only once.
	Said []string `json:"said,omitempty"`
	// Notices wait for the next answer that the user sees. Gaps are reasons why this turn cannot pass.
	Notices []string `json:"notices,omitempty"`
	Gaps    []string `json:"gaps,omitempty"`
	// Approved maps a file to the digest of the content that the user approved.
	Approved map[string]string `json:"approved,omitempty"`
}

// Place is a worktree in which the session works, or a folder outside any.
type Place struct {
	Loose      bool   `json:"loose,omitempty"`
	BaseCommit string `json:"base_commit,omitempty"`
	JournalID  string `json:"journal,omitempty"`
}

// Agent is the main agent or a subagent.
type Agent struct {
	Touched []string `json:"touched,omitempty"` // absolute and sorted
	Blocks  int      `json:"blocks,omitempty"`  // consecutive
	// Reported maps the fingerprint of each finding told after an edit to its file.
	Reported map[string]string `json:"reported,omitempty"`
	Yield    string            `json:"yield,omitempty"`
	// Stalled holds why the last stop was not verified, if it was blocked for a hung tool alone.
	Stalled []string `json:"stalled,omitempty"`
	// Working is set between a subagent's start and its stop.
	Working bool            `json:"working,omitempty"`
	Calls   map[string]Call `json:"calls,omitempty"` // open ones, by id
}

// Call is a tool call that may write and has not returned.
type Call struct {
	Places []string `json:"places,omitempty"` // whose journals have it open
	// Asked lists the files at stake, if the user was asked about the call.
	Asked []string `json:"asked,omitempty"`
}

// Digest identifies a file's content in Held and Approved.
func Digest(content []byte) string { return digest(string(content)) }

// Agent returns the record of a subagent, or for "" that of the main agent.
func (s *Session) Agent(sub string) *Agent {
	if sub == "" {
		sub = "main"
	}
	if s.Agents == nil {
		s.Agents = map[string]*Agent{}
	}
	if s.Agents[sub] == nil {
		s.Agents[sub] = &Agent{}
	}
	return s.Agents[sub]
}

// FirstTime reports whether key has not been said in this session yet, and marks it as said.
func (s *Session) FirstTime(key string) bool {
	if key = digest(key); slices.Contains(s.Said, key) {
		return false
	}
	s.Said = append(s.Said, key)
	return true
}

// NoticeOnce queues a word to the user, unless the session has had it.
func (s *Session) NoticeOnce(text string) {
	if s.FirstTime("notice " + text) {
		s.Notices = append(s.Notices, text)
	}
}

// AddGap gives a reason why this turn cannot pass.
func (s *Session) AddGap(text string) {
	if !slices.Contains(s.Gaps, text) {
		s.Gaps = append(s.Gaps, text)
	}
}

// Touch adds a file to the agent's list.
func (a *Agent) Touch(path string) {
	if at, found := slices.BinarySearch(a.Touched, path); !found {
		a.Touched = slices.Insert(a.Touched, at, path)
	}
}

// SessionDir is a session's folder. An id that is no plain name is hashed, so that it cannot leave the store.
func (s Store) SessionDir(id string) string {
	if id == "" || len(id) > 100 || strings.ContainsFunc(id, func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}) {
		id = digest(id)
	}
	return filepath.Join(s.Dir, "sessions", id)
}

// LooseJournalDir holds a session's journal of a folder outside any repository.
func (s Store) LooseJournalDir(id, folder string) string {
	return filepath.Join(s.SessionDir(id), "folders", digest(folder))
}

func (s Store) session(id string) safefile.Document[Session, *Session] {
	return safefile.Document[Session, *Session]{Path: filepath.Join(s.SessionDir(id), "state.json"), Version: 1}
}

// Session reads a session without a lock. One that is missing or unreadable is empty.
func (s Store) Session(id string) *Session {
	session, _ := s.session(id).Read()
	return session
}

// UpdateSession changes a session under its lock.
func (s Store) UpdateSession(ctx context.Context, id string, change func(*Session)) error {
	document := s.session(id)
	return document.Update(ctx, func(session *Session, rebuilt bool) error {
		if session.Started.IsZero() {
			session.Started, session.Rebuilt = time.Now(), rebuilt
			if err := s.announce(); err != nil {
				session.NoticeOnce("commands such as yield and status will not find this session: " + err.Error())
			}
		}
		if rebuilt {
			session.NoticeOnce("this session's state was corrupt and has been rebuilt; the old file is " + document.Path + ".corrupt")
		}
		if session.Places == nil {
			session.Places = map[string]*Place{}
		}
		change(session)
		return nil
	})
}

// SaveReport keeps the full text of a report, as the session's last of its kind, and returns its path.
func (s Store) SaveReport(id, kind, text string) (string, error) {
	path := filepath.Join(s.SessionDir(id), "last-"+kind+"-report.txt")
	return path, safefile.Write(path, []byte(text+"\n"), safefile.PrivateFile)
}
