//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// client is a running coding client that speaks JSON lines, with its model API.
type client struct {
	w     *world
	pid   int
	stdin io.WriteCloser
	lines chan []byte
	calls <-chan apiCall
	log   strings.Builder
	// close ends the session as a user would, and waits for the process.
	close func()
}

func (w *world) startClient(calls <-chan apiCall, env []string, program string, args ...string) *client {
	w.t.Helper()
	cmd := w.command(program, args...)
	cmd.Env, cmd.SysProcAttr.Setpgid = slices.Concat(w.env, env), true
	stderr, err := os.Create(filepath.Join(w.t.TempDir(), "stderr"))
	require.NoError(w.t, err)
	cmd.Stderr = stderr
	c := &client{w: w, calls: calls, lines: make(chan []byte, 10_000)}
	c.stdin, err = cmd.StdinPipe()
	require.NoError(w.t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	c.pid = cmd.Process.Pid
	require.NoError(w.t, stderr.Close())
	go func() {
		defer close(c.lines)
		scanner := bufio.NewScanner(stdout)
		scanner.Buffer(nil, 64<<20)
		for scanner.Scan() {
			c.lines <- slices.Clone(scanner.Bytes())
		}
	}()
	c.close = sync.OnceFunc(func() {
		_ = c.stdin.Close()
		killer := time.AfterFunc(20*time.Second, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
		defer killer.Stop()
		_ = cmd.Wait()
	})
	w.t.Cleanup(func() {
		c.close()
		if w.t.Failed() || os.Getenv("GUARDRAILS_E2E_LOG") != "" {
			w.t.Logf("%s\n%s%s", filepath.Base(program), &c.log, w.read(stderr.Name()))
		}
	})
	return c
}

func (c *client) send(message object) {
	c.w.t.Helper()
	_, err := fmt.Fprintln(c.stdin, encode(message))
	require.NoError(c.w.t, err)
}

// note adds to the transcript that a failed test prints.
func (c *client) note(label, text string) {
	fmt.Fprintf(&c.log, "%-8s %.1500s\n", label, strings.ReplaceAll(text, "\n", "\n         "))
}

// pump serves the API and reads the client's output until onLine reports the end.
func (c *client) pump(onCall func(apiCall), onLine func([]byte) (done bool)) {
	c.w.t.Helper()
	for {
		select {
		case request := <-c.calls:
			onCall(request)
		case line, open := <-c.lines:
			require.True(c.w.t, open, "the client exited")
			if onLine(line) {
				return
			}
		case <-time.After(patience):
			require.FailNow(c.w.t, "the client went silent")
		}
	}
}

// play answers a request with the conversation's next step.
func (c *client) play(talk *conversation, request apiCall, whole, news string, render func(*step) []object) {
	c.w.t.Helper()
	c.note("sent", news)
	next := talk.next(whole, news)
	require.NotNil(c.w.t, next, "the turn went on after the script's end, with:\n%s", news)
	next.id = fmt.Sprintf("toolu_%d", c.log.Len())
	if next.before != nil {
		next.before()
	}
	request.answer <- render(next)
	c.note("model", next.words+next.tool+" "+textOf(next.input))
	if next.during != nil {
		next.during()
	}
}
