package effects

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/secrets"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxEntries = 100_000 // of folders, listed for one call
	maxFields  = 20_000  // from one word
)

var errTooMany = errors.New("too many files")

// variables is the shell's view for one expansion.
type variables struct {
	*shell
	// optional names have a fallback in the word, as in ${NAME:-x}, so they are unset rather than unknown.
	optional []string
}

func (v variables) Get(name string) expand.Variable {
	if value := v.variable(name); value.IsSet() || slices.Contains(v.optional, name) ||
		name == "IFS" || strings.HasPrefix(name, "HOME ") || strings.Trim(name, "0123456789") == "" {
		return value
	}
	origins := []origin{{variable: name}}
	if name == strings.ToLower(name) && len(v.sourced) == 0 {
		origins = nil
	}
	for _, from := range v.sourced {
		from.filter = from.filter.then(eachLine(func(line string) (string, bool) {
			return line, strings.HasPrefix(strings.TrimPrefix(line, "export "), name+"=") && secrets.Holds(line)
		}))
		origins = append(origins, from)
	}
	return text(v.unknown("$"+name, origins...))
}

func (v variables) Each(func(string, expand.Variable) bool) {}

func (v variables) Set(name string, value expand.Variable) error {
	v.setVariable(name, value)
	return nil
}

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// variable is unset when neither the command nor our own environment gives a value.
func (s *shell) variable(name string) expand.Variable {
	for scope := s; scope != nil; scope = scope.parent {
		if value, ok := scope.vars[name]; ok {
			return value
		}
	}
	if n, err := strconv.Atoi(name); err == nil {
		if n >= 0 && n < len(s.params) {
			return text(s.params[n])
		}
		return expand.Variable{}
	}
	switch name {
	case "@", "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.params[1:]}
	case "#":
		return text(strconv.Itoa(len(s.params) - 1))
	case "PWD":
		return text(s.dir)
	case "IFS", "OLDPWD", "_":
		return expand.Variable{}
	case "HOME":
		if s.remote != nil {
			return text("/~")
		}
		return text(s.env.Home)
	}
	return s.inherited(name)
}

func (s *shell) inherited(name string) expand.Variable {
	value := s.env.Getenv(name)
	switch {
	case value == "" && name == "TMPDIR":
		return text("/tmp")
	case value == "" && name == "SHELL":
		return text("/bin/sh")
	case value == "" || s.remote != nil:
		return expand.Variable{}
	case secrets.IsSecretName(name) || strings.Contains(value, "@"):
		// Its value must not reach a message.
		return text(s.unknown("$"+name, origin{variable: name}))
	}
	return text(value)
}

func (s *shell) set(name, value string) { s.setVariable(name, text(value)) }

func (s *shell) setVariable(name string, value expand.Variable) {
	if s.vars == nil {
		s.vars = map[string]expand.Variable{}
	}
	s.vars[name] = value
}

func (s *shell) export(name string) {
	if len(s.exported) < 256 && !slices.Contains(s.exported, name) {
		s.exported = append(s.exported, name)
	}
}

func (s *shell) assign(assign *syntax.Assign) {
	if assign.Name == nil || assign.Naked {
		return
	}
	name := assign.Name.Value
	before := expand.Variable{}
	if assign.Append || assign.Index != nil {
		before = s.variable(name)
	}
	list := expand.Variable{Set: true, Kind: expand.Indexed, List: slices.Clip(before.List)}
	switch {
	case assign.Array != nil:
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				list.List = append(list.List, s.fields([]*syntax.Word{element.Value})...)
			}
		}
	case assign.Index != nil:
		list.List = append(list.List, s.word(assign.Value))
	default:
		s.spend(len(before.Str))
		s.set(name, before.Str+s.expandWith(expand.AssignValue, assign.Value))
		return
	}
	s.spend(len(list.List))
	s.setVariable(name, list)
}

func (s *shell) declare(decl *syntax.DeclClause) stream {
	exports, named := decl.Variant.Value == "export", false
	for _, assign := range decl.Args {
		if assign.Name != nil {
			named = true
			if s.assign(assign); exports {
				s.export(assign.Name.Value)
			}
			continue
		}
		for _, field := range s.fields([]*syntax.Word{assign.Value}) {
			if name, value, ok := strings.Cut(field, "="); ok && syntax.ValidName(name) {
				if s.set(name, value); exports {
					s.export(name)
				}
			}
			exports = exports || field == "-x"
			named = named || !argv.Listed("-p -x -px -xp", field)
			s.sourced = append(s.sourced, s.emit(field).origins...)
		}
	}
	if !named && argv.Listed("export declare typeset", decl.Variant.Value) {
		return s.environment()
	}
	return literal("")
}

// environment is what env prints.
func (s *shell) environment() stream {
	return stream{origins: append(slices.Clip(s.sourced), origin{variable: "*", remote: s.remoteName()})}
}

