// Package simulate tries coordination on this machine: the real program, stores and locks, in a disposable home and repository.
package simulate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
)

// How many times each scenario is played.
const (
	DefaultSamples = 20
	MaxSamples     = 1000
)

// Sample is one playing of a scenario.
type Sample struct {
	Scenario string        `json:"scenario"`
	Took     time.Duration `json:"took"`
	// Failure may hold ids and paths, so it is shown and never stored.
	Failure string `json:"failure,omitempty"`
}

func (s Sample) String() string { return s.Scenario + ": " + cmp.Or(s.Failure, "passed") }

// Run has another process of the guardian program call Play, and sums up what it reports.
func Run(ctx context.Context, program string, samples int, progress func(s Sample, done, total int)) (result *Result, err error) {
	if samples < 1 || samples > MaxSamples {
		return nil, fmt.Errorf("cannot take %d samples\nhint: choose from 1 to %d", samples, MaxSamples)
	}
	home, err := os.MkdirTemp("", "guardian-simulation-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	home = safefile.Resolve(home)

	child := exec.CommandContext(ctx, program, "simulate", "--samples", fmt.Sprint(samples), "--inside", home)
	child.Dir, child.Env = home, environment(home)
	// Given the time, it ends the processes that it started, which would otherwise write while their folder is removed.
	child.Cancel, child.WaitDelay = func() error { return child.Process.Signal(os.Interrupt) }, 5*time.Second
	var stderr bytes.Buffer
	child.Stderr = &stderr
	stdout, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the simulation: %w", err)
	}
	var taken []Sample
	total := samples * len(scenarios())
	for reports := json.NewDecoder(stdout); ; {
		var sample Sample
		if reports.Decode(&sample) != nil {
			break
		}
		taken = append(taken, sample)
		progress(sample, len(taken), total)
	}
	_, _ = io.Copy(io.Discard, stdout) // or it could wait for ever to write
	if err := child.Wait(); err != nil || len(taken) != total {
		why := cmp.Or(ctx.Err(), err, io.ErrUnexpectedEOF)
		return nil, fmt.Errorf("the simulation ended after %d of %d samples: %w", len(taken), total, errors.Join(why, said(&stderr)))
	}
	return sum(taken), nil
}

func said(stderr *bytes.Buffer) error {
	if stderr.Len() == 0 {
		return nil
	}
	return errors.New(strings.TrimSpace(stderr.String()))
}

// environment has nothing of the user's: no session, no name, no key and no settings.
func environment(home string) []string {
	env := append(toolmgr.Environment(os.Environ(), []string{"GOCOVERDIR"}), "GIT_CONFIG_NOSYSTEM=1", "GUARDIAN_HOME="+filepath.Join(home, ".guardian"))
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		env = append(env, name+"="+home)
	}
	return env
}

// Play takes the samples, each in a new repository under home.
func Play(ctx context.Context, program, home string, samples int, report func(Sample) error) error {
	for _, scenario := range scenarios() {
		for range samples {
			sample, err := scenario.sample(ctx, program, home)
			if err = cmp.Or(ctx.Err(), err); err == nil {
				err = report(sample)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
