package harden

import (
	_ "embed"
	"fmt"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"

	"guardrails/internal/tree"
)

// probeFolder is where the overlay puts the probe, below the package under test. As a package of its
// own it is ready before any of the user's variables, and cannot change the order in which they are set.
const probeFolder = "guardrailsprobe"

var (
	//go:embed probe.go.txt
	probeSource string
	//go:embed probe_unix.go.txt
	probeUnixSource string
)

const probeWindowsSource = "package probe\n\nfunc share(orders string) string { return orders }\n\nfunc cpuTime() int64 { return 0 }\n"

func probeFiles(dir string, sites int, groupsDir string) map[string]tree.File {
	system := probeUnixSource
	if runtime.GOOS == "windows" {
		system = probeWindowsSource
	}
	system += fmt.Sprintf("\nconst sites, groupsDir = %d, %q\n", sites, groupsDir)
	return map[string]tree.File{
		path.Join(dir, probeFolder, "probe.go"):  {Data: []byte(probeSource)},
		path.Join(dir, probeFolder, "system.go"): {Data: []byte(system)},
	}
}

// usage is what a run of tests took, or may take. As a limit, zero is none.
type usage struct {
	wall, cpu time.Duration
	memory    int64
}

// limits leave room for a busy machine, and for a mutant that is slower and still right. A loop is
// caught by CPU time, which load hardly changes, so only a mutant that blocks waits for the clock.
func (u usage) limits() usage {
	return usage{wall: 5*u.wall + 2*time.Second, cpu: 5*u.cpu + 400*time.Millisecond, memory: 4*u.memory + 256<<20}
}

// probeOrders is the variable that the probe reads.
func probeOrders(mutant, site int, deadline time.Time, limits usage, logPath string) string {
	return fmt.Sprintf("GUARDRAILS_MUTANT=%d %d %d %d %d|%s", mutant, site, deadline.UnixNano(), limits.cpu, limits.memory, logPath)
}

// readProbeLog takes in what the probe wrote during a run, in all of its processes, and removes it.
func (o *outcome) readProbeLog(logPath string) {
	text, _ := os.ReadFile(logPath) // a short run with a mutant writes nothing
	_ = os.Remove(logPath)
	for line := range strings.Lines(string(text)) {
		kind, word, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch number, _ := strconv.ParseInt(word, 10, 64); kind {
		case "site":
			o.sites = append(o.sites, int(number))
		case "cpu":
			o.cpu = max(o.cpu, time.Duration(number))
		case "memory":
			o.memory = max(o.memory, number)
		case "limit":
			o.limit = Cause(word)
		}
	}
}
