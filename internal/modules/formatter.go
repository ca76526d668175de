package modules

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"guardrails/internal/goalposts"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const byteOrderMark = "\ufeff"

// Plain is a text without its byte order mark, and with Unix line ends.
func Plain(content []byte) []byte {
	return tree.ToLF(bytes.TrimPrefix(content, []byte(byteOrderMark)))
}

// Format returns plain text in its proper form, or nil if it cannot be parsed.
type Format func(content []byte) ([]byte, error)

// maxFormatters bounds the files that are formatted at once.
const maxFormatters = 4

// FixAll passes each file through its formats. It imposes none on a file that did not obey it before,
// and keeps the line ends and the byte order mark.
func FixAll(files []Source, formatsOf func(file Source) []Format) (FixResult, error) {
	contents, failures := make([][]byte, len(files)), make([]error, len(files))
	var running sync.WaitGroup
	turns := make(chan struct{}, maxFormatters)
	for i, file := range files {
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			contents[i], failures[i] = fixOne(file, formatsOf)
		})
	}
	running.Wait()
	fixed := FixResult{}
	var first error // the others have the same cause
	for i, file := range files {
		if first == nil {
			first = failures[i]
		}
		if !bytes.Equal(contents[i], file.Content) {
			fixed[file.Path] = contents[i]
		}
	}
	return fixed, first
}

func fixOne(file Source, formatsOf func(Source) []Format) ([]byte, error) {
	restore := func(text []byte) []byte {
		if tree.UsesCRLF(file.Content) {
			text = tree.ToCRLF(text)
		}
		if bytes.HasPrefix(file.Content, []byte(byteOrderMark)) {
			text = append([]byte(byteOrderMark), text...)
		}
		return text
	}
	text, before := Plain(file.Content), Plain(file.Before)
	if mixedEnds := !bytes.Equal(restore(text), file.Content); mixedEnds || goalposts.IsGenerated(text) {
		return file.Content, nil
	}
	for _, format := range formatsOf(Source{Path: file.Path, Content: text, Before: before}) {
		formatted, err := format(text)
		if err != nil {
			return restore(text), err
		}
		if formatted == nil || bytes.Equal(formatted, text) {
			continue
		}
		if len(before) > 0 {
			if same, err := format(before); err != nil || !bytes.Equal(same, before) {
				continue
			}
		}
		text = formatted
	}
	return restore(text), nil
}

// Filter is a tool that formats what it is given on stdin.
type Filter struct {
	Tool toolmgr.Tool
	Dir  string
	Args []string
	Vars []string
	// Reads are its configuration files.
	Reads []string
	// Unparsable is what it says of a syntax error, which is for the checks to report.
	Unparsable string
}

// Format runs the tool once for each text.
func (f Filter) Format(ctx context.Context, env Env) Format {
	return func(content []byte) ([]byte, error) {
		program, err := env.Tools.Resolve(ctx, f.Tool)
		if err != nil {
			return nil, err
		}
		formatted, err := env.Memo(func(key io.Writer) {
			_, _ = fmt.Fprintf(key, "%q %q %q\n", env.Tree.Abs(f.Dir), f.Args, content)
			KeyStamp(key, program)
			KeyFiles(env.Tree, key, f.Reads...)
		}, func() ([]byte, error) {
			return f.run(ctx, env, program, content)
		})
		if err != nil {
			return nil, fmt.Errorf("%s %w", f.Tool.Name, err)
		}
		if len(formatted) == 0 {
			return nil, nil
		}
		return formatted, nil
	}
}

func (f Filter) run(ctx context.Context, env Env, program string, content []byte) ([]byte, error) {
	out, err := env.Tools.Run(ctx, toolmgr.Command{
		Path: program, Args: f.Args, Dir: env.Tree.Abs(f.Dir), Env: append([]string{"NO_COLOR=1"}, f.Vars...), Stdin: append([]byte{}, content...),
	})
	switch {
	case err != nil:
		return nil, err
	case out.ExitCode != 0 && !bytes.Contains(out.Stderr, []byte(f.Unparsable)):
		return nil, out.Failure()
	case out.ExitCode != 0 || len(out.Stdout) == 0: // some print nothing for a file that their config excludes
		return []byte{}, nil
	case !resembles(out.Stdout, content):
		return nil, errors.New("printed something other than the file")
	}
	return Plain(out.Stdout), nil
}

// resembles reports whether most of a text's words are still there, so that no stray output replaces a user's file.
func resembles(output, input []byte) bool {
	words := func(text []byte) map[string]bool {
		found := map[string]bool{}
		for word := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			found[word] = true
		}
		return found
	}
	had, has, kept := words(input), words(output), 0
	for word := range had {
		if has[word] {
			kept++
		}
	}
	return 2*kept >= len(had)
}
