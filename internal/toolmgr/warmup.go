package toolmgr

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"guardrails/internal/safefile"
)

const (
	// maxWarmUpTime ends a warm-up that hangs, so that its lock is not held for good.
	maxWarmUpTime = 30 * time.Minute
	jobVersion    = 1
)

type warmUpJob struct {
	safefile.Versioned
	Commands []Command `json:"commands"`
}

// WarmUp runs commands that only fill caches, one after another, detached and at low priority. One job
// of a name runs at a time, and of those that arrive meanwhile the latest runs next. What a command
// prints and how it ends is dropped, as is a failure to start: a cold cache costs only time.
func (m *Manager) WarmUp(name string, commands ...Command) {
	if !m.AutoWarmUp {
		return
	}
	job := filepath.Join(m.Dir, "warm-up", fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))))
	data, err := json.Marshal(warmUpJob{safefile.Versioned{Version: jobVersion}, commands})
	if err != nil || safefile.Write(job, data, safefile.PrivateFile) != nil {
		return
	}
	if unlock, _ := safefile.TryLock(job + ".lock"); unlock != nil {
		unlock()
		cmd := exec.Command(m.Self, "tools", "warm-up", job)
		cmd.Dir, cmd.Env = m.Dir, m.Env
		_ = Detach(cmd)
	}
}

// RunWarmUp is the detached side of WarmUp. It looks for a job again after each unlock, since whoever
// left one while the lock was held has started nobody.
func (m *Manager) RunWarmUp(ctx context.Context, job string) error {
	for exists(job) {
		unlock, err := safefile.TryLock(job + ".lock")
		if unlock == nil {
			return err
		}
		err = m.runJob(ctx, job)
		unlock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (m *Manager) runJob(ctx context.Context, path string) error {
	taken := path + ".taken"
	if err := os.Rename(path, taken); err != nil {
		return err
	}
	job, err := safefile.Document[warmUpJob, *warmUpJob]{Path: taken, Version: jobVersion}.Read()
	if err = errors.Join(err, os.Remove(taken)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, maxWarmUpTime)
	defer cancel()
	for _, command := range job.Commands {
		_, _ = m.Run(ctx, command)
	}
	return nil
}
