package state

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"sync"
)

// RunReader is for a process that reads the run logs again and again. It parses each line once.
type RunReader struct {
	mutex sync.Mutex
	logs  map[string]*parsedLog // by state folder
	all   []Run
}

type parsedLog struct {
	file  os.FileInfo // as it was before the reading
	lines []byte
	runs  []Run
}

// Runs is as Store.Runs, but callers share the result and must not change it.
func (r *RunReader) Runs(s Store) []Run {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	logs, parts := map[string]*parsedLog{}, [][]Run{}
	for _, dir := range s.Dirs() {
		if log := r.logs[dir].follow(runLogPath(dir)); log != nil {
			logs[dir], parts = log, append(parts, log.runs)
		}
	}
	if !maps.Equal(logs, r.logs) {
		r.logs, r.all = logs, slices.Concat(parts...)
		slices.SortStableFunc(r.all, func(a, b Run) int { return a.Time.Compare(b.Time) })
	}
	return r.all
}

// follow returns the log itself if its file has not changed, and nil if that cannot be read.
func (l *parsedLog) follow(path string) *parsedLog {
	file, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if l != nil && file.Size() == l.file.Size() && file.ModTime().Equal(l.file.ModTime()) {
		return l
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	next := &parsedLog{file: file, lines: data[:bytes.LastIndexByte(data, '\n')+1]} // the rest is being written
	added := next.lines
	if l != nil && bytes.HasPrefix(added, l.lines) { // it does not once its older half is dropped
		added, next.runs = added[len(l.lines):], l.runs
	}
	for line := range bytes.Lines(added) {
		var run Run
		if json.Unmarshal(line, &run) == nil {
			next.runs = append(next.runs, run)
		}
	}
	return next
}
