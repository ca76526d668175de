// Command bench times whole hook processes against their targets. Cases take turns, so a change in the
// machine's load reaches all alike: compare ratios within one run, never times across runs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
)

var errMissed = errors.New("a target was missed")

func main() {
	runs := flag.Int("runs", 150, "runs of each quick case; slow cases get a tenth")
	files := flag.Int("files", 50_000, "files in the large repository")
	flag.Parse()
	if err := run(max(*runs, 1), *files); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(runs, files int) error {
	dir, err := os.MkdirTemp("", "guardrails-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	rig, err := newRig(dir)
	if err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	var verdict error
	for _, size := range []int{100, files} {
		if err := rig.newRepo(size); err != nil {
			return err
		}
		s := rig.newSuite()
		// The start-up cases run apart from those that read the tree, which would leave them a cold cache.
		for _, round := range []struct {
			cases []*benchCase
			runs  int
		}{{s.startUp(), runs}, {s.peer(), runs/3 + 1}, {s.withGit(), runs/3 + 1}, {s.withGo(), runs/10 + 1}} {
			if err := rig.measure(round.cases, round.runs); err != nil {
				return err
			}
		}
		fmt.Printf("\n%d files\n\n", size)
		if !s.print(os.Stdout) {
			verdict = errMissed
		}
	}
	return verdict
}
