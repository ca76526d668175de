// Package argv splits a program's arguments into options and operands, as that program would.
package argv

import (
	"slices"
	"strings"
)

// Spec describes a program's options. Each list holds names with their dashes, separated by spaces.
// An option that no list names takes no value, unless it is written --name=value.
type Spec struct {
	Valued   string // take a value, attached or as the next argument
	Attached string // short options whose optional value must be attached, as in sed -i.bak
	// Long lists the other long options. With it, a prefix of one listed option stands for that option.
	Long string
	// Whole makes -name one option, as in Go programs, instead of a cluster of letters.
	Whole bool
	// InOrder ends the options at the first operand, as in programs that run another.
	InOrder bool
}

// Option is one option, under its full name with dashes.
type Option struct{ Name, Value string }

// Args is a parsed argument list.
type Args struct {
	Options  []Option
	Operands []string
	// Separator is the number of operands before "--", or -1 when there is none.
	Separator int
}

// Parse never fails: the program itself reports what it does not understand.
func Parse(args []string, spec Spec) Args {
	parsed := Args{Separator: -1}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			parsed.Separator = len(parsed.Operands)
			parsed.Operands = append(parsed.Operands, args...)
			return parsed
		case len(arg) < 2 || arg[0] != '-':
			parsed.Operands = append(parsed.Operands, arg)
			if spec.InOrder {
				parsed.Operands = append(parsed.Operands, args...)
				return parsed
			}
		case arg[1] == '-' || spec.Whole:
			name, value, attached := strings.Cut(arg, "=")
			name = spec.complete(name)
			if !attached && Listed(spec.Valued, name) && len(args) > 0 {
				value, args = args[0], args[1:]
			}
			parsed.Options = append(parsed.Options, Option{name, value})
		default:
			args = parsed.cluster(arg, args, spec)
		}
	}
	return parsed
}

// cluster takes in letters such as -rf, and returns the arguments that are left.
func (a *Args) cluster(arg string, rest []string, spec Spec) []string {
	for i := 1; i < len(arg); i++ {
		name, value := "-"+arg[i:i+1], arg[i+1:]
		valued := Listed(spec.Valued, name)
		if !valued && !Listed(spec.Attached, name) {
			a.Options = append(a.Options, Option{Name: name})
			continue
		}
		if valued && value == "" && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
		}
		a.Options = append(a.Options, Option{name, value})
		break
	}
	return rest
}

func (s Spec) complete(name string) string {
	if s.Long == "" || Listed(s.Long, name) || Listed(s.Valued, name) {
		return name
	}
	for full := range strings.FieldsSeq(s.Long + " " + s.Valued) {
		if strings.HasPrefix(full, name) {
			return full
		}
	}
	return name
}

// Listed reports whether a list of words, separated by spaces, holds the word.
func Listed(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// Has reports whether any of the options is present.
func (a Args) Has(names ...string) bool {
	return slices.ContainsFunc(a.Options, func(o Option) bool { return slices.Contains(names, o.Name) })
}

// Values returns the value of each use of the options, in order.
func (a Args) Values(names ...string) []string {
	var values []string
	for _, option := range a.Options {
		if slices.Contains(names, option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Value returns the last value of the options, or "".
func (a Args) Value(names ...string) string {
	if values := a.Values(names...); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Operand returns the operand at an index, or "".
func (a Args) Operand(i int) string {
	if i < 0 || i >= len(a.Operands) {
		return ""
	}
	return a.Operands[i]
}

// From returns the operands from an index on.
func (a Args) From(i int) []string {
	return a.Operands[min(i, len(a.Operands)):]
}
