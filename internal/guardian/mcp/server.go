package mcp

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/liveness"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Server serves one client.
type Server struct {
	// Dir is where it was started, and Repo the worktree there, if any.
	Dir  string
	Repo *gitrepo.Repo
	// Actor names a session that has no name yet.
	Actor string
	// Self and Parent are this process and the one that started it.
	Self, Parent liveness.Process
	// ClaudeSession is from the environment, which is out of date after /clear.
	ClaudeSession string

	ownSession string
	indexes    *sync.Map // of *index.Index, by worktree
}

// Serve runs until the client closes its end, or the context is done. If the launcher has answered the
// handshake during a build, begun holds the client's initialize request on one line, and then the requests still open.
func (s *Server) Serve(ctx context.Context, begun, in io.Reader, out io.Writer) error {
	s.ownSession, s.indexes = "mcp-"+rand.Text(), new(sync.Map)
	defer s.leave()
	server := sdk.NewServer(&sdk.Implementation{Name: ServerName, Version: console.Version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	s.addTools(server)
	server.AddReceivingMiddleware(s.greet)

	var options sdk.ServerSessionOptions
	if begun != nil {
		rest := bufio.NewReader(begun)
		var request struct{ Params *sdk.InitializeParams }
		// A client of the stateless protocol sends no such request.
		if line, _ := rest.ReadBytes('\n'); json.Unmarshal(line, &request) == nil {
			options.State = &sdk.ServerSessionState{InitializeParams: request.Params, InitializedParams: &sdk.InitializedParams{}}
		}
		in = io.MultiReader(rest, in)
	}
	session, err := server.Connect(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}, &options)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err = <-ended:
	case <-ctx.Done(): // clients end their servers with a signal
	}
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("the MCP connection failed: %w\nhint: this command is for a client to start; guardian mcp --config shows how", err)
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// open reads guardian.json for every call, since guardian init may come after the server's start.
func (s *Server) open() (*ledger.Ledger, error) {
	if s.Repo == nil {
		return nil, fmt.Errorf("%s: not in a git repository, so there is no protocol here\nhint: start the server with guardian --root DIR mcp", s.Dir)
	}
	return ledger.Open(s.Repo)
}

// leave ends the session that was this connection's alone, which nothing can resume.
func (s *Server) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	key := ledger.DefaultName(s.ownSession)
	if l, _ := s.open(); l != nil && l.Glance(ctx).SessionByKey(key) != nil {
		// If these fail, the ledger notices that the process is gone.
		_ = l.Leave(ctx, ledger.Agent{Session: s.ownSession}, false)
		_, _ = messages.Open(l).Discard(ctx, key, messages.EndedNote)
	}
}
