//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"guardrails/internal/events"
)

// clientCommands let a script act as the client. $SESSION and $AGENT say who is acting. Each prints
// the hooks' answers as "deny:", "ask:", "block:", "model:" and "user:" lines.
//
//	project             unpack testdata/project.txtar, keeping files that are there, and commit
//	commit              commit everything as a person, starting a repository if need be
//	edit FILE OLD NEW   the Edit tool; \n and \t are unescaped
//	write FILE SOURCE   the Write tool, with the content of $WORK/SOURCE
//	run COMMAND         the Bash tool
//	begin ID COMMAND    only its PreToolUse
//	end ID COMMAND JSON only its PostToolUse
//	hook EVENT [JSON]   any event, with more fields
//	capture NAME        set a variable to what $WORK/out holds
//	race N              N agents' whole Write calls at once
//
// A call that is asked about runs only if $APPROVE is set.
func clientCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, command := range map[string]func(client, []string){
		"project": client.project, "commit": client.commit, "edit": client.edit, "write": client.write, "run": client.run,
		"begin": client.begin, "end": client.end, "hook": client.hook, "race": client.race, "capture": client.capture,
	} {
		commands[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			fmt.Fprint(ts.Stdout()) // so that an empty answer replaces the last one
			command(client{ts}, args)
		}
	}
	return commands
}

type (
	client struct{ *testscript.TestScript }
	fields = map[string]any
)

