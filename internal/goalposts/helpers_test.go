package goalposts_test

import (
	"strings"

	"guardrails/internal/goalposts"
)

// none stands for a file that does not exist.
const none = "\x00"

func edit(path, before, after string) goalposts.Change {
	c := goalposts.Change{Path: path, Existed: before != none, Exists: after != none, Direct: true}
	if c.Existed {
		c.Before = []byte(before)
	}
	if c.Exists {
		c.After = []byte(after)
	}
	return c
}

func replace(path, content, old, updated string) goalposts.Change {
	if !strings.Contains(content, old) {
		panic("the sample lacks " + old)
	}
	return edit(path, content, strings.Replace(content, old, updated, 1))
}

func byCommand(command string, c goalposts.Change) goalposts.Change {
	c.Direct, c.Command = false, command
	return c
}

// asWindows gives both versions a BOM and CRLF line ends.
func asWindows(c goalposts.Change) goalposts.Change {
	convert := func(content []byte) []byte {
		return []byte("\ufeff" + strings.ReplaceAll(string(content), "\n", "\r\n"))
	}
	c.Before, c.After = convert(c.Before), convert(c.After)
	return c
}

// strictest sums findings up as "deny", "ask" or "pass".
func strictest(findings []goalposts.Finding) string {
	verdict := "pass"
	for _, f := range findings {
		if !f.Debatable {
			return "deny"
		}
		verdict = "ask"
	}
	return verdict
}

func others(files map[string]string) goalposts.Others {
	return func(yield func(string, []byte) bool) {
		for path, content := range files {
			if !yield(path, []byte(content)) {
				return
			}
		}
	}
}

type sample struct {
	want   string
	change goalposts.Change
}
