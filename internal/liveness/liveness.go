// Package liveness tells whether a client's process still runs.
package liveness

import (
	"os"
	"strconv"
	"sync"
)

// Process is a process id, and the place in which it means something.
type Process struct {
	ID    int    `json:"id,omitempty"`
	Place string `json:"place,omitempty"`
}

// here differs in a container or sandbox, from which every process outside looks dead.
var here = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid") // Linux only
	return host + " " + namespace
})

// Parse reads a process id of this machine. Anything else gives the zero Process.
func Parse(id string) Process {
	number, err := strconv.Atoi(id)
	if err != nil || number <= 0 {
		return Process{}
	}
	return Process{number, here()}
}

// Alive reports whether the process runs, if that can be known from here.
func (p Process) Alive() (alive, known bool) {
	if p.ID <= 0 || p.Place != here() {
		return false, false
	}
	return probe(p.ID)
}
