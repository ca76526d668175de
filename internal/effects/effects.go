package effects

import (
	"fmt"
	"strings"

	"guardrails/internal/argv"
)

// Limits on what is analysed. A call past one of them is Refused.
const (
	MaxCommand = 1 << 20 // bytes
	MaxDepth   = 64      // levels of nesting, wrappers and function calls
	maxSteps   = 50_000  // statements, with loops unrolled
	MaxFiles   = 25_000  // written or deleted
)

// Env is what a call's meaning depends on, besides the file system.
type Env struct {
	Home   string
	Getenv func(name string) string
}

// Effects is the prediction for one call. Every path is absolute and clean, with symlinks resolved
// as far as the operation itself follows them.
type Effects struct {
	Writes  []Write // one for each path
	Deletes []Delete
	Runs    []Run
	Reads   []Read
	// Unresolved lists the deletions whose target is known only when the command runs, or is on another machine.
	Unresolved []Unresolved
	// Refused says which limit the call is past. The other fields are then incomplete.
	Refused string
	// Unparsed is the first syntax error, after which a shell runs nothing more of that text.
	Unparsed string
	// ReadOnly is set when the call is known to change no file in any worktree.
	ReadOnly bool
}

// Write creates or changes a file.
type Write struct {
	Path string
	// Tree means some files below Path, as with a formatter run on a folder.
	Tree bool
	// Content predicts the whole file after the call, and is nil when that is unknown. It may read the file.
	Content func() (after []byte, known bool)
	// Added is text known to go into the file when Content cannot tell where.
	Added string
	// Generated means that a tool derives the content itself, as a package manager does its lockfile.
	Generated bool
	// Replaces means that the new content owes nothing to the old, unlike an append or an edit.
	Replaces bool
	// By is the program that writes, ">" for a redirect, and empty for an edit tool.
	By string
}

// Delete removes a file or, with Tree, a folder and all below it.
type Delete struct {
	Path string
	Tree bool
	// MovedTo is the new path when the deletion is one half of a move.
	MovedTo string
	// By is the program that deletes, and empty for an edit tool.
	By string
	// Swept is the folder whose listing gave Path, as with find, and empty when the command names Path.
	Swept string
}

// Unresolved is a deletion that cannot be tied to a file here.
type Unresolved struct {
	By     string
	Target string // as the command spells it
	Tree   bool
	// Glob covers all that Target can stand for, and is empty when that could be anything.
	Glob   string
	Remote string // the host or container, if any
}

// Use is where the text of a Read ends up.
type Use int

// Text that a program only consumes, counts or tests is no Read.
const (
	Shown  Use = iota // in the call's output
	Sent              // to another machine
	Copied            // into a file
)

// Read is text that leaves a file or the environment.
type Read struct {
	Path string
	// Variable is set in place of Path: the name of an environment variable, or "*" for all of them.
	Variable string
	Use      Use
	To       string // the file for Copied, the program for Sent
	Remote   string // the host or container that Path is on
	// Scan is set when the files below Path are read.
	Scan *Scan
	// Filter predicts what is left of a file's content after the pipeline. It is nil when all of it is.
	// When the prediction is not exact, left is the input of the first program that it could not follow.
	Filter func(content string) (left string, exact bool)
}

// Scan says which files below a folder a program reads.
type Scan struct {
	// Visits takes a slash-separated path from the folder. With unlessIgnored, git's ignore rules have the last word.
	Visits func(rel string) (visits, unlessIgnored bool)
}

// Run starts a program, with wrappers such as sudo, env and bash -c seen through.
type Run struct {
	Program string   // base name
	Args    []string // expanded; a part that cannot be resolved keeps its source text
	Dir     string
	Env     map[string]string // variables that the command sets for it
	// Remote is the host or container that it runs in, and empty for this machine.
	Remote string
	// Stdin predicts the program's input, with unresolved parts as source text.
	Stdin func() string
	// Shown means that its output reaches the model, not a variable, a file or another program.
	Shown bool
	// Saved means that its output goes into a file.
	Saved bool
	// unresolved holds the source text of the parts of Args and Dir that are not known.
	unresolved []string
}

// Parse splits the arguments into options and operands.
func (r Run) Parse(spec argv.Spec) argv.Args { return argv.Parse(r.Args, spec) }

// Resolved reports whether Dir, an argument or a part of one is known for certain.
func (r Run) Resolved(text string) bool {
	for _, source := range r.unresolved {
		if strings.Contains(text, source) {
			return false
		}
	}
	return true
}

// Of predicts the effects of a call.
func Of(call Call, env Env) Effects {
	if call.Kind == Foreign {
		return Effects{}
	}
	sh := newShell(call.Dir, env)
	switch {
	case call.Kind.IsCommand() && len(call.Text) > MaxCommand:
		sh.refuse(fmt.Sprintf("the command is longer than %d MiB", MaxCommand>>20))
	case call.Kind == Shell:
		sh.deliver(sh.script(call.Text, stream{}), Shown, "")
	case call.Kind == PowerShell:
		sh.deliver(sh.powerShell(call.Text), Shown, "")
	default:
		sh.tool(call)
	}
	return sh.finish()
}