func (s *shell) config(word *syntax.Word) *expand.Config {
	view := variables{shell: s}
	syntax.Walk(word, func(node syntax.Node) bool {
		if param, ok := node.(*syntax.ParamExp); ok && param.Exp != nil && param.Param != nil && strings.ContainsAny(param.Exp.Op.String(), "-=+") {
			view.optional = append(view.optional, param.Param.Value)
		}
		_, nested := node.(*syntax.Stmt)
		return !nested
	})
	cfg := &expand.Config{
		Env: view, ExtGlob: true, DotGlob: s.globs.dot, GlobStar: s.globs.star, NullGlob: s.globs.null,
		CmdSubst: func(w io.Writer, subst *syntax.CmdSubst) error {
			_, err := io.WriteString(w, s.substitute(subst))
			return err
		},
		ProcSubst: func(subst *syntax.ProcSubst) (string, error) { return s.pipeFile(subst), nil },
	}
	if s.remote == nil && isKnown(s.dir) {
		cfg.ReadDir2 = func(path string) ([]fs.DirEntry, error) {
			entries, err := s.readDir(path)
			if errors.Is(err, fs.ErrNotExist) && filepath.Clean(path) == filepath.Clean(s.dir) {
				return nil, nil // a folder that the command has yet to make
			}
			return entries, err
		}
	}
	return cfg
}

func (w *walker) readDir(path string) ([]fs.DirEntry, error) {
	if w.entries > maxEntries {
		return nil, errTooMany
	}
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return nil, cmp.Or(err, fs.ErrInvalid)
	}
	entries, err := os.ReadDir(path)
	w.entries += len(entries) + 1
	return entries, err
}

func (s *shell) substitute(subst *syntax.CmdSubst) string {
	child := s.subshell()
	if len(subst.Stmts) == 1 && subst.Stmts[0].Cmd == nil { // $(<file)
		in, outputs := child.redirects(subst.Stmts[0].Redirs, stream{})
		return s.capture(child.route(in, outputs), "$(<…)")
	}
	runs := len(s.out.Runs)
	out := child.exit(child.stmts(subst.Stmts, stream{}))
	source := "$(…)"
	if runs < len(s.out.Runs) {
		source = "$(" + s.out.Runs[runs].Program + " …)"
	}
	return s.capture(out, source)
}

// capture turns a stream into a value. What comes from a secret file stays unknown, and keeps its origin.
func (s *shell) capture(out stream, source string) string {
	if !slices.ContainsFunc(out.origins, func(o origin) bool { return o.path != "" && secrets.IsSecretPath(o.path) }) {
		if text, known := out.read(); known && s.spend(len(text)) {
			// From here on the text cannot be followed, so it counts as shown.
			s.deliver(stream{origins: slices.DeleteFunc(slices.Clone(out.origins), func(o origin) bool { return o.path == "" })}, Shown, "")
			return text
		}
	}
	if out.swept != "" {
		return out.swept + "/" + s.unknown("…", out.origins...)
	}
	return s.unknown(source, out.origins...)
}

func (s *shell) pipeFile(subst *syntax.ProcSubst) string {
	content := s.subshell().stmts(subst.Stmts, stream{})
	name := fmt.Sprintf("/dev/fd/%d", 63+len(s.files))
	s.files[name] = file{content: content}
	return name
}

// substitutionsIn runs the commands inside an expression whose value we do not need.
func (s *shell) substitutionsIn(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		stmt, isStmt := node.(*syntax.Stmt)
		if isStmt {
			s.subshell().stmt(stmt, stream{})
		}
		return !isStmt
	})
}

func (s *shell) fields(words []*syntax.Word) []string {
	var all []string
	for _, word := range words {
		if plain := word.Lit(); plain != "" && !strings.ContainsAny(plain, `\*?[{~`) && s.spend(len(plain)) {
			all = append(all, plain)
			continue
		}
		start := len(all)
		for field, err := range expand.FieldsSeq(s.config(word), word) {
			if err != nil || len(all)-start > maxFields || !s.spend(len(field)+1) {
				all = append(all, s.giveUp(word))
				break
			}
			all = append(all, field)
		}
	}
	return all
}

func (s *shell) word(word *syntax.Word) string { return s.expandWith(expand.Literal, word) }

func (s *shell) expandWith(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word) string {
	if word == nil {
		return ""
	}
	value, err := how(s.config(word), word)
	if err != nil || !s.spend(len(value)) {
		return s.giveUp(word)
	}
	return value
}

// giveUp stands in for a word that cannot be expanded, whose commands may run all the same.
func (s *shell) giveUp(word *syntax.Word) string {
	s.substitutionsIn(word)
	var source strings.Builder
	if s.out.Refused != "" || syntax.NewPrinter().Print(&source, word) != nil {
		return s.unknown("…")
	}
	return s.unknown(source.String())
}
