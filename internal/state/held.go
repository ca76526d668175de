package state

import (
	"context"
	"path/filepath"

	"guardrails/internal/safefile"
)

// Held is a config file's last approved text, which applies for as long as the file has the digest While.
type Held struct {
	Text  string `json:"text"`
	While string `json:"while"`
}

// holds are kept apart from the session, which grows, because even a read-only call needs them.
type holds struct {
	safefile.Versioned
	Files map[string]Held `json:"files"`
}

func (s Store) holds(id string) safefile.Document[holds, *holds] {
	return safefile.Document[holds, *holds]{Path: filepath.Join(s.SessionDir(id), "held.json"), Version: 1}
}

// Held maps the config files that a session's agents changed without approval to what applies in their place.
func (s Store) Held(id string) map[string]Held {
	stored, _ := s.holds(id).Read() // the gate renews a lost hold from the journal
	if stored.Files == nil {
		return map[string]Held{}
	}
	return stored.Files
}

// Hold adds to Held.
func (s Store) Hold(ctx context.Context, id, path string, held Held) error {
	return s.holds(id).Update(ctx, func(stored *holds, _ bool) error {
		stored.Files = s.Held(id)
		stored.Files[path] = held
		return nil
	})
}
