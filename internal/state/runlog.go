package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/safefile"
)

// Kinds of Run.
const (
	GateRun    = "gate"
	SessionRun = "session"
	GuardStop  = "guard"
)

// Run is one line of runs.jsonl.
type Run struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Session string    `json:"session,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Root    string    `json:"root,omitempty"`

	Verdict      Verdict        `json:"verdict,omitempty"`
	Files        int            `json:"files,omitempty"`
	Milliseconds int64          `json:"ms,omitempty"`
	Findings     map[string]int `json:"findings,omitempty"` // by check and rule
	Coverage     coverage.Ratio `json:"coverage,omitzero"`  // of all packages measured so far

	// Action is what a guard or the gate did: deny, ask, warn, block, hand back or yield.
	Action string `json:"action,omitempty"`
	Guard  string `json:"guard,omitempty"`
	Call   string `json:"call,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Within reports whether the run took place in a folder or below it, as its agents' worktrees are.
func (r Run) Within(root string) bool { return strings.HasPrefix(r.Root+"/", root+"/") }

// maxRunLog is the size at which the older half of the log is dropped.
const maxRunLog = 8 << 20

func runLogPath(dir string) string { return filepath.Join(dir, "runs.jsonl") }

// Log appends a line to the run log.
func (s Store) Log(ctx context.Context, run Run) error {
	run.Version, run.Time = 1, time.Now()
	line, err := json.Marshal(run)
	if err != nil {
		return err
	}
	path := runLogPath(s.Dir)
	unlock, err := safefile.Lock(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Stat(path); err != nil {
		_ = s.announce() // the log may be all that this folder holds
	} else if info.Size() > maxRunLog {
		all, err := os.ReadFile(path)
		_, newer, _ := bytes.Cut(all[len(all)/2:], []byte("\n"))
		if err != nil {
			return err
		}
		return safefile.Write(path, slices.Concat(newer, line, []byte("\n")), safefile.PrivateFile)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, safefile.PrivateFile)
	if err != nil {
		return err
	}
	written, err := file.Write(append(line, '\n'))
	if info, statErr := file.Stat(); err != nil && statErr == nil { // half a line would spoil the next one too
		_ = file.Truncate(info.Size() - int64(written))
	}
	return errors.Join(err, file.Close())
}

// Runs reads the logs of every state folder, oldest line first. Torn lines are passed over.
func (s Store) Runs() []Run { return new(RunReader).Runs(s) }
