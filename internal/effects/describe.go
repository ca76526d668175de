package effects

import (
	"path/filepath"
	"strconv"
	"strings"

	"guardrails/internal/secrets"
)

// Line is one effect in words.
type Line struct {
	Verb   string `json:"verb"`
	Object string `json:"object"`
}

// Describe lists the effects for a person, with secrets masked and paths from dir where they lie in it.
func (e Effects) Describe(dir string) []Line {
	dir = resolve(dir)
	name := func(path string, tree bool) string {
		if Within(path, dir) {
			path, _ = filepath.Rel(dir, path)
		}
		if tree {
			return strings.TrimSuffix(path, "/") + "/"
		}
		return path
	}
	var described []Line
	seen := map[Line]bool{}
	add := func(verb, object, remote string) {
		if remote != "" {
			object += " (in " + remote + ")"
		}
		if line := (Line{verb, secrets.Mask(object)}); !seen[line] {
			described, seen[line] = append(described, line), true
		}
	}
	for _, run := range e.Runs {
		add("runs", run.String(), run.Remote)
	}
	for _, read := range e.Reads {
		object := name(read.Path, read.Scan != nil)
		if read.Variable != "" {
			object = "$" + read.Variable
		}
		if read.Use == Copied {
			object += " to " + name(read.To, false)
		}
		add([...]string{Shown: "reads", Sent: "sends", Copied: "copies"}[read.Use], object, read.Remote)
	}
	for _, write := range e.Writes {
		add("writes", name(write.Path, write.Tree), "")
	}
	for _, del := range e.Deletes {
		if del.MovedTo != "" {
			add("moves", name(del.Path, del.Tree)+" to "+name(del.MovedTo, del.Tree), "")
		} else {
			add("deletes", name(del.Path, del.Tree), "")
		}
	}
	for _, target := range e.Unresolved {
		add("deletes", target.Target, target.Remote)
	}
	if e.Unparsed != "" {
		add("skips", "what follows a syntax error at "+e.Unparsed, "")
	}
	return described
}

func (r Run) String() string {
	words := []string{r.Program}
	for _, arg := range r.Args {
		if arg = secrets.Mask(arg); arg == "" || strings.ContainsAny(arg, " \t\n") {
			arg = strconv.Quote(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}
