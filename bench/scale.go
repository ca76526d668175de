package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"guardrails/internal/safefile"
)

// workload is a repository and an unfinished session in it.
type workload struct{ files, touched, calls int }

// scale times every hook event and command in the middle of a short, a long and a very long session.
func scale(r *rig) (targets []target, err error) {
	err = errors.Join(r.buildGuardian(), r.useGoTools(),
		r.configure("tools: {install: false, warm_up: false}\nlanguages: {go: {vulncheck: false}}\nedit: {budget: 2m}\ngate: {budget: 10m}\n"))
	if err != nil {
		return nil, err
	}
	loads := []workload{{100, 8, 10}, {r.files / 10, r.files / 250, r.files / 500}, {r.files, r.files / 25, r.files / 50}}
	var columns [][]*benchCase
	for _, load := range loads {
		s := &longSession{rig: r, workload: load}
		if err := s.play(); err != nil {
			return nil, err
		}
		cases, err := s.talk(s.measureAll())
		if err != nil {
			return nil, err
		}
		columns = append(columns, cases)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nmedian ms for {files touched calls}\t%v\t%v\t%v\tpeak MB\tgit calls\n", loads[0], loads[1], loads[2])
	worst := target{limit: 12.5}
	for i, c := range columns[2] {
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.0f\t%d\n", c.name, columns[0][i].medianMs(), columns[1][i].medianMs(), c.medianMs(), c.peakMB, c.gitCalls)
		if growth := c.medianMs() / columns[1][i].medianMs(); growth > worst.value {
			worst.name, worst.value = "worst × time for 10× the work: "+c.name, growth
		}
	}
	return []target{worst}, table.Flush()
}

// longSession has changed Go, YAML and text files, and no turn has ended on them.
type longSession struct {
	*rig
	workload workload
	edition  int
}

// touchedFile is half of the time a Go file, of which a package has a hundred.
func (s *longSession) touchedFile(n int) (path, content string) {
	switch n % 4 {
	case 0:
		path, content = fmt.Sprintf("deploy/%d/%d.yaml", n/200, n), fmt.Sprintf("name: service-%d\nreplicas: %d\n", n, s.edition)
	case 1:
		path, content = fmt.Sprintf("notes/%d/%d.txt", n/200, n), fmt.Sprintf("Note %d, edition %d.\n", n, s.edition)
	default:
		path = fmt.Sprintf("parts/p%d/part%d.go", n/200, n)
		content = fmt.Sprintf("package p%d\n\n// Part%d is one of many.\nfunc Part%[2]d() int { return %d }\n", n/200, n, s.edition)
	}
	return filepath.Join(s.repo, path), content
}

func (s *longSession) write(from, to int) (err error) {
	s.edition++
	for n := from; n < to; n++ {
		path, content := s.touchedFile(n)
		err = errors.Join(err, safefile.WriteInTree(path, []byte(content)))
	}
	return err
}

func (s *longSession) event(name string, extra fields) process {
	p := s.hook("long", name, extra)
	p.anyOutput = true
	return p
}

// begin starts a call and makes its change. It returns the hook that ends it.
func (s *longSession) begin(call fields, change func() error) (process, error) {
	s.calls++
	_, err := s.time(s.event("pre-tool-use", call), s.env)
	return s.event("post-tool-use", call), errors.Join(err, change())
}

func (s *longSession) editCall(n int) fields {
	path, content := s.touchedFile(n)
	return fields{"tool_name": "Write", "tool_input": fields{"file_path": path, "content": content}}
}

func (s *longSession) beginEdit(n int) (process, error) {
	return s.begin(s.editCall(n), func() error { return s.write(n, n+1) })
}

func (s *longSession) finish(p process, err error) error {
	if err == nil {
		_, err = s.time(p, s.env)
	}
	return err
}

// play makes the repository, and the calls so far: one command changes all the files, and then reads and edits take turns.
func (s *longSession) play() error {
	load := s.workload
	if err := errors.Join(s.newRepo(load.files), s.write(0, load.touched), s.share(load.touched/20), s.writeWiki(load.files/50)); err != nil {
		return err
	}
	_, addErr := s.git("add", "-A")
	_, commitErr := s.git("commit", "-qm", "more")
	err := errors.Join(addErr, commitErr, s.finish(s.event("session-start", nil), nil),
		s.finish(s.begin(bash("make generate"), func() error { return s.write(0, load.touched) })))
	for call := 1; call < load.calls && err == nil; call++ {
		if call%4 == 0 {
			err = s.finish(s.beginEdit((call + 1) % load.touched))
		} else {
			err = s.finish(s.begin(bash(readOnlyCommand), func() error { return nil }))
		}
	}
	return err
}

func (s *longSession) measureAll() ([]*benchCase, error) {
	events, commands, stops := s.events(), s.commands(), s.stops()
	err := errors.Join(s.measure(events, s.runs/30+1), s.measure(commands, s.runs/75+1), s.measure(stops, 1))
	return s.managerPages(append(append(events, commands...), stops...), err)
}

func (s *longSession) events() []*benchCase {
	nothing := func() error { return nil }
	// A call that is only begun is refused, which the batch's end tells.
	before := func(name string, call fields) *benchCase {
		return &benchCase{name: name, next: func() (process, error) {
			s.calls++
			return s.event("pre-tool-use", call), s.finish(s.event("post-tool-batch", nil), nil)
		}}
	}
	other := s.hook("other", "pre-tool-use", s.editCall(1))
	other.want = "deny"
	return []*benchCase{
		fixedCase("git status", process{argv: []string{"git", "status", "--porcelain", "--untracked-files=all"}, anyOutput: true}),
		before("PreToolUse, read-only", bash(readOnlyCommand)),
		before("PreToolUse, command", bash("make")),
		before("PreToolUse, a verdict on all files", bash("git checkout .")),
		before("PreToolUse, edit", s.editCall(2)),
		fixedCase("PostToolBatch, after a refusal", s.event("post-tool-batch", nil)),
		{name: "PostToolUse, read-only", next: func() (process, error) { return s.begin(bash(readOnlyCommand), nothing) }},
		{name: "PostToolUse, command", next: func() (process, error) { return s.begin(bash("make"), nothing) }},
		{name: "PostToolUse, text edit", next: func() (process, error) { return s.beginEdit(1) }},
		{name: "PostToolUse, YAML edit", next: func() (process, error) { return s.beginEdit(0) }},
		{name: "PostToolUse, Go edit", next: func() (process, error) { return s.beginEdit(2) }},
		fixedCase("PostToolBatch", s.event("post-tool-batch", nil)),
		fixedCase("PreToolUse, another session's edit", other),
		fixedCase("SubagentStart", s.event("subagent-start", fields{"agent_id": "helper", "agent_type": "Explore"})),
		fixedCase("SubagentStop, no change", s.event("subagent-stop", fields{"agent_id": "helper", "agent_type": "Explore"})),
		fixedCase("ConfigChange", s.event("config-change", fields{"file_path": filepath.Join(s.repo, "NOTES.md")})),
		fixedCase("UserPromptSubmit", s.event("user-prompt-submit", fields{"prompt": "go on"})),
		fixedCase("SessionEnd", s.event("session-end", nil)),
		fixedCase("SessionStart", s.event("session-start", fields{"source": "resume"})),
	}
}

func (s *longSession) commands() (cases []*benchCase) {
	for line := range strings.SplitSeq(`guardrails status|guardrails statusline|guardrails config|guardrails log|guardrails explain make|guardrails tools list|`+
		`guardian status|guardian claim list|guardian handoff list|guardian audit|guardian doctor|guardian instrucoes status|`+
		`guardian index rebuild --lexical|guardian index search topic --lexical|guardian brief topic|guardian hook run pre-commit`, "|") {
		argv := strings.Fields(line)
		argv[0] = filepath.Join(filepath.Dir(s.binary), argv[0])
		cases = append(cases, fixedCase(line, process{argv: argv, anyOutput: true, mayFail: true}))
	}
	return cases
}

// stops come last, since a verdict ends what the session has pending.
func (s *longSession) stops() []*benchCase {
	changeAll := func() (process, error) {
		return s.begin(bash("make generate"), func() error { return s.write(0, s.workload.touched) })
	}
	passing := s.hook("long", "stop", nil)
	passing.want = "passed"
	return []*benchCase{
		{name: "PostToolUse, all files changed", next: changeAll},
		fixedCase("Interrupt", s.event("interrupt", nil)),
		{name: "Stop, all files changed", next: func() (process, error) { return passing, s.finish(s.beginEdit(1)) }},
		{name: "Stop, one text file changed", next: func() (process, error) { return passing, s.finish(s.beginEdit(1)) }},
		fixedCase("Stop, nothing changed", s.hook("long", "stop", nil)),
	}
}
