package main

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/index"
	"guardrails/internal/safefile"
)

// save writes text, or any other value as JSON, to a file that the user named. "-" is standard output.
// Agents may run these commands unasked, so only an earlier output of the same kind is ever replaced.
func (a *app) save(typed string, value any) (err error) {
	var data bytes.Buffer
	if text, isText := value.(string); isText {
		data.WriteString(text)
	} else if err := console.JSON(&data, value); err != nil {
		return err
	}
	switch info, statErr := os.Stat(a.place(typed)); {
	case typed == "-":
		_, err = data.WriteTo(a.stdout)
	case statErr == nil && !info.Mode().IsRegular(): // a rename would replace /dev/null
		err = os.WriteFile(a.place(typed), data.Bytes(), 0o644)
	case statErr == nil && info.Size() > 0 && !startsLike(a.place(typed), data.String()):
		err = console.Refusal{Reason: typed + ": it holds something other than an earlier output, which would be lost", Hint: "name another file, or remove it first"}
	default:
		err = safefile.WriteInTree(safefile.Resolve(a.place(typed)), data.Bytes())
	}
	return err
}

// startsLike compares the fixed words of a markdown title, or the first two keys of a JSON object.
func startsLike(file, output string) bool {
	opened, err := os.Open(file)
	if err != nil {
		return false
	}
	defer func() { _ = opened.Close() }()
	head, _ := io.ReadAll(io.LimitReader(opened, 256)) // what cannot be read is not alike
	pattern := regexp.MustCompile(`^(# .*?[:\n]|\{[^:]*:[^:]*:)`)
	opening := func(text string) string { return strings.Join(strings.Fields(pattern.FindString(text)), "") }
	old := opening(index.Decode(head))
	return old != "" && old == opening(output)
}
