//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"guardrails/internal/guardian/server/servertest"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sync/errgroup"
)

// stage is a script's server process, and the proxy in front of it.
type stage struct {
	ctx      context.Context
	close    func()
	database string
	mail     <-chan servertest.Mail
	front    *httptest.Server
	flags    []string
	server   *exec.Cmd

	upstream atomic.Pointer[url.URL]
	// trap is called before and after the server has a request. With true, the connection is cut there.
	trap    atomic.Pointer[func(when string) bool]
	keeping sync.Mutex
	traffic bytes.Buffer
}

func newStage() *stage {
	ctx, killAll := context.WithCancel(context.Background())
	s := &stage{ctx: ctx}
	cut := func(when string) {
		if trap := s.trap.Load(); trap != nil && (*trap)(when) {
			panic(http.ErrAbortHandler)
		}
	}
	proxy := &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(s.upstream.Load()) },
		ModifyResponse: func(*http.Response) error { cut("after"); return nil },
		ErrorHandler:   func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	s.front = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		whole, _ := httputil.DumpRequest(r, true)
		s.keeping.Lock()
		s.traffic.Write(append(whole, '\n'))
		s.keeping.Unlock()
		if s.upstream.Load() == nil {
			panic(http.ErrAbortHandler)
		}
		cut("before")
		proxy.ServeHTTP(w, r)
	}))
	s.close = func() {
		if s.server != nil { // a process that is killed writes no coverage
			_ = s.end(syscall.SIGTERM)
		}
		killAll()
		s.front.Close()
	}
	return s
}

func (s *stage) guardian(ts *testscript.TestScript, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, "guardian", args...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"HOME", "PATH", "GORACE", "GOCOVERDIR", "GIT_CONFIG_NOSYSTEM", "GUARDIAN_ADMIN_TOKEN"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	return cmd
}

func (s *stage) serve(ts *testscript.TestScript, flags []string) {
	log, err := os.Create(ts.Getenv("WORK") + "/log")
	ts.Check(err)
	s.flags = flags
	s.server = s.guardian(ts, append([]string{"serve", "--listen", "127.0.0.1:0", "--public-url", s.front.URL, "--database-url", s.database}, flags...)...)
	s.server.Stderr = log
	ts.Check(errors.Join(s.server.Start(), log.Close()))
	listening := regexp.MustCompile(`"address":"http://([^"]+)"`)
	for started := time.Now(); time.Since(started) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if found := listening.FindStringSubmatch(ts.ReadFile(log.Name())); found != nil {
			s.upstream.Store(&url.URL{Scheme: "http", Host: found[1]})
			return
		}
	}
	ts.Fatalf("the server did not start:\n%s", ts.ReadFile(log.Name()))
}

func (s *stage) end(signal syscall.Signal) error {
	server := s.server
	s.server = nil
	defer s.upstream.Store(nil)
	return errors.Join(server.Process.Signal(signal), server.Wait())
}

func (s *stage) halt(ts *testscript.TestScript, _ []string) { ts.Check(s.end(syscall.SIGTERM)) }

func (s *stage) printTraffic(ts *testscript.TestScript, _ []string) {
	s.keeping.Lock()
	defer s.keeping.Unlock()
	fmt.Fprint(ts.Stdout(), s.traffic.String())
	s.traffic.Reset()
}

func (s *stage) interrupt(ts *testscript.TestScript, args []string) {
	client, reached, killed := s.guardian(ts, "report"), make(chan struct{}), make(chan struct{})
	client.Stdout = ts.Stdout()
	s.trap.Store(new(func(when string) bool {
		if when == args[1] {
			close(reached)
			<-killed
		}
		return when == args[1]
	}))
	ts.Check(client.Start())
	select {
	case <-reached:
	case <-time.After(time.Minute):
		ts.Fatalf("no report came")
	}
	s.trap.Store(nil)
	if args[0] == "client" {
		ts.Check(client.Process.Kill())
		_ = client.Wait() // it was killed
		close(killed)
		return
	}
	_ = s.end(syscall.SIGKILL)
	close(killed)
	ts.Check(client.Wait())
	s.serve(ts, s.flags)
}

// storm kills the server as requests reach it, so that it dies at any point of their work.
func (s *stage) storm(ts *testscript.TestScript, args []string) {
	reporters, _ := strconv.Atoi(args[0])
	each, _ := strconv.Atoi(args[1])
	var group errgroup.Group
	for range reporters {
		var runs []*exec.Cmd
		for range each {
			runs = append(runs, s.guardian(ts, "report"))
		}
		group.Go(func() error {
			for _, run := range runs {
				if said, err := run.CombinedOutput(); err != nil {
					return fmt.Errorf("%w: %s", err, said)
				}
			}
			return nil
		})
	}
	done, arrived := make(chan error, 1), make(chan struct{})
	go func() { done <- group.Wait() }()
	s.trap.Store(new(func(string) bool {
		select {
		case arrived <- struct{}{}:
		default:
		}
		return false
	}))
	defer s.trap.Store(nil)
	for kills := 0; ; kills++ {
		select {
		case err := <-done:
			ts.Check(err)
			fmt.Fprintln(ts.Stdout(), kills, "kills")
			return
		case <-arrived:
			time.Sleep(time.Duration(kills%5) * time.Millisecond)
			_ = s.end(syscall.SIGKILL)
			s.serve(ts, s.flags)
		}
	}
}