func (c client) environment(extra ...string) (env []string) {
	for name := range strings.FieldsSeq(`PATH HOME TMPDIR WORK GOCACHE GOMODCACHE GOPROXY GOTOOLCHAIN GOFLAGS GOCOVERDIR GORACE GOSUMDB GOVULNDB
		GIT_CONFIG_NOSYSTEM GUARDIAN_ACTOR CLAUDE_PID GOLANGCI_LINT_CACHE DATABASE_URL TF_CLI_CONFIG_FILE`) {
		if value := c.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return append(append(env, "CLAUDE_CODE_SESSION_ID="+c.Getenv("SESSION")), extra...)
}

func (c client) shell(command string, env ...string) (output string, err error) {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Env = c.MkAbs("."), c.environment(env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// call runs one hook, which must answer with nothing or with one JSON object within the cap.
func (c client) call(event string, extra fields) (answer string, err error) {
	payload := fields{"session_id": c.Getenv("SESSION"), "cwd": c.MkAbs("."), "permission_mode": "default"}
	if agent := c.Getenv("AGENT"); agent != "" {
		payload["agent_id"], payload["agent_type"] = agent, "general-purpose"
	}
	maps.Copy(payload, extra)
	input, err := json.Marshal(payload)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.Command("guardrails", append([]string{"hook", event}, strings.Fields(c.Getenv("HOOK_FLAGS"))...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = c.MkAbs("."), c.environment("CLAUDE_PLUGIN_DATA="+c.Getenv("DATA")), bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		return "", fmt.Errorf("hook %s: %w: %s", event, err, &stderr)
	}
	if len(out) == 0 {
		return "", nil
	}
	var parsed struct {
		Decision, Reason, SystemMessage string
		HookSpecificOutput              struct{ PermissionDecision, PermissionDecisionReason, AdditionalContext string }
	}
	if err := json.Unmarshal(out, &parsed); err != nil {
		return "", fmt.Errorf("hook %s printed %q: %w", event, out, err)
	}
	size, specific := 0, parsed.HookSpecificOutput
	for _, part := range [][2]string{
		{parsed.Decision, parsed.Reason},
		{specific.PermissionDecision, specific.PermissionDecisionReason},
		{"model", specific.AdditionalContext},
		{"user", parsed.SystemMessage},
	} {
		if size += len(part[1]); part[1] != "" {
			answer += part[0] + ": " + part[1] + "\n"
		}
	}
	if size > events.MaxOutput {
		return "", fmt.Errorf("hook %s said %d characters", event, size)
	}
	return answer, nil
}

func (c client) send(event string, extra fields) string {
	answer, err := c.call(event, extra)
	c.Check(err)
	fmt.Fprint(c.Stdout(), answer)
	return answer
}

// tool sends the events around a tool, which is carried out unless the hook stops it.
func (c client) tool(name string, input fields, carryOut func() (output string, err error)) {
	count, _ := strconv.Atoi(c.Getenv("CALLS"))
	c.Setenv("CALLS", strconv.Itoa(count+1))
	call := fields{"tool_name": name, "tool_input": input, "tool_use_id": fmt.Sprint("call-", count)}
	answer := c.send("pre-tool-use", call)
	if strings.HasPrefix(answer, "deny:") || strings.HasPrefix(answer, "ask:") && c.Getenv("APPROVE") == "" {
		c.send("post-tool-batch", nil)
		return
	}
	output, err := carryOut()
	c.Logf("%s", output)
	if err != nil {
		call["error"] = output
		fmt.Fprintln(c.Stdout(), "tool failed:", output)
		c.send("post-tool-use-failure", call)
		return
	}
	call["tool_response"] = fields{"stdout": output}
	c.send("post-tool-use", call)
}

func (c client) project([]string) {
	archive, err := txtar.ParseFile("testdata/project.txtar")
	c.Check(err)
	for _, file := range archive.Files {
		if _, err := os.Stat(c.MkAbs(file.Name)); err != nil {
			c.Check(writeFile(c.MkAbs(file.Name), string(file.Data)))
		}
	}
	c.commit(nil)
}

func (c client) commit([]string) {
	output, err := c.shell("git init -q && git add -A && git commit -q --allow-empty -m person")
	c.Logf("%s", output)
	c.Check(err)
}

func (c client) edit(args []string) {
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t")
	path, old, replacement := c.MkAbs(args[0]), unescape.Replace(args[1]), unescape.Replace(args[2])
	if !strings.Contains(c.ReadFile(path), old) {
		c.Fatalf("%s does not hold %q:\n%s", path, old, c.ReadFile(path))
	}
	c.tool("Edit", fields{"file_path": path, "old_string": old, "new_string": replacement}, func() (string, error) {
		return "", writeFile(path, strings.Replace(c.ReadFile(path), old, replacement, 1))
	})
}

func (c client) write(args []string) {
	path, content := c.MkAbs(args[0]), c.ReadFile(c.Getenv("WORK")+"/"+args[1])
	c.tool("Write", fields{"file_path": path, "content": content}, func() (string, error) { return "", writeFile(path, content) })
}

func (c client) run(args []string) {
	c.tool("Bash", fields{"command": args[0]}, func() (string, error) { return c.shell(args[0]) })
}

func (c client) extra(args []string, base fields) fields {
	if len(args) > 0 {
		c.Check(json.Unmarshal([]byte(args[0]), &base))
	}
	return base
}

func bashCall(args []string) fields {
	return fields{"tool_name": "Bash", "tool_use_id": args[0], "tool_input": fields{"command": args[1]}}
}

func (c client) begin(args []string) { c.send("pre-tool-use", bashCall(args)) }

func (c client) end(args []string) { c.send("post-tool-use", c.extra(args[2:], bashCall(args))) }

func (c client) hook(args []string) { c.send(args[0], c.extra(args[1:], fields{})) }

func (c client) capture(args []string) {
	c.Setenv(args[0], strings.TrimSpace(c.ReadFile(c.Getenv("WORK")+"/out")))
}

func (c client) race(args []string) {
	count, err := strconv.Atoi(args[0])
	c.Check(err)
	failures := make([]error, count)
	var agents sync.WaitGroup
	for i := range count {
		agents.Go(func() {
			path := c.MkAbs(fmt.Sprintf("raced-%d.txt", i))
			call := fields{"tool_name": "Write", "tool_use_id": fmt.Sprint("race-", i), "tool_input": fields{"file_path": path, "content": "x"}}
			_, before := c.call("pre-tool-use", call)
			written := os.WriteFile(path, []byte("x"), 0o644)
			_, after := c.call("post-tool-use", call)
			failures[i] = errors.Join(before, written, after)
		})
	}
	agents.Wait()
	c.Check(errors.Join(failures...))
}
