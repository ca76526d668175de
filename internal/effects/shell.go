package effects

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// status is a statement's exit status, as far as it can be told without running anything.
type status int

const (
	either status = iota
	succeeds
	fails
)

// walker is what all the shells of one call share.
type walker struct {
	// listed maps each path that git has listed to the folder of that listing.
	listed map[string]string

	env      Env
	out      Effects
	files    map[string]file
	moves    []int // indexes in out.Deletes
	unknowns []unknown
	status   status
	// changes is set by a known change, and opaque by a program that could do anything.
	changes, opaque              bool
	depth, steps, entries, bytes int
}

// shell is one shell process, or one program that runs others. Every branch that may run is walked.
type shell struct {
	*walker
	parent   *shell
	dir      string
	dirStack []string
	vars     map[string]expand.Variable
	funcs    map[string]*syntax.Stmt
	params   []string // from $0 on
	exported []string
	sourced  []origin
	traps    []string
	remote   *place
	swept    string
	errexit  bool
	traces   bool // set -x, which prints each assignment
	globs    globOptions
}

type globOptions struct{ dot, star, null bool }

func newShell(dir string, env Env) *shell {
	if env.Getenv == nil {
		env.Getenv = func(string) string { return "" }
	}
	return &shell{walker: &walker{env: env, files: map[string]file{}}, dir: dir, params: []string{"bash"}}
}

func (s *shell) subshell() *shell {
	child := *s
	child.parent, child.vars, child.funcs, child.traps = s, nil, nil, nil
	child.exported, child.sourced, child.dirStack = slices.Clip(s.exported), slices.Clip(s.sourced), slices.Clip(s.dirStack)
	return &child
}

func (w *walker) refuse(why string) {
	if w.out.Refused == "" {
		w.out.Refused = why
	}
}

// enter counts one step and one level. The caller must leave, whatever the answer.
func (w *walker) enter() bool {
	w.depth++
	w.steps++
	if w.depth > MaxDepth {
		w.refuse(fmt.Sprintf("the command is nested more than %d levels deep", MaxDepth))
	} else if w.steps > maxSteps {
		w.refuse(fmt.Sprintf("the command has more than %d steps", maxSteps))
	}
	return w.out.Refused == ""
}

func (w *walker) leave() { w.depth-- }

// spend counts text that the analysis makes or parses, which a loop could otherwise multiply without bound.
func (w *walker) spend(bytes int) bool {
	if w.bytes += bytes; w.bytes > maxText {
		w.refuse(fmt.Sprintf("the command expands to more than %d MiB", maxText>>20))
	}
	return w.out.Refused == ""
}

// script runs source text as a whole process, traps included.
func (s *shell) script(text string, in stream) stream {
	return s.exit(s.eval(text, in))
}

func (s *shell) exit(out stream) stream {
	traps := s.traps
	s.traps = nil
	for _, trap := range traps {
		out = concat(out, s.eval(trap, stream{}))
	}
	return out
}

// eval runs source text in this shell. Like a shell, it runs the statements before a syntax error.
func (s *shell) eval(text string, in stream) stream {
	if !s.spend(len(text)) {
		return stream{}
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	stmts, err := parse(text, syntax.LangBash)
	if err != nil {
		s.opaque = true
		if strings.Contains(err.Error(), "nesting is deeper") {
			s.refuse(fmt.Sprintf("the command is nested more than %d levels deep", MaxDepth))
		} else if zsh, zshErr := parse(text, syntax.LangZsh); zshErr == nil {
			stmts = zsh // the login shell on macOS
		} else if s.out.Unparsed == "" {
			s.out.Unparsed = s.spell(err.Error())
		}
	}
	return s.stmts(stmts, in)
}

func parse(text string, language syntax.LangVariant) ([]*syntax.Stmt, error) {
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			return stmts, err
		}
		stmts = append(stmts, stmt)
	}
	return stmts, nil
}

