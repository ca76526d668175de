package docker

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
)

// instruction is one command of a Dockerfile, with its continuation lines joined.
// BuildKit's own parser would bring in protobuf, whose start-up every hook would pay for.
type instruction struct {
	keyword  string // in upper case
	rest     string
	words    []string // of rest, with their quotes
	line     int
	comments string // those directly above it
}

// parse follows the Dockerfile reference, and reports what would stop a build before it starts.
func parse(content string) (instructions []instruction, faults []feedback.Finding) {
	lines := strings.Split(content, "\n")
	escape, frontend := directives(lines)
	heredoc := regexp.MustCompile(`^\d*<<(-?)([^<]+)$`)
	fail := func(line int, message string) { faults = append(faults, modules.SyntaxError("", line, message)) }
	comments, staged := "", false
	for at := 0; at < len(lines); at++ {
		if trimmed := strings.TrimSpace(lines[at]); trimmed == "" || trimmed[0] == '#' {
			comments += trimmed + "\n"
			continue
		}
		first := at
		var text string
		text, at = joined(lines, at, escape)
		current := split(text, escape)
		current.line, current.comments, comments = first+1, comments, ""
		for _, word := range current.words {
			if opener := heredoc.FindStringSubmatch(word); opener != nil && slices.Contains([]string{"RUN", "COPY", "ADD", "ONBUILD"}, current.keyword) {
				name := unquote(opener[2])
				end := slices.IndexFunc(lines[at+1:], func(line string) bool {
					return line == name || opener[1] == "-" && strings.TrimLeft(line, "\t") == name
				})
				if at += end + 1; end < 0 {
					fail(current.line, "the here-document "+name+" has no end")
					return instructions, faults
				}
			}
		}
		staged = staged || current.keyword == "FROM"
		if fault := current.fault(staged); fault != "" && current.keyword != "" {
			fail(current.line, fault)
		}
		instructions = append(instructions, current)
	}
	// Another frontend has a grammar of its own, and a template is no Dockerfile yet.
	if frontend != "" && !strings.Contains(frontend, "docker/dockerfile") ||
		slices.ContainsFunc(instructions, func(i instruction) bool {
			return strings.HasPrefix(i.keyword, "{") || strings.HasPrefix(i.keyword, "<%")
		}) {
		return nil, nil
	}
	return instructions, faults
}

// directives reads the settings that may open a file.
func directives(lines []string) (escape byte, frontend string) {
	escape = '\\'
	for _, line := range lines {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		key, value, assigns := strings.Cut(strings.ToLower(feedback.Squeeze(comment)), "=")
		switch {
		case !isComment || !assigns:
			return escape, frontend
		case key == "escape" && value == "`":
			escape = '`'
		case key == "syntax":
			frontend = value
		}
	}
	return escape, frontend
}

// joined returns the instruction that starts on a line, and its last line. Comments and blank lines within it are dropped.
func joined(lines []string, at int, escape byte) (text string, last int) {
	var whole strings.Builder
	for last = at; last < len(lines); last++ {
		line := strings.TrimRight(lines[last], " \t")
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			continue
		}
		part, continues := strings.CutSuffix(line, string(escape))
		if !continues || strings.HasSuffix(part, string(escape)) {
			return whole.String() + line, last
		}
		whole.WriteString(part)
	}
	return whole.String(), len(lines) - 1
}

func split(text string, escape byte) (parsed instruction) {
	next := func() (word string) {
		text = strings.TrimSpace(text)
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			end = len(text)
		}
		word, text = text[:end], strings.TrimSpace(text[end:])
		return word
	}
	for parsed.keyword = strings.ToUpper(next()); strings.HasPrefix(text, "--"); {
		next() // no rule looks at flags
	}
	parsed.rest = text
	var quote byte
	start := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == escape && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t'):
			if i > start {
				parsed.words = append(parsed.words, text[start:i])
			}
			start = i + 1
		}
	}
	if start < len(text) {
		parsed.words = append(parsed.words, text[start:])
	}
	return parsed
}

func unquote(word string) string { return strings.NewReplacer(`"`, "", "'", "").Replace(word) }

// fault says what is wrong with the form of an instruction.
func (i instruction) fault(staged bool) string {
	var list []string
	isList := json.Unmarshal([]byte(i.rest), &list) == nil
	keywords := "ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER ONBUILD RUN SHELL STOPSIGNAL USER VOLUME WORKDIR"
	switch count := len(i.words); {
	case !slices.Contains(strings.Fields(keywords), i.keyword):
		return fmt.Sprintf("unknown instruction %q; a line that goes on needs a backslash at its end", i.keyword)
	case !staged && i.keyword != "ARG":
		return i.keyword + " comes before the first FROM"
	case count == 0 && !slices.Contains([]string{"RUN", "CMD", "ENTRYPOINT"}, i.keyword):
		return i.keyword + " has no argument"
	case i.keyword == "FROM" && count != 1 && (count != 3 || !strings.EqualFold(i.words[1], "AS")):
		return "FROM takes an image, or an image, AS and a name"
	case (i.keyword == "COPY" || i.keyword == "ADD") && (isList && len(list) < 2 || !isList && len(strings.Fields(i.rest)) < 2):
		return i.keyword + " needs a source and a destination"
	case i.keyword == "SHELL" && !isList:
		return "SHELL takes a JSON list"
	case i.keyword == "HEALTHCHECK" && !strings.EqualFold(i.words[0], "NONE") && (!strings.EqualFold(i.words[0], "CMD") || count < 2):
		return "HEALTHCHECK takes NONE, or CMD and a command"
	case i.keyword == "ENV" || i.keyword == "LABEL":
		return i.pairFault()
	}
	return ""
}

func (i instruction) pairFault() string {
	if !strings.Contains(i.words[0], "=") && len(i.words) > 1 { // the older form, NAME VALUE
		return ""
	}
	if at := slices.IndexFunc(i.words, func(word string) bool { return strings.Index(word, "=") < 1 }); at >= 0 {
		return fmt.Sprintf("%s takes NAME=VALUE, and word %d has no such form; quote a value that has spaces", i.keyword, at+1)
	}
	return ""
}

// pairs returns the names that an ENV or ARG sets, each with its value.
func (i instruction) pairs() (pairs [][2]string) {
	if i.keyword == "ENV" && !strings.Contains(i.words[0], "=") {
		return [][2]string{{i.words[0], unquote(strings.Join(i.words[1:], " "))}}
	}
	for _, word := range i.words {
		name, value, _ := strings.Cut(word, "=")
		pairs = append(pairs, [2]string{name, unquote(value)})
	}
	return pairs
}
