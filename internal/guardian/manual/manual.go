// Package manual is guardian's manual: a guide in each language, and the reference of the commands that this build has.
package manual

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"strings"

	"guardrails/internal/reference"

	"github.com/alecthomas/kong"
)

// A language has its guide, LANGUAGE.md, and unless it is English the commands' help texts, LANGUAGE.json.
//
//go:embed *.md *.json
var texts embed.FS

// Text is the manual as markdown. A help text that has no translation stays in English.
func Text(program *kong.Application, language string) (string, error) {
	guide, err := texts.ReadFile(language + ".md")
	if err != nil {
		return "", fmt.Errorf("there is no manual in %.20q\nhint: use en or pt", language)
	}
	phrases, err := Phrases(language)
	if err != nil {
		return "", err
	}
	say := func(help string) string { return cmp.Or(phrases[help], help) }
	return strings.Join([]string{string(guide), reference.Values(program.Node, say), reference.Commands(program, say)}, "\n"), nil
}

// Phrases maps the English help texts to a language's.
func Phrases(language string) (phrases map[string]string, err error) {
	if data, absent := texts.ReadFile(language + ".json"); absent == nil {
		err = json.Unmarshal(data, &phrases)
	}
	return phrases, err
}
