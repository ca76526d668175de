package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

const readOnlyCommand = "git log --oneline -5 | head -3 && ls -la shop"

type fields = map[string]any

// suite holds the cases for one repository.
type suite struct {
	*rig
	all     []*benchCase
	calls   int
	edition int

	emptyGo, direct, launched           *benchCase
	oursBesidePeer, thePeer             *benchCase
	gitStatus, verdict, pre, post, stop *benchCase
}

func (r *rig) newSuite() *suite { return &suite{rig: r} }

func (s *suite) add(name string, next func() (process, error)) *benchCase {
	s.all = append(s.all, &benchCase{name: name, next: next})
	return s.all[len(s.all)-1]
}

func (s *suite) addFixed(name string, p process) *benchCase {
	return s.add(name, func() (process, error) { return p, nil })
}

// hook is the binary answering an event of the latest tool call. Each kind of case has its own session.
func (s *suite) hook(session, event string, extra fields) process {
	payload := fields{
		"session_id": filepath.Base(s.repo) + "-" + session, "cwd": s.repo, "permission_mode": "default", "tool_use_id": fmt.Sprint("call-", s.calls),
		"hook_event_name": map[string]string{"pre-tool-use": "PreToolUse", "post-tool-use": "PostToolUse", "stop": "Stop"}[event],
	}
	maps.Copy(payload, extra)
	input, _ := json.Marshal(payload) // strings always encode
	return process{argv: []string{s.binary, "hook", event}, input: string(input)}
}

func bash(command string) fields {
	return fields{"tool_name": "Bash", "tool_input": fields{"command": command}}
}

// readOnly is any program given the same allowed call.
func (s *suite) readOnly(argv ...string) process {
	return process{argv: argv, input: s.hook("read", "pre-tool-use", bash(readOnlyCommand)).input}
}

func (s *suite) startUp() []*benchCase {
	s.emptyGo = s.addFixed("an empty Go program", s.readOnly(s.empty))
	s.direct = s.addFixed("read-only call, binary", s.readOnly(s.binary, "hook", "pre-tool-use"))
	s.launched = s.addFixed("read-only call, launcher", s.readOnly(s.launcher, "hook", "pre-tool-use"))
	return []*benchCase{s.emptyGo, s.direct, s.launched}
}

func (s *suite) peer() []*benchCase {
	s.oursBesidePeer = s.addFixed("read-only call, binary, in turn with the peer", s.readOnly(s.binary, "hook", "pre-tool-use"))
	s.thePeer = s.addFixed("read-only call, "+peerPackage, s.readOnly(s.rig.peer, "hook", "--coding-cli"))
	return []*benchCase{s.oursBesidePeer, s.thePeer}
}

func (s *suite) withGit() []*benchCase {
	s.gitStatus = s.addFixed("git status", process{argv: []string{"git", "status", "--porcelain", "--untracked-files=all"}, want: "NOTES.md"})
	discard := s.hook("verdict", "pre-tool-use", bash("git reset --hard"))
	discard.want = "NOTES.md"
	s.verdict = s.addFixed("a verdict that needs git", discard)
	s.pre = s.add("may-write command, before", func() (process, error) {
		s.calls++
		return s.hook("write", "pre-tool-use", bash("make")), nil
	})
	s.post = s.add("may-write command, after", func() (process, error) { return s.hook("write", "post-tool-use", bash("make")), nil })
	stop := s.hook("write", "stop", nil)
	stop.argv[0] = s.launcher
	s.stop = s.addFixed("Stop with nothing changed, launcher", stop)
	return []*benchCase{s.gitStatus, s.verdict, s.pre, s.post, s.stop}
}

// withGo makes a fresh edit each time, so that no cache holds the answer.
func (s *suite) withGo() []*benchCase {
	file := filepath.Join(s.repo, "shop", "shop.go")
	write := func(event string) process {
		return s.hook("edit", event, fields{"tool_name": "Write", "tool_input": fields{"file_path": file, "content": goSource(s.edition)}})
	}
	return []*benchCase{
		s.add("Go edit, before", func() (process, error) {
			s.calls++
			s.edition = os.Getpid()*10_000 + s.calls
			return write("pre-tool-use"), nil
		}),
		s.add("Go edit, after: fix and check", func() (process, error) {
			return write("post-tool-use"), os.WriteFile(file, []byte(goSource(s.edition)), 0o644)
		}),
		s.add("the gate after it, without the linter", func() (process, error) {
			stop := s.hook("edit", "stop", nil)
			stop.want = "passed"
			return stop, nil
		}),
	}
}

// print writes the medians and the targets, and reports whether all were met.
func (s *suite) print(out io.Writer) bool {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "case\tmedian ms\truns\tgit calls\t× git status")
	for _, c := range s.all {
		fmt.Fprintf(table, "%s\t%.2f\t%d\t%d\t%.2f\n", c.name, c.medianMs(), len(c.times), c.gitCalls, c.medianMs()/s.gitStatus.medianMs())
	}
	fmt.Fprintln(table, "\ntarget\tlimit\tresult\t")
	allMet := true
	for _, t := range []struct {
		name         string
		limit, value float64
		atLeast      bool
	}{
		{"read-only call, × an empty Go program", 2.5, s.direct.medianMs() / s.emptyGo.medianMs(), false},
		{"ms that the launcher adds", 1.5, s.launched.medianMs() - s.direct.medianMs(), false},
		{"read-only call, × faster than " + strings.Split(peerPackage, "@")[0], 20, s.thePeer.medianMs() / s.oursBesidePeer.medianMs(), true},
		{"git calls of a read-only call", 0, float64(s.direct.gitCalls), false},
		{"git calls of a verdict that needs git", 1, float64(s.verdict.gitCalls), false},
		{"git calls before a may-write command", 1, float64(s.pre.gitCalls), false},
		{"git calls after it", 1, float64(s.post.gitCalls), false},
		{"git calls of a Stop with nothing changed", 1, float64(s.stop.gitCalls), false},
	} {
		sign, met, word := "≤", t.value <= t.limit, "met"
		if t.atLeast {
			sign, met = "≥", t.value >= t.limit
		}
		if !met {
			allMet, word = false, "MISSED"
		}
		fmt.Fprintf(table, "%s\t%s %g\t%.3g\t%s\n", t.name, sign, t.limit, t.value, word)
	}
	_ = table.Flush()
	return allMet
}
