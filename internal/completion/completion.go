// Package completion completes a command line from its kong model. The shells' scripts only ask, so they never go stale.
package completion

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Request is the first argument with which a script calls a program. The words so far follow it.
const Request = "__complete"

// Mark is in each script, and tells our files from others of the same name.
const Mark = "# Completes guardrails and guardian, by asking them."

//go:embed scripts/*
var scripts embed.FS

// Script returns the one for bash, zsh or fish. It serves both programs.
func Script(shell string) []byte {
	name := "guardrails." + shell
	if shell == "zsh" {
		name = "_guardrails"
	}
	script, _ := scripts.ReadFile("scripts/" + name)
	return script
}

// Command prints a script.
type Command struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"The shell: ${enum}."`
}

// Run is called by kong.
func (c Command) Run(parser *kong.Kong) error {
	_, err := parser.Stdout.Write(Script(c.Shell))
	return err
}

// Answer prints what the last word could become, as lines of "WORD<tab>HELP". With none, the shell offers files.
func Answer(out io.Writer, root *kong.Node, words []string) error {
	if len(words) == 0 {
		words = []string{""}
	}
	at, current := place{command: root}, words[len(words)-1]
	for _, word := range words[:len(words)-1] {
		at.pass(word)
	}
	var answer strings.Builder
	for _, candidate := range at.candidates(current) {
		// Bash makes a word of the = in --flag=value.
		if strings.HasPrefix(candidate[0], strings.TrimPrefix(current, "=")) {
			help, _, _ := strings.Cut(candidate[1], ". ")
			fmt.Fprintf(&answer, "%s\t%s\n", candidate[0], strings.TrimSuffix(help, "."))
		}
	}
	_, err := io.WriteString(out, answer.String())
	return err
}

// place is how far a command line has come.
type place struct {
	command  *kong.Node
	operands int
	waiting  *kong.Flag // for its value
	literal  bool       // after --
}

func (p *place) pass(word string) {
	child := slices.IndexFunc(p.command.Children, func(n *kong.Node) bool { return n.Name == word || slices.Contains(n.Aliases, word) })
	switch {
	case word == "=":
	case p.waiting != nil:
		p.waiting = nil
	case word == "--":
		p.literal = true
	case strings.HasPrefix(word, "-") && !p.literal:
		if flag := p.flag(word); flag != nil && !flag.IsBool() && !flag.IsCounter() {
			p.waiting = flag
		}
	case child >= 0:
		p.command = p.command.Children[child]
	default:
		p.command = p.chosen()
		p.operands++
	}
}

// chosen is the command that runs if no subcommand is named.
func (p *place) chosen() *kong.Node {
	if p.command.DefaultCmd != nil {
		return p.command.DefaultCmd
	}
	return p.command
}

func (p *place) flags() []*kong.Flag { return slices.Concat(p.chosen().AllFlags(true)...) }

func (p *place) flag(word string) *kong.Flag {
	for _, flag := range p.flags() {
		if word == "--"+flag.Name || word == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

// candidates are pairs of a word and its help.
func (p *place) candidates(current string) (found [][2]string) {
	choices := func(prefix string, value *kong.Value) {
		for _, choice := range slices.DeleteFunc(value.EnumSlice(), func(choice string) bool { return choice == "" }) {
			found = append(found, [2]string{prefix + choice, ""})
		}
	}
	switch name, _, valued := strings.Cut(current, "="); {
	case p.literal:
	case p.waiting != nil:
		choices("", p.waiting.Value)
	case valued && p.flag(name) != nil:
		choices(name+"=", p.flag(name).Value)
	case strings.HasPrefix(current, "-"):
		for _, flag := range p.flags() {
			found = append(found, [2]string{"--" + flag.Name, flag.Help})
		}
	case p.operands < len(p.command.Positional):
		choices("", p.command.Positional[p.operands])
	case p.operands == 0:
		for _, child := range p.command.Children {
			for _, name := range append([]string{child.Name}, child.Aliases...) {
				if !child.Hidden {
					found = append(found, [2]string{name, child.Help})
				}
			}
		}
	}
	return found
}
