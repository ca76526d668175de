package modules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Linter is a tool that reads files and prints findings.
type Linter struct {
	Tool toolmgr.Tool
	// Name is the check's, if not the tool's.
	Name string
	// Dir is where the tool runs.
	Dir string
	// Files are what it checks, deleted ones too: the baseline has them, and their findings may have moved.
	Files []string
	// Reads are the other files that it looks at, such as its configuration.
	Reads []string
	// Inputs adds to the cache key what is not among those.
	Inputs func(t tree.Tree, key io.Writer) bool
	Run    func(ctx context.Context, call Call) (Result, error)
}

// Check plans the linter's run, for an edit and the gate alike, so that one's result serves the other.
func (l Linter) Check(env Env) Check {
	if l.Name == "" {
		l.Name = l.Tool.Name
	}
	reads := slices.Concat(l.Files, l.Reads)
	return Check{
		Name: l.Name, Scope: l.Files, Stage: Analyse, OnDisk: true, Reads: reads, Deferrable: true,
		Inputs: func(t tree.Tree, key io.Writer) bool {
			_, _ = fmt.Fprintln(key, t.Root, l.Dir)
			KeyFiles(t, key, reads...)
			return env.KeyTool(key, l.Tool) && (l.Inputs == nil || l.Inputs(t, key))
		},
		Run: func(ctx context.Context, target Target) (Result, error) {
			call := Call{Env: env, Tree: target.Tree, Dir: l.Dir, Files: HandWritten(target.Tree, l.Files)}
			if len(call.Files) == 0 {
				return Result{}, nil
			}
			var err error
			if call.Program, err = env.Tools.Resolve(ctx, l.Tool); err != nil {
				return Result{}, err
			}
			result, err := l.Run(ctx, call)
			return named(l.Name, result), err
		},
	}
}

// named puts findings under their check. Their severity is the tool's to raise.
func named(check string, result Result) Result {
	for i := range result.Findings {
		finding := &result.Findings[i]
		if finding.Check = check; finding.Hint == "" && finding.Severity == feedback.Unclean {
			finding.Hint = "fix the cause; a suppression needs the user's approval"
		}
	}
	return result
}

// AsDependents marks checks as being of code that only uses what changed.
func AsDependents(checks []Check) []Check {
	for i := range checks {
		checks[i].Dependents = true
	}
	return checks
}

// BuiltIn plans a check that needs no tool, and is quicker than a look in the cache.
func BuiltIn(name string, files []string, inspect func(ctx context.Context, t tree.Tree, file string, content []byte) []feedback.Finding) Check {
	return Check{
		Name: name, Scope: files, Stage: Analyse,
		Run: func(ctx context.Context, target Target) (result Result, err error) {
			for _, file := range HandWritten(target.Tree, files) {
				content, err := target.ReadFile(file)
				if err != nil {
					return result, err
				}
				for _, finding := range inspect(ctx, target.Tree, file, Plain(content)) {
					finding.Path = file
					result.Findings = append(result.Findings, finding)
				}
			}
			return named(name, result), nil
		},
	}
}

// ManifestChecks plans a built-in check of the changed files that have a name, such as package.json.
func ManifestChecks(name string, changed []string, inspect func(ctx context.Context, t tree.Tree, file string, content []byte) []feedback.Finding) []Check {
	files := Keep(changed, func(file string) bool {
		return path.Base(file) == name && HasExtension(file, path.Ext(name)) && !Within(file, "templates", "template")
	})
	if len(files) == 0 {
		return nil
	}
	return []Check{BuiltIn(name, files, inspect)}
}

// Call is a tool that is about to run on a tree.
type Call struct {
	Env     Env
	Tree    tree.Tree
	Program string
	Dir     string
	Files   []string // those that the tree has
	Vars    []string // for its environment
}

// Run runs the tool in its folder.
func (c Call) Run(ctx context.Context, args ...string) (toolmgr.Output, error) {
	return c.Env.Tools.Run(ctx, toolmgr.Command{Path: c.Program, Args: args, Dir: c.Tree.Abs(c.Dir), Env: append([]string{"NO_COLOR=1"}, c.Vars...)})
}

// JSON runs the tool and decodes what it prints. An exit status of 1 is the usual one for findings.
func (c Call) JSON(ctx context.Context, into any, args ...string) error {
	out, err := c.Run(ctx, args...)
	if err == nil && (out.ExitCode > 1 || json.Unmarshal(out.Stdout, into) != nil) {
		return Unreadable(out)
	}
	return err
}

// DecodeObject reads a JSON object that starts a line, after any warnings.
func DecodeObject(output []byte, into any) bool {
	_, rest, _ := strings.Cut("\n"+string(output), "\n{")
	return json.Unmarshal([]byte("{"+rest), into) == nil
}

// ErrNoReport means that a tool printed something other than the report that we asked for.
var ErrNoReport = errors.New("gave no report that we can read")

// Unreadable is ErrNoReport with what was printed.
func Unreadable(out toolmgr.Output) error {
	return fmt.Errorf("%w, and %w", ErrNoReport, out.Failure())
}

// Args are the call's files as arguments.
func (c Call) Args() (args []string) {
	for _, file := range c.Files {
		args = append(args, c.Arg(file))
	}
	return args
}

// Arg is a path as seen from the tool's folder, in a form that is not taken for a flag.
func (c Call) Arg(file string) string {
	rel := tree.Tree{Root: c.Tree.Abs(c.Dir)}.Rel(c.Tree.Abs(file))
	if strings.HasPrefix(rel, "-") || strings.HasPrefix(rel, "@") {
		return "./" + rel
	}
	return rel
}

// Path is the inverse of Arg, and takes absolute paths too. A copy's links lead back into the worktree.
func (c Call) Path(printed string) string {
	if !filepath.IsAbs(printed) {
		printed = filepath.Join(c.Tree.Abs(c.Dir), printed)
	}
	if rel := c.Env.Tree.Rel(printed); filepath.IsLocal(rel) && !filepath.IsLocal(c.Tree.Rel(printed)) {
		return rel
	}
	return c.Tree.Rel(printed)
}

// Finding is a linter's complaint about a line.
func (c Call) Finding(printed string, line int, rule, message string) feedback.Finding {
	return feedback.Finding{Rule: rule, Severity: feedback.Unclean, Path: c.Path(printed), Line: line, Message: message}
}

// SyntaxError is the finding for a file that cannot be parsed.
func SyntaxError(file string, line int, message string) feedback.Finding {
	return feedback.Finding{Rule: "syntax", Severity: feedback.Broken, Path: file, Line: line, Message: message}
}
