package yaml

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/tree"
)

// cases map a file, with ¶ between its lines, to the line and rule of each finding.
var cases = map[string]string{
	"": "",
	"a: !Ref b¶c: !!python/object:x {}¶d: !vault |¶  $ANSIBLE_VAULT": "",
	"%YAML 1.2¶---¶a: 1¶---¶a: 2":                                    "",
	"a: &a {x: 1}¶b:¶  <<: *a¶  <<: *a¶  x: 2¶1: a¶'1': b":           "",
	"a: 1¶b:¶  - c: 1¶    c: 2¶---¶d: 1¶\"d\": 2":                    "4 duplicate-key,7 duplicate-key",
	"a: 1¶b:¶  c: 1¶  d: 2¶  e: 3¶ f: 4¶g: 5":                        "6 syntax",
	"a: 1¶b: c: d¶e: 1":                                              "2 syntax",
	"a: 1¶b: 2¶c: *nowhere¶d: 1":                                     "3 syntax",
	`a: "b\/c\\/d"`:                                                  "",
	"a:¶\tb: 1":                                                      "2 syntax",

	"{% if x %}¶a: 1¶{% else %}¶a: 2¶{% endif %}":       "",
	"{{- if .x }}¶a: 1¶{{- else }}¶a: 2¶{{- end }}":     "",
	"a:¶  {{ toYaml .b }}¶  c: 1":                       "",
	"a: {{ b }}-c¶{{ d }}: 1¶{{ e }}: <%= f ? 1 : 2 %>": "",
	"a: \"{{ b }}\"¶a: 2":                               "2 duplicate-key",
	"a: \"{{ b }}\"¶c: d: e":                            "2 syntax",
	"a: 1¶${MORE}¶b: [${C}, ${D:-x}]":                   "",
	"a: ${B}¶c: d: e":                                   "2 syntax",
	"a: |¶  {{ b }}¶c: 1¶c: 2":                          "4 duplicate-key",
}

func TestSyntaxAndDuplicates(t *testing.T) {
	for text, want := range cases {
		var found []string
		for _, finding := range inspect(t.Context(), tree.Tree{}, "a.yaml", []byte(strings.ReplaceAll(text+"¶", "¶", "\n"))) {
			found = append(found, fmt.Sprint(finding.Line, " ", finding.Rule))
		}
		assert.Equal(t, want, strings.Join(found, ","), text)
	}
}

func TestATabIsNamed(t *testing.T) {
	assert.Contains(t, faults([]byte("a:\n\tb: 1\n"))[0].Message, "with a tab")
}

func FuzzInspect(f *testing.F) {
	for text := range cases {
		f.Add(strings.ReplaceAll(text, "¶", "\n"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range inspect(t.Context(), tree.Tree{}, "a.yaml", []byte(text)) {
			assert.Positive(t, finding.Line)
		}
	})
}
