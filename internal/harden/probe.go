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

const probeWindowsSource = "package probe\n\nfunc share(orders string) string { return orders }\n\nfunc cpuTime() (own, children int64) { return 0, 0 }\n"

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
	Wall   time.Duration `json:"wall"`
	CPU    time.Duration `json:"cpu"`
	Memory int64         `json:"memory"`
}

// limits leave room for a busy machine, and for a mutant that is slower and still right. A loop is
// caught by CPU time, which load hardly changes, so only a mutant that blocks waits for the clock.
func (u usage) limits() usage {
	return usage{Wall: 5*u.Wall + 2*time.Second, CPU: 5*u.CPU + 400*time.Millisecond, Memory: 4*u.Memory + 256<<20}
}

// orders is the variable that the probe reads. An idle process ends at deadline, and any at cutOff.
func (a attempt) orders(deadline, cutOff time.Time, logPath string) string {
	mutant, site := 0, 0
	if a.mutant != nil {
		mutant, site = a.mutant.number, a.mutant.site
	}
	return fmt.Sprintf("GUARDRAILS_MUTANT=%d %d %d %d %d %d %d %t|%s",
		mutant, site, deadline.UnixNano(), cutOff.UnixNano(), a.limits.CPU, a.limits.Memory, os.Getpid(), a.cutShort, logPath)
}

func (t *target) probePath() string { return t.ImportPath() + "/" + probeFolder }

// readProbeLog takes in what the probe wrote during a run, in all of its processes, and removes it.
func (o *outcome) readProbeLog(logPath string) {
	text, _ := os.ReadFile(logPath) // a short run with a mutant writes nothing
	_ = os.Remove(logPath)
	for line := range strings.Lines(string(text)) {
		kind, word, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch number, _ := strconv.ParseInt(word, 10, 64); kind {
		case "site":
			o.sites = append(o.sites, int(number))
		case "skipped":
			o.skipped = append(o.skipped, word)
		case "failed":
			o.failed = true
		case "cpu":
			o.CPU = max(o.CPU, time.Duration(number))
		case "memory":
			o.Memory = max(o.Memory, number)
		case "limit":
			o.limit = Cause(word)
		}
	}
}