func (s *shell) stmts(list []*syntax.Stmt, in stream) stream {
	var outs []stream
	for _, stmt := range list {
		before := s.dir
		outs = append(outs, s.stmt(stmt, in))
		// After "cd missing; ..." the rest runs where we were.
		if _, plain := stmt.Cmd.(*syntax.CallExpr); plain && s.dir != before && !s.errexit && s.surelyMissing(s.dir) {
			s.dir = before
		}
	}
	return concat(outs...)
}

func (s *shell) surelyMissing(name string) bool {
	_, located := s.locate(name, true)
	return located && !s.opaque && !s.changes && !s.exists(name)
}

func (s *shell) stmt(stmt *syntax.Stmt, in stream) stream {
	defer s.leave()
	if !s.enter() {
		return stream{}
	}
	if stmt.Background {
		s = s.subshell()
	}
	in, outputs := s.redirects(stmt.Redirs, in)
	s.status = either
	out := s.command(stmt.Cmd, in)
	if stmt.Negated && s.status != either {
		s.status = succeeds + fails - s.status
	}
	return s.route(out, outputs)
}

func (s *shell) command(cmd syntax.Command, in stream) stream {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return s.call(cmd, in)
	case *syntax.BinaryCmd:
		return s.chain(cmd, in)
	case *syntax.Block:
		return s.stmts(cmd.Stmts, in)
	case *syntax.Subshell:
		child := s.subshell()
		return child.exit(child.stmts(cmd.Stmts, in))
	case *syntax.FuncDecl:
		s.define(cmd)
	case *syntax.DeclClause:
		return s.declare(cmd)
	case *syntax.TestClause:
		s.substitutionsIn(cmd)
		s.status = s.testExpr(cmd.X)
	default:
		out := s.compound(cmd, in)
		s.status = either
		return out
	}
	return literal("")
}

func (s *shell) compound(cmd syntax.Command, in stream) stream {
	switch cmd := cmd.(type) {
	case *syntax.IfClause:
		return s.branch(cmd, in)
	case *syntax.ForClause:
		return s.forLoop(cmd, in)
	case *syntax.WhileClause:
		return s.whileLoop(cmd, in)
	case *syntax.CaseClause:
		s.word(cmd.Word)
		var outs []stream
		for _, item := range cmd.Items {
			outs = append(outs, s.stmts(item.Stmts, in))
		}
		return concat(outs...).scrambled()
	case *syntax.ArithmCmd, *syntax.LetClause:
		s.substitutionsIn(cmd)
		return literal("")
	}
	// time, coproc and the forms of other shells: whatever they hold may run.
	var outs []stream
	syntax.Walk(cmd, func(node syntax.Node) bool {
		stmt, isStmt := node.(*syntax.Stmt)
		if isStmt {
			outs = append(outs, s.stmt(stmt, in))
		}
		return !isStmt
	})
	return concat(outs...)
}

func (s *shell) define(decl *syntax.FuncDecl) {
	if decl.Name == nil {
		s.stmt(decl.Body, stream{}) // zsh runs a function with no name at once
		return
	}
	if s.funcs == nil {
		s.funcs = map[string]*syntax.Stmt{}
	}
	s.funcs[decl.Name.Value] = decl.Body
}

func (s *shell) function(name string) *syntax.Stmt {
	for scope := s; scope != nil; scope = scope.parent {
		if body, ok := scope.funcs[name]; ok {
			return body
		}
	}
	return nil
}

func (s *shell) call(call *syntax.CallExpr, in stream) stream {
	args := s.fields(call.Args)
	if len(args) == 0 {
		for _, assign := range call.Assigns {
			s.assign(assign)
		}
		s.status = either
		return literal("")
	}
	if len(call.Assigns) > 0 {
		s = s.subshell()
		for _, assign := range call.Assigns {
			s.assign(assign)
			s.export(assign.Name.Value)
		}
	}
	s.status = either
	if body := s.function(args[0]); body != nil {
		defer func(before []string) { s.params, s.status = before, either }(s.params)
		s.params = args
		return s.stmt(body, in)
	}
	return s.run(args, in)
}
