// Command bench times whole processes against their targets. Cases take turns, so a change in the
// machine's load reaches all alike: compare ratios within one run, never times across runs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// benchmark prints its measurements, and returns how they stand against their targets.
type benchmark struct {
	name string
	run  func(*rig) ([]target, error)
}

func benchmarks() []benchmark {
	return []benchmark{
		{"hooks", hooks},
		{"harden", mutants},
		{"protocol", protocol},
		{"inbox", inbox},
		{"search", search},
		{"server", teamServer},
		{"go-edit", goEdits},
		{"go-findings", goFindings},
		{"languages", languages},
		{"go-stop", goStops},
		{"scale", scale},
		{"replay", replay},
	}
}

var keep = flag.Bool("keep", false, "keep the scratch home, for profiling")

func main() {
	runs := flag.Int("runs", 150, "runs of each quick case; slow cases get fewer")
	files := flag.Int("files", 50_000, "files in the large repository")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] ["+strings.Join(names(), "|")+"]...")
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = names()
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	var failures []error
	for _, name := range chosen {
		if err := run(name, max(*runs, 1), *files); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	if err := errors.Join(failures...); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func names() (names []string) {
	for _, b := range benchmarks() {
		names = append(names, b.name)
	}
	return names
}

func run(name string, runs, files int) error {
	at := slices.Index(names(), name)
	if at < 0 {
		return fmt.Errorf("no such benchmark; there are %s", strings.Join(names(), ", "))
	}
	dir, err := os.MkdirTemp("", "guardrails-bench-")
	if err != nil {
		return err
	}
	if *keep {
		fmt.Println("the scratch home is", dir)
	} else {
		defer func() { _ = os.RemoveAll(dir) }()
	}
	rig, err := newRig(dir, runs, files)
	if err != nil {
		return err
	}
	fmt.Printf("\n== %s\n", name)
	targets, err := benchmarks()[at].run(rig)
	return errors.Join(err, printTargets(targets))
}
