package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"guardrails/e2e/testbed"
)

const (
	peerPackage     = "cc-safety-net@2.4.5"
	readOnlyCommand = "git log --oneline -5 | head -3 && ls -la shop"
)

type fields = map[string]any

// suite holds the cases for one repository.
type suite struct {
	*rig
	peerBinary string
	all        []*benchCase

	emptyGo, direct, launched           *benchCase
	oursBesidePeer, thePeer             *benchCase
	gitStatus, verdict, pre, post, stop *benchCase
}

// hooks times what every tool call and every stop costs, in a small and a large repository.
func hooks(r *rig) (targets []target, err error) {
	peer, err := testbed.Npm(peerPackage, ".bin/cc-safety-net")
	if err != nil {
		return nil, err
	}
	for _, size := range []int{100, r.files} {
		if err := errors.Join(r.configure("tools: {install: false}\n"), r.newRepo(size)); err != nil {
			return nil, err
		}
		s := &suite{rig: r, peerBinary: peer}
		// The start-up cases run apart from those that read the tree, which would leave them a cold cache.
		if err := errors.Join(r.measure(s.startUp(), r.runs), r.measure(s.peer(), r.runs/5+1), r.measure(s.withGit(), r.runs/5+1)); err != nil {
			return nil, err
		}
		printCases(fmt.Sprint(size, " files"), s.all)
		for _, t := range s.targets() {
			t.name = fmt.Sprint(size, " files: ", t.name)
			targets = append(targets, t)
		}
	}
	return targets, nil
}

func (s *suite) add(name string, next func() (process, error)) *benchCase {
	s.all = append(s.all, &benchCase{name: name, next: next})
	return s.all[len(s.all)-1]
}

func (s *suite) addFixed(name string, p process) *benchCase {
	return s.add(name, func() (process, error) { return p, nil })
}

// hook is the binary answering an event of the latest tool call. Each kind of case has its own session.
func (r *rig) hook(session, event string, extra fields) process {
	payload := fields{
		"session_id": filepath.Base(r.repo) + "-" + session, "cwd": r.repo, "permission_mode": "default", "tool_use_id": fmt.Sprint("call-", r.calls),
		"hook_event_name": map[string]string{"pre-tool-use": "PreToolUse", "post-tool-use": "PostToolUse", "stop": "Stop"}[event],
	}
	maps.Copy(payload, extra)
	input, _ := json.Marshal(payload) // strings always encode
	return process{argv: []string{r.binary, "hook", event}, input: string(input)}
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
	s.thePeer = s.addFixed("read-only call, "+peerPackage, s.readOnly(s.peerBinary, "hook", "--coding-cli"))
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

func (s *suite) targets() []target {
	return []target{
		{"read-only call, × an empty Go program", 2.5, s.direct.medianMs() / s.emptyGo.medianMs(), false},
		{"ms that the launcher adds", 1.5, s.launched.medianMs() - s.direct.medianMs(), false},
		{"read-only call, × faster than " + strings.Split(peerPackage, "@")[0], 20, s.thePeer.medianMs() / s.oursBesidePeer.medianMs(), true},
		{"git calls of a read-only call", 0, float64(s.direct.gitCalls), false},
		{"git calls that a verdict adds to a may-write command", 1, float64(s.verdict.gitCalls - s.pre.gitCalls), false},
		{"git calls before a may-write command", 1, float64(s.pre.gitCalls), false},
		{"git calls after it", 1, float64(s.post.gitCalls), false},
		{"git calls of a Stop with nothing changed", 1, float64(s.stop.gitCalls), false},
	}
}
