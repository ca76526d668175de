package harden

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"guardrails/internal/state"
	"guardrails/internal/tree"
)

// reads collects the repository's files and folders that tests have read. No import shows them.
type reads struct{ paths sync.Map }

// take reads the log of -test.testlogfile, on which go test's own cache rests, and removes it.
// The run began in dir, and may have reached the repository through any of the trees.
func (r *reads) take(logPath, dir string, trees ...tree.Tree) {
	text, _ := os.ReadFile(logPath) // tests that did not start wrote none
	_ = os.Remove(logPath)
	seen := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		action, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if action == "chdir" {
			dir = name
		}
		if action != "open" && action != "stat" || seen[action+name] {
			continue
		}
		seen[action+name] = true
		for _, in := range trees {
			rel := in.Rel(name)
			if !filepath.IsLocal(rel) {
				continue
			}
			// Resolving any path looks at the folders above it, whatever they hold.
			if info, err := os.Stat(trees[len(trees)-1].Abs(rel)); err == nil && (action == "open" || !info.IsDir()) {
				r.paths.Store(rel, true)
			}
			break
		}
	}
}

// stampOf changes with a file's content or a folder's names.
func (t *target) stampOf(rel string) string {
	info, err := os.Stat(t.env.Tree.Abs(rel))
	if err != nil {
		return ""
	}
	if !info.IsDir() {
		return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
	}
	entries, _ := os.ReadDir(t.env.Tree.Abs(rel)) // what tests cannot list is empty to them
	return state.Digest(fmt.Append(nil, entries))
}

// stampReads adds what has been read to the memory. What was saved during the run may be newer than the tests' copy.
func (m *mutation) stampReads(r *reads) {
	for key := range r.paths.Range {
		rel := key.(string)
		m.past.Read[rel] = m.stampOf(rel)
		if info, err := os.Stat(m.env.Tree.Abs(rel)); err != nil || !info.IsDir() && info.ModTime().After(m.started) {
			m.past.Read[rel] = "unknown"
		}
	}
}

// forgetIfReadsChanged keeps only which tests caught which mutants, so that those go first again.
func (t *target) forgetIfReadsChanged(past memory) memory {
	for rel, stamp := range past.Read {
		if t.stampOf(rel) == stamp {
			continue
		}
		blank := newMemory()
		for key, earlier := range past.Verdicts {
			blank.Verdicts[key] = remembered{Verdict: earlier.Verdict}
		}
		return blank
	}
	return past
}
