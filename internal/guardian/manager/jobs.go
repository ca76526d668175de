package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// jobKey has no root if the job is not about a repository.
type jobKey struct{ name, root string }

// job is work that outlasts its request. Its page shows the log as it grows.
type job struct {
	mutex sync.Mutex
	log   jobLog
}

type jobLog struct {
	Steps           []step
	Running, Failed bool
}

type step struct {
	Command, State, Output string
	Problem                error
	// Task is a part of the step that says how far it is.
	Task        string
	Done, Total int64
}

func (v *visit) job(name string) jobKey { return jobKey{name, v.Repo.Root} }

func (m *Manager) start(key jobKey, work func(context.Context, *job)) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.jobs[key].read().Running {
		return errors.New("the last one is still running\nhint: wait for it to end")
	}
	j := &job{log: jobLog{Running: true}}
	m.jobs[key] = j
	m.working.Go(func() {
		work(m.life, j)
		j.mutex.Lock()
		defer j.mutex.Unlock()
		j.log.Running = false
	})
	return nil
}

// jobLog is that of the latest such job. A page reads it before what the job changes,
// or it could show the job as over and its result as missing.
func (m *Manager) jobLog(key jobKey) jobLog {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.jobs[key].read()
}

func (j *job) read() jobLog {
	if j == nil {
		return jobLog{}
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return jobLog{slices.Clone(j.log.Steps), j.log.Running, j.log.Failed}
}

// step logs some work under the command that does the same.
func (j *job) step(command string, work func() error) (ok bool) {
	j.mutex.Lock()
	j.log.Steps = append(j.log.Steps, step{Command: command, State: "running"})
	j.mutex.Unlock()
	err := work()
	j.change(func(s *step) {
		if s.State, s.Problem, s.Task = "done", err, ""; err != nil {
			s.State, j.log.Failed = "failed", true
		}
	})
	return err == nil
}

func (j *job) change(current func(*step)) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	current(&j.log.Steps[len(j.log.Steps)-1])
}

// tell logs an outcome, unless there is an error instead.
func (j *job) tell(outcome any, err error) error {
	if err == nil {
		fmt.Fprintln(j, outcome)
	}
	return err
}

// Write adds to the output of the step under way.
func (j *job) Write(text []byte) (int, error) {
	j.change(func(s *step) { s.Output += string(text) })
	return len(text), nil
}
