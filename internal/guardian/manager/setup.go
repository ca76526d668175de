package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/guardian/setup"
	"guardrails/internal/guardian/team"
)

var setupPage = page{
	Name: "setup", Title: "Set-up", Group: "Manage", Lead: "Bring the protocol to this repository. No file that exists is overwritten, so it is safe to run again.",
	needs: needsRepository, load: loadSetup, actions: map[string]action{"run": runSetup},
}

type setupView struct {
	Log  jobLog
	Mode layout.Mode // empty before the first set-up
}

func loadSetup(v *visit) (any, error) {
	view := setupView{Log: v.m.jobLog(v.job("setup"))}
	if v.Ledger, _ = ledger.Open(v.Repo); v.Ledger != nil { // again, as the job may have ended since the request came
		view.Mode, _, _ = v.Ledger.Layout.Mode(v.Ledger.Tree()) // the audit reports a mode that cannot be read
	}
	return view, nil
}

func runSetup(v *visit) (string, error) {
	mode, language, search := layout.Mode(v.Field("mode")), v.Field("lang"), index.Auto
	if v.Field("semantic") != "" {
		search = index.Semantic
	}
	choose := func(l layout.Layout) layout.Layout {
		l.Fallback, l.Language = cmp.Or(mode, l.Fallback), cmp.Or(language, l.Language)
		return l
	}
	return "", v.m.start(v.job("setup"), func(ctx context.Context, j *job) {
		if !j.step("guardian init", func() error {
			done, err := setup.Init(v.Repo, choose, j)
			for _, step := range done.Steps {
				fmt.Fprintln(j, step)
			}
			return err
		}) {
			return
		}
		j.step("guardian hook install", func() error {
			path, err := setup.InstallHook(ctx, v.Repo, precommit.DefaultMaxFiles, v.m.Host.Store)
			return j.tell("installed in "+v.Short(path), err)
		})
		j.step("guardian index rebuild", func() error {
			own := index.New(v.Repo, "") // a search would wait for the download in the shared one
			return errors.Join(j.tell(own.Rebuild(ctx, search, j.reporter())), own.Close())
		})
		if client, err := team.Open(v.Repo); err == nil {
			if _, err := client.Connection(); !errors.Is(err, team.ErrNotConnected) {
				j.checkIn(ctx, client)
			}
		}
	})
}

func (j *job) reporter() index.Reporter {
	return index.Reporter{
		Note: func(text string) { fmt.Fprintln(j, text) },
		Progress: func(task index.Job, done, total int64) {
			j.change(func(s *step) { s.Task, s.Done, s.Total = string(task), done, total })
		},
	}
}
