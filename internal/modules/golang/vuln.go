package golang

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const (
	vulnName = "govulncheck"
	// databaseWait bounds the first scan, for a network that drops packets without a word.
	databaseWait = 20 * time.Second
)

// vulnCheck looks for vulnerabilities that the unit's packages reach, and for any in the modules named by required.
func (u unit) vulnCheck(required []string) modules.Check {
	return modules.Check{
		Name: vulnName, Scope: u.scope(), Stage: modules.Analyse, OnDisk: true,
		Inputs: func(t tree.Tree, key io.Writer) bool {
			_, _ = fmt.Fprintln(key, required, time.Now().Truncate(time.Hour).Unix()) // the database changes too
			return u.in(t).inputs(t, key, toolmgr.Go, toolmgr.Govulncheck)
		},
		Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
			return u.in(target.Tree).vulnerabilities(ctx, target.Tree, required)
		},
	}
}

// vulnMessage is an object in govulncheck's JSON stream.
type vulnMessage struct {
	Config, Progress *struct{}
	OSV              *struct{ ID, Summary string }
	Finding          *struct {
		OSV   string
		Fixed string `json:"fixed_version"`
		// Trace leads from the vulnerable symbol up to our code. Of a module or package it has only that.
		Trace []struct {
			Module, Version, Package, Function string
			Position                           *struct {
				Filename string
				Line     int
			}
		}
	}
}

var errNoDatabase = errors.New("the vulnerability database cannot be reached, so changed imports and requirements are not checked against it")

func (u unit) vulnerabilities(ctx context.Context, t tree.Tree, required []string) (modules.Result, error) {
	if len(u.dirs) == 0 {
		return modules.Result{}, nil
	}
	binary, err := u.env.Tools.Resolve(ctx, toolmgr.Govulncheck)
	if err != nil {
		return modules.Result{}, err
	}
	// The call graph takes seconds, and is needed only if a vulnerable package is imported at all.
	quick, cancel := context.WithTimeout(ctx, databaseWait)
	defer cancel()
	messages, err := u.scan(quick, t, binary, "package")
	if errors.Is(err, toolmgr.ErrTimeout) && ctx.Err() == nil || slices.ContainsFunc(messages, func(m vulnMessage) bool {
		return m.Finding != nil && len(m.Finding.Trace) > 0 && m.Finding.Trace[0].Package != ""
	}) {
		messages, err = u.scan(ctx, t, binary, "symbol")
	}
	if errors.Is(err, errNoDatabase) {
		return modules.Result{Notes: []string{vulnName + ": " + err.Error()}}, nil
	}
	return modules.Result{Findings: u.vulnFindings(t, messages, required)}, err
}

func (u unit) scan(ctx context.Context, t tree.Tree, binary, level string) ([]vulnMessage, error) {
	args := []string{"-format=json", "-scan=" + level}
	if tags := u.variant.allTags(u.env); len(tags) > 0 {
		args = append(args, "-tags="+strings.Join(tags, ","))
	}
	if database := u.env.Tools.Getenv("GOVULNDB"); database != "" {
		args = append(args, "-db="+database)
	}
	out, err := u.env.Tools.Run(ctx, toolmgr.Command{Path: binary, Args: append(args, u.patterns(t)...), Dir: t.Abs(u.module.dir), Env: u.module.env(t)})
	messages, decodeErr := decodeAll[vulnMessage](out.Stdout)
	// It asks the database for its date before it prints anything, and for its entries after the first progress.
	waiting := len(messages) == 0 || messages[len(messages)-1].Progress != nil && !bytes.Contains(out.Stdout, []byte("Checking the code"))
	switch {
	case errors.Is(err, toolmgr.ErrTimeout) && waiting && level == "package",
		bytes.Contains(out.Stderr, []byte("fetching vulnerabilities")), bytes.Contains(out.Stderr, []byte("creating client")):
		return nil, errNoDatabase
	case err != nil:
		return nil, err
	case out.ExitCode != 0:
		return nil, out.Failure()
	case decodeErr != nil || len(messages) == 0 || messages[0].Config == nil:
		return nil, errors.New("it printed no report that we can read")
	}
	return messages, nil
}

func (u unit) vulnFindings(t tree.Tree, messages []vulnMessage, required []string) (findings []feedback.Finding) {
	manifest, _ := t.ReadFile(u.module.manifest())
	summaries, seen := map[string]string{}, map[string]bool{}
	for _, message := range messages {
		if message.OSV != nil {
			summaries[message.OSV.ID] = message.OSV.Summary
		}
		found := message.Finding
		if found == nil || len(found.Trace) == 0 {
			continue
		}
		flaw, caller := found.Trace[0], found.Trace[len(found.Trace)-1]
		finding := feedback.Finding{
			Check: vulnName, Rule: found.OSV, Severity: feedback.Unclean, Path: u.module.manifest(), Line: lineOfModule(manifest, flaw.Module),
			Hint: "move to the fixed version with go get, or do without the vulnerable code",
		}
		switch {
		case flaw.Function != "":
			finding.Subject, finding.Message = "reached", "reaches "+flaw.Package+"."+flaw.Function
			if caller.Position != nil {
				finding.Path, finding.Line = path.Join(u.module.dir, caller.Position.Filename), caller.Position.Line
			}
			finding.Elsewhere = flaw.Module == "stdlib"
		case flaw.Package == "" && slices.Contains(required, flaw.Module):
			finding.Subject, finding.Message = "required", "requires "+flaw.Module+"@"+flaw.Version
		default:
			continue
		}
		fix := "no fixed version is known"
		if found.Fixed != "" {
			fix = "fixed in " + strings.Replace(flaw.Module+"@"+found.Fixed, "stdlib@v", "Go ", 1)
		}
		finding.Message += ": " + cmp.Or(summaries[found.OSV], "a known vulnerability") + "; " + fix
		if key := found.OSV + finding.Subject; !seen[key] {
			seen[key], findings = true, append(findings, finding)
		}
	}
	return findings
}
