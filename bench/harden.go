package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"guardrails/e2e/testbed"
	"guardrails/internal/harden"
)

// mutants compares guardrails harden with one go test for each mutant, in speed and in verdicts.
func mutants(r *rig) (targets []target, err error) {
	r.env = append(r.env, "GOFLAGS=-skip=TestFailGenFishCompletionFile") // this test of cobra's fails for root
	for _, c := range []struct {
		module, file string
		ratio        float64
	}{
		{"github.com/Masterminds/semver/v3@v3.5.0", ".", 20},
		{"github.com/spf13/cobra@v1.10.2", "command.go", 5},
	} {
		if err := r.useModule(c.module); err != nil {
			return nil, err
		}
		started := time.Now()
		out, err := testbed.Output(r.repo, r.env, r.binary, "harden", "--all", "--no-fuzz", "--json", "--min-score=0", "--budget=10m", c.file)
		took := time.Since(started)
		var result harden.Result
		if err = errors.Join(err, json.Unmarshal([]byte(out), &result)); err != nil {
			return nil, err
		}
		// Neither side has to run a mutant that no test covers.
		tried := slices.DeleteFunc(result.Mutants, func(m harden.Mutant) bool { return m.Status == harden.NotCovered })
		sample := make([]harden.Mutant, min(r.runs/3+1, len(tried)))
		for i := range sample {
			sample[i] = tried[i*len(tried)/len(sample)]
		}
		started = time.Now()
		differing, err := r.oneByOne(sample)
		if err != nil {
			return nil, err
		}
		ours, theirs := float64(len(tried))/took.Seconds(), float64(len(sample))/time.Since(started).Seconds()
		fmt.Printf("%s: harden %.1f mutants a second on %d, one go test each %.2f on %d\n", c.module, ours, len(tried), theirs, len(sample))
		targets = append(targets,
			target{c.module + ": × one go test for each mutant", c.ratio, ours / theirs, true},
			target{c.module + ": verdicts that differ", 0, float64(differing), false})
	}
	return targets, nil
}

// useModule checks a published module out, and warms the build cache for its tests.
func (r *rig) useModule(module string) error {
	out, err := testbed.Output(r.home, r.env, "go", "mod", "download", "-json", module)
	var downloaded struct{ Dir string }
	if err = errors.Join(err, json.Unmarshal([]byte(out), &downloaded)); err != nil {
		return err
	}
	if r.repo, err = r.checkOut(downloaded.Dir); err == nil {
		_, err = testbed.Output(r.repo, r.env, "go", "test", "-vet=off", ".")
	}
	return err
}

// oneByOne compiles and tests each mutant on its own, on all cores.
func (r *rig) oneByOne(sample []harden.Mutant) (differing int, err error) {
	statuses, failures := make([]harden.Status, len(sample)), make([]error, len(sample))
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, m := range sample {
		slots <- struct{}{}
		running.Go(func() {
			statuses[i], failures[i] = r.testAlone(m)
			<-slots
		})
	}
	running.Wait()
	for i, m := range sample {
		if (statuses[i] == harden.Survived) != (m.Status == harden.Survived) {
			differing++
			fmt.Printf("%s:%d: %s → %s: %s, but %s on its own\n", m.File, m.Line, m.Original, m.Mutated, m.Status, statuses[i])
		}
	}
	return differing, errors.Join(failures...)
}

func (r *rig) testAlone(m harden.Mutant) (harden.Status, error) {
	file := filepath.Join(r.repo, m.File)
	source, readErr := os.ReadFile(file)
	dir, err := os.MkdirTemp(r.home, "mutant")
	if err = errors.Join(readErr, err); err != nil {
		return "", err
	}
	standIn, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	replace, _ := json.Marshal(fields{"Replace": fields{file: standIn}}) // strings always encode
	if err := errors.Join(os.WriteFile(standIn, []byte(m.Edit.Apply(string(source), 0)), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		return "", err
	}
	out, err := testbed.Output(r.repo, append(slices.Clip(r.env), "TMPDIR="+dir), "go", "test", "-vet=off", "-failfast", "-timeout=5s", "-overlay="+overlay, ".")
	switch {
	case err == nil:
		return harden.Survived, nil
	case strings.Contains(out, "[build failed]"):
		return "", err
	}
	return harden.Killed, nil
}
