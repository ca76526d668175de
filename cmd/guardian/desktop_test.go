//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDesktopPrintsItsAddressOpensABrowserWithoutTheTokenAndStops(t *testing.T) {
	home := t.TempDir()
	for _, opener := range []string{"xdg-open", "open"} {
		require.NoError(t, os.WriteFile(filepath.Join(home, opener), []byte("#!/bin/sh\necho \"$1\" >opened\n"), 0o755))
	}
	desktop := exec.CommandContext(t.Context(), "guardian", "desktop")
	desktop.Dir, desktop.Env = home, []string{"HOME=" + home, "PATH=" + home, "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "GORACE=atexit_sleep_ms=0"}
	stdout, err := desktop.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, desktop.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, `^http://127\.0\.0\.1:\d+/\?token=\w{26}\n$`, line)
	address, err := url.Parse(strings.TrimSpace(line))
	require.NoError(t, err)

	var opened []byte
	require.Eventually(t, func() bool {
		opened, _ = os.ReadFile(filepath.Join(home, "opened"))
		return len(opened) > 0
	}, time.Minute, 10*time.Millisecond)
	assert.NotContains(t, string(opened), address.Query().Get("token"))
	response, err := http.Get(strings.TrimSpace(string(opened)))
	require.NoError(t, err)
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Contains(t, string(page), "Choose a repository")

	second := exec.CommandContext(t.Context(), "guardian", "desktop", "--no-browser", "--port", address.Port())
	second.Dir, second.Env = desktop.Dir, desktop.Env
	said, err := second.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(said), "address already in use\nhint: choose another --port")

	require.NoError(t, desktop.Process.Signal(os.Interrupt))
	assert.NoError(t, desktop.Wait())
}
