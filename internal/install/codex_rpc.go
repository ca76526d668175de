package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// codexCall sends one JSON-RPC request to Codex and decodes its result.
type codexCall func(method string, params, result any) error

// withCodex runs talk against a "codex app-server" of its own.
func (i Installer) withCodex(ctx context.Context, talk func(codexCall) error) error {
	ctx, cancel := context.WithTimeout(ctx, clientTimeout)
	defer cancel()
	cmd, err := i.clientCommand(ctx, "codex", "app-server")
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	// npm's codex is a wrapper, whose child keeps the pipe open when the wrapper is killed.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()

	call := rpcOver(stdin, stdout)
	if err = call("initialize", map[string]any{"clientInfo": map[string]string{"name": "guardrails", "version": "1"}}, new(any)); err == nil {
		err = talk(call)
	}
	_ = stdin.Close()
	if exit := cmd.Wait(); err != nil && exit != nil {
		err = fmt.Errorf("%w (%w: %s)", err, exit, lastLine(stderr.String()))
	}
	return err
}

func rpcOver(stdin io.Writer, stdout io.Reader) codexCall {
	requests, replies := json.NewEncoder(stdin), json.NewDecoder(stdout)
	// Requests go one at a time, so each can use its method as its id.
	return func(method string, params, result any) error {
		err := requests.Encode(map[string]any{"id": method, "method": method, "params": params})
		for err == nil {
			var reply struct {
				ID     any
				Result json.RawMessage
				Error  *struct{ Message string }
			}
			switch err = replies.Decode(&reply); {
			case err != nil || reply.ID != method:
			case reply.Error != nil:
				err = errors.New(reply.Error.Message)
			default:
				if err = json.Unmarshal(reply.Result, result); err == nil {
					return nil
				}
			}
		}
		return fmt.Errorf("codex app-server: %s: %w", method, err)
	}
}
