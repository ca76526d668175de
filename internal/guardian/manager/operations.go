package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/mcp"
	"guardrails/internal/guardian/simulate"
	"guardrails/internal/update"
)

var operationsPage = page{
	Name: "operations", Title: "Operations", Group: "Manage", Lead: "Connect a client, prove that coordination works on this machine, and stay up to date.",
	needs: needsRepository, load: loadOperations,
	actions: map[string]action{
		"simulate": runSimulation, "source": setSource, "check": checkRelease, "enable": enableUpdates, "apply": applyUpdate,
		"disable": func(v *visit) (string, error) { return "Background updates are off.", v.m.Updater.Disable() },
	},
}

var updateJob = jobKey{name: "update"}

type operations struct {
	Config string

	Simulating          jobLog
	Simulation          *simulate.Result
	Samples, MaxSamples int

	Updating jobLog
	Update   update.Status
}

func loadOperations(v *visit) (any, error) {
	view := operations{
		Simulating: v.m.jobLog(v.job("simulate")), Updating: v.m.jobLog(updateJob),
		Samples: simulate.DefaultSamples, MaxSamples: simulate.MaxSamples,
	}
	var text strings.Builder
	var noResult, noStatus error
	config, err := mcp.ClientConfig(v.Repo.Root)
	err = cmp.Or(err, console.JSON(&text, config))
	view.Config = text.String()
	if !view.Simulating.Running {
		view.Simulation, noResult = simulate.Latest(v.Repo.Root)
	}
	view.Update, noStatus = v.m.Updater.Status()
	return view, cmp.Or(err, noResult, noStatus)
}

func runSimulation(v *visit) (string, error) {
	samples, err := strconv.Atoi(v.Field("samples"))
	if err != nil {
		return "", fmt.Errorf("the samples %.20q are not a whole number", v.Field("samples"))
	}
	return "", v.m.start(v.job("simulate"), func(ctx context.Context, j *job) {
		j.step(fmt.Sprint("guardian simulate --samples ", samples), func() error {
			result, err := simulate.Run(ctx, v.m.Host.Self, samples, func(s simulate.Sample, done, total int) {
				j.change(func(current *step) { current.Task, current.Done, current.Total = s.Scenario, int64(done), int64(total) })
				if s.Failure != "" {
					fmt.Fprintln(j, s)
				}
			})
			if err != nil {
				return err
			}
			return cmp.Or(result.Save(ctx, v.Repo.Root), result.Err())
		})
	})
}

func setSource(v *visit) (string, error) {
	source, key := new(strings.TrimSpace(v.Field("source"))), new(strings.TrimSpace(v.Field("key")))
	if *key == "" {
		key = nil // an empty field must not turn the signature's check off
	}
	if err := v.m.Updater.Configure(v.ctx, source, key); err != nil {
		return "", err
	}
	return checkRelease(v)
}

func checkRelease(v *visit) (string, error) {
	return "", v.updating("guardian update check --force", func(ctx context.Context, u *update.Updater) (update.Result, error) { return u.Check(ctx, true) })
}

func enableUpdates(v *visit) (string, error) {
	err := v.m.Updater.Enable(v.ctx, false)
	if legacy, is := errors.AsType[update.LegacyHooks](err); is {
		err = v.confirm(question{
			Title: "Enable updates all the same?", Quote: strings.Join(legacy, "\n"), Button: "Enable",
			Detail: "Git's hook there runs another copy of guardian, which updates would not reach. Running the set-up there mends that.",
		})
		if err == nil {
			err = v.m.Updater.Enable(v.ctx, true)
		}
	}
	return "Sessions now look for an update once a day, and the last to end applies it.", err
}

func applyUpdate(v *visit) (string, error) {
	err := v.confirm(question{
		Title: "Update now?", Button: "Update",
		Detail: "All the programs are replaced together, and put back if the new ones do not start. " +
			"It is deferred while a session is active. Start the manager again afterwards.",
	})
	if err != nil {
		return "", err
	}
	return "", v.updating("guardian update apply", func(ctx context.Context, u *update.Updater) (update.Result, error) { return u.Apply(ctx) })
}

func (v *visit) updating(command string, do func(context.Context, *update.Updater) (update.Result, error)) error {
	return v.m.start(updateJob, func(ctx context.Context, j *job) {
		j.step(command, func() error {
			u := *v.m.Updater
			u.Progress = func(step update.Step) { fmt.Fprintf(j, "%s…\n", step) }
			result, err := do(ctx, &u)
			if err == nil && result.ExitStatus() != nil {
				err = console.Refusal{Reason: result.String()}
			}
			return j.tell(result, err)
		})
	})
}
