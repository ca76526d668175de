package supervise

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/secrets"
)

// stopPatience is how long a client has between SIGTERM and SIGKILL.
const stopPatience = 5 * time.Second

type object = map[string]any

// process is a client that speaks JSON lines.
type process struct {
	cmd    *exec.Cmd
	cancel context.CancelFunc
	// outbox keeps a client that has stopped reading from holding up the supervisor.
	outbox chan object
	// lines is closed once the client has ended.
	lines  chan []byte
	stderr tail
}

func start(options Options, args []string) (*process, error) {
	name := string(options.Provider)
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{cmd: exec.CommandContext(ctx, name, args...), cancel: cancel, outbox: make(chan object, 1000), lines: make(chan []byte)}
	stdout, output := io.Pipe()
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = options.Dir, environment(options.Actor), output, &p.stderr, stopPatience
	stdin, err := p.cmd.StdinPipe()
	p.cmd.Cancel = func() error { return errors.Join(p.cmd.Process.Signal(syscall.SIGTERM), stdin.Close()) }
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		cancel()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, fmt.Errorf("%s: not found on PATH\nhint: install that client, or choose another --provider", name)
		}
		return nil, fmt.Errorf("%s: cannot be started: %w", name, err)
	}
	go func() {
		for message := range p.outbox {
			_ = json.NewEncoder(stdin).Encode(message) // a client that cannot be written to confirms nothing
		}
	}()
	go func() {
		_ = p.cmd.Wait() // see lastWords
		_ = output.Close()
	}()
	go func() {
		defer close(p.lines)
		for reader := bufio.NewReader(stdout); ; {
			line, err := reader.ReadBytes('\n')
			if err != nil {
				return
			}
			p.lines <- line
		}
	}()
	return p, nil
}

// environment keeps the new session from passing for the one whose shell started the supervisor.
func environment(actor string) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "CLAUDE_CODE_SESSION_ID" || name == "CODEX_SESSION_ID"
	})
	return append(env, ledger.ActorVariable+"="+actor)
}

// send drops a message once a thousand lie unread. Having no confirmation, its delivery stays uncertain.
func (p *process) send(message object) {
	select {
	case p.outbox <- message:
	default:
	}
}

// stop returns when the client has ended.
func (p *process) stop() {
	p.cancel()
	close(p.outbox)
	for open := true; open; {
		_, open = <-p.lines
	}
}

// lastWords is for a client that has ended.
func (p *process) lastWords() string {
	words := p.cmd.ProcessState.String()
	text := strings.TrimSpace(string(p.stderr))
	if last := page.OneLine(text[strings.LastIndexByte(text, '\n')+1:]); last != "" {
		words += "; its last line on stderr: " + feedback.Clip(secrets.Mask(last), 500)
	}
	return words
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(len(*t)-4096, 0):]
	return len(data), nil
}
