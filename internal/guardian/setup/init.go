// Package setup brings the protocol to a repository, and says what a clone's set-up lacks.
package setup

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/guardian/scaffold"
	"guardrails/internal/tree"
)

// Outcome is what Init did.
type Outcome struct {
	Steps []scaffold.Step
	Mode  layout.Mode
}

// Init creates the protocol's files. choose applies the user's wishes to the layout in force,
// and notes hears of those that cannot be granted, since no file that exists is changed.
func Init(repo *gitrepo.Repo, choose func(layout.Layout) layout.Layout, notes io.Writer) (Outcome, error) {
	t := tree.Tree{Root: repo.Root}
	current, err := layout.Load(t)
	fresh := errors.Is(err, layout.ErrNone)
	if err != nil && !fresh {
		return Outcome{}, err
	}
	if !fresh {
		current.Fallback, _, _ = current.Mode(t) // the audit reports a mode that cannot be read
	}
	wanted := choose(current)
	if err := wanted.Clean(); err != nil {
		return Outcome{}, err
	}
	if declared, line, _ := wanted.Mode(t); line > 0 && declared != wanted.Fallback {
		if wanted.Fallback = declared; choose(layout.Layout{}).Fallback != "" {
			fmt.Fprintf(notes, "%s:%d: the mode stays %s\nhint: to switch, edit that line and %s\n", wanted.Router, line, declared, wanted.Rules())
		}
	}
	if !fresh && wanted != current {
		fmt.Fprintf(notes, "%s exists, so its layout applies and the flags do not\nhint: edit it, then run guardian init again\n", layout.FileName)
		wanted = current
	}
	if fresh {
		if err := refuseStrangers(t, wanted); err != nil {
			return Outcome{}, err
		}
	}
	steps, err := scaffold.Init(t.Root, wanted)
	if err != nil {
		return Outcome{}, err
	}
	_ = precommit.Remember(repo) // for a hook that all repositories share, which otherwise looks on PATH
	return Outcome{steps, wanted.Fallback}, nil
}

// refuseStrangers keeps init out of a folder that already means something else. Its pages would be unreadable claims, which stop every edit.
func refuseStrangers(t tree.Tree, l layout.Layout) error {
	_, faults := (&ledger.Ledger{Layout: l}).FiledClaims(t)
	for _, fault := range faults {
		if strings.HasSuffix(fault.Problem, "no actor") {
			return fmt.Errorf("%s, so it is no claim\nhint: choose another folder with --claims DIR", fault)
		}
	}
	return nil
}
