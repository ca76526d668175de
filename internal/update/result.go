package update

import (
	"context"
	"fmt"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/secrets"
)

// Outcome is how a check or an update ended.
type Outcome string

// The outcomes. docs/update.md says what each asks of the user.
const (
	UpToDate         Outcome = "up_to_date"
	Available        Outcome = "available"
	Updated          Outcome = "updated"
	Deferred         Outcome = "deferred"
	Offline          Outcome = "offline"
	CheckFailed      Outcome = "check_failed"
	JournalFailed    Outcome = "journal_failed"
	RolledBack       Outcome = "rolled_back"
	RollbackRequired Outcome = "rollback_required"
	RollbackFailed   Outcome = "rollback_failed"
	Running          Outcome = "running"
	Interrupted      Outcome = "interrupted"
)

func (o Outcome) needsRepair() bool { return o == RollbackRequired || o == RollbackFailed }

// Result is an outcome, with the version that was installed before and the one at stake.
type Result struct {
	Time    time.Time `json:"time"`
	Outcome Outcome   `json:"outcome"`
	From    string    `json:"from"`
	To      string    `json:"to,omitempty"`
	Detail  string    `json:"detail"`
}

func (r Result) String() string { return string(r.Outcome) + ": " + r.Detail }

// ExitStatus is nil when all is well, 2 when the plugin may be broken, and 1 when it merely stays as it was.
func (r Result) ExitStatus() error {
	switch {
	case r.Outcome == UpToDate || r.Outcome == Available || r.Outcome == Updated:
		return nil
	case r.Outcome.needsRepair():
		return console.Status(2)
	}
	return console.ErrFindings
}

// with returns the result for the same versions.
func (r Result) with(outcome Outcome, format string, args ...any) Result {
	return Result{time.Now(), outcome, r.From, r.To, secrets.Mask(fmt.Sprintf(format, args...))}
}

// keep makes a result the last one.
func (u *Updater) keep(ctx context.Context, result Result) (Result, error) {
	return result, u.change(ctx, func(r *record) { r.Last = &result })
}
