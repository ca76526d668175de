//go:build unix

package toolmgr_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/toolmgr"
)

func TestAWarmUpRunsAloneAndTheLatestOneNext(t *testing.T) {
	dir := t.TempDir()
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return strings.TrimSpace(string(content))
	}
	await := func(name string) {
		require.Eventually(t, func() bool { return read(name) != "" }, time.Minute, time.Millisecond)
	}
	shell := func(script string) toolmgr.Command {
		return toolmgr.Command{Path: "/bin/sh", Args: []string{"-c", script}, Dir: dir}
	}
	// The program that would run the job only notes it, and the test runs it.
	manager := &toolmgr.Manager{Dir: dir, Self: filepath.Join(dir, "self"), Env: os.Environ()}
	require.NoError(t, os.WriteFile(manager.Self, []byte("#!/bin/sh\necho \"$3\" >>started\n"), 0o755))
	manager.WarmUp("shop", shell("echo off >>log"))
	assert.NoDirExists(t, filepath.Join(dir, "warm-up"))

	manager.AutoWarmUp = true
	manager.WarmUp("shop", shell("echo first >>log; until [ -e release ]; do sleep 0.01; done; exit 1"), shell("echo then >>log"))
	await("started")
	job, done := read("started"), make(chan error)
	go func() { done <- manager.RunWarmUp(t.Context(), job) }()
	await("log")
	manager.WarmUp("shop", shell("echo overtaken >>log"))
	manager.WarmUp("shop", shell("echo latest >>log"))
	require.NoError(t, manager.RunWarmUp(t.Context(), job), "a second runner leaves at once")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "release"), nil, 0o644))
	require.NoError(t, <-done)
	assert.Equal(t, "first\nthen\nlatest", read("log"))
	assert.Equal(t, job, read("started"))
}
