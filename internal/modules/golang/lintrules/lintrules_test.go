package lintrules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/modules/golang/lintrules"
	"guardrails/internal/modules/golang/protocol"
)

// issues are named by their text's first word, but for two of errcheck's.
var issues = map[string]protocol.Issue{
	"printf":    {File: "/r/a.go", Line: 2, Linter: "govet", Text: "printf: wrong type"},
	"unsafeptr": {File: "/r/a.go", Line: 3, Linter: "govet", Text: "unsafeptr: possible misuse of unsafe.Pointer"},
	"SA4011":    {File: "/r/a.go", Line: 3, Linter: "staticcheck", Text: "SA4011: ineffective break"},
	"S1002":     {File: "/r/gen/b.go", Line: 3, Linter: "staticcheck", Text: "S1002: omit comparison"},
	"close":     {File: "/r/a.go", Line: 3, Linter: "errcheck", Text: "Error return value of `f.Close` is not checked"},
	"save":      {File: "/r/a_test.go", Line: 3, Linter: "errcheck", Text: "Error return value of `save` is not checked"},
	"ineff":     {File: "/r/a.go", Line: 3, Linter: "ineffassign", Text: "ineffectual assignment to x"},
}

var configs = []struct{ name, content, dropped string }{
	{".yml", `version: "2"`, ""},
	{".yml", "\ufeffVersion: 2\r\nLinters:\r\n  Disable: errcheck,govet\r\n", "close printf save unsafeptr"},
	{".yml", `{version: "2", linters: {default: none, enable: [govet]}}`, "S1002 SA4011 close ineff save"},
	{".yml", `{version: "2", linters: {default: fast, enable: [errcheck]}}`, "S1002 SA4011 printf unsafeptr"},
	{".yml", `{version: "2", run: {tests: false}}`, "save"},
	{".yml", `{version: "2", linters: {settings: {govet: {disable-all: true, enable: [printf]}}}}`, "unsafeptr"},
	{".yml", `{version: "2", linters: {settings: {govet: {enable-all: true, disable: [printf]}}}}`, "printf"},
	{".yml", `{version: "2", linters: {settings: {govet: {settings: {printf: {funcs: [x]}, unsafeptr: {x: y}}}}}}`, "unsafeptr"},
	{".yml", `{version: "2", linters: {settings: {staticcheck: {checks: [all, "-S*"]}}}}`, "S1002"},
	{".yml", `{version: "2", linters: {settings: {staticcheck: {checks: ["-SA4011", "SA4*"]}}}}`, "S1002"},
	{".yml", `{version: "2", linters: {settings: {staticcheck: {checks: []}}}}`, "S1002 SA4011"},
	{".yml", `{version: "2", linters: {exclusions: {presets: [std-error-handling, legacy, comments]}}}`, "SA4011 close unsafeptr"},
	{".yml", `{version: "2", linters: {exclusions: {generated: lax}}}`, "S1002"},
	{".yml", `{version: "2", linters: {exclusions: {paths: [^gen/]}}}`, "S1002"},
	{".yml", `{version: "2", linters: {exclusions: {paths-except: [^a\.go]}}}`, "S1002 save"},
	{".yml", `{version: "2", linters: {exclusions: {rules: [{path: _test\.go, linters: [errcheck]}, {text: "^SA", path-except: gen}]}}}`, "SA4011 save"},
	{".yml", `{version: "2", linters: {exclusions: {rules: [{source: "second$", linters: [govet]}, {text: "(", linters: [ineffassign]}]}}}`, "ineff printf"},
	{".json", "{\n\t\"version\": \"2\",\n\t\"linters\": {\"disable\": [\"ineffassign\"]}\n}", "ineff"},
	{".toml", "version = '2'\n[[linters.exclusions.rules]]\nlinters = ['govet']\ntext = 'wrong'\n", "printf"},

	{".yml", "", "S1002 SA4011 close unsafeptr"},
	{".toml", "[issues]\nexclude-use-default = false\nexclude = ['WRONG']\n", "S1002 printf"},
	{".yml", `{linters: {disable-all: true, enable: [vet, megacheck]}, issues: {exclude-use-default: false}}`, "S1002 close ineff save"},
	{".yml", `{linters: {fast: true}}`, "S1002 SA4011 close printf save unsafeptr"},
	{".yml", `{linters-settings: {staticcheck: {checks: [-SA4011]}, gosimple: {checks: [all]}}, issues: {exclude-use-default: false}}`, "S1002 SA4011"},
	{".yml", `{linters-settings: {govet: {disable: [printf]}}, issues: {exclude-rules: [{path: _test, linters: [errcheck]}]}}`, "S1002 SA4011 close printf save unsafeptr"},
}

func TestAConfigDropsWhatGolangciLintWould(t *testing.T) {
	read := func(file string) []byte {
		if strings.Contains(file, "gen") {
			return []byte("// Made by a tool. Do not edit.\npackage b\n")
		}
		return []byte("package a\r\n// second\r\n")
	}
	for _, test := range configs {
		cfg, err := lintrules.Parse(".golangci"+test.name, []byte(test.content))
		require.NoError(t, err, test.content)
		var dropped []string
		for name, issue := range issues {
			if len(cfg.Keep([]protocol.Issue{issue}, "/r", read)) == 0 {
				dropped = append(dropped, name)
			}
		}
		slices.Sort(dropped)
		assert.Equal(t, test.dropped, strings.Join(dropped, " "), test.content)
	}
}

func TestSettingsAndFormattersAreReadFromBothVersions(t *testing.T) {
	const errcheck = "errcheck: {check-blank: true, exclude-functions: [io.Copy]}"
	for content, version1 := range map[string]bool{
		`{version: "2", linters: {settings: {` + errcheck + `, staticcheck: {http-status-code-whitelist: [200]}}},
		formatters: {enable: [gofmt], settings: {goimports: {local-prefixes: [a, b]}}}}`: false,
		`{linters: {enable: [goimports]},
		linters-settings: {` + errcheck + `, stylecheck: {http-status-code-whitelist: ["200"]}, goimports: {local-prefixes: "a,b"}}}`: true,
	} {
		cfg, err := lintrules.Parse("c.yaml", []byte(strings.ReplaceAll(content, "\t", " ")))
		require.NoError(t, err)
		assert.Equal(t, version1, cfg.IsVersion1())
		assert.True(t, cfg.GofmtOnly())
		assert.EqualValues(t, []string{"a", "b"}, cfg.Formatters.Settings.Goimports.LocalPrefixes)
		assert.Equal(t, protocol.Settings{
			Errcheck: protocol.ErrcheckSettings{Blank: true, ExcludeFunctions: []string{"io.Copy"}}, StatusCodes: []string{"200"},
		}, cfg.Settings())
	}
	for _, broken := range []string{"a: [", "linters: 3", "issues: {exclude-rules: 3}"} {
		_, err := lintrules.Parse("c.yml", []byte(broken))
		assert.Error(t, err, broken)
	}
}

const commented = `package a

//nolint:errcheck, StaticCheck // why
func a() {
	_ = 5
}

func b() {
	_ = 9 //nolint
	_ = 10 //nolint:errcheck
	_ = 11 // nolintish
	//lint:ignore S1*,SA4011 why
	_ = 13
	//lint:ignore SA1019 why
	_ = 15
	_ = 16 // nolint:all
	_ = 17
}
`

func TestCommentsCoverTheirLineOrTheCodeBelowIt(t *testing.T) {
	suppressed := func(content string, line int) bool {
		issue := issues["SA4011"]
		issue.Line = line
		return len(lintrules.Config{}.Keep([]protocol.Issue{issue}, "/r", func(string) []byte { return []byte(content) })) == 0
	}
	for line, want := range map[int]bool{5: true, 8: false, 9: true, 10: false, 11: false, 13: true, 15: false, 16: true, 17: false} {
		assert.Equal(t, want, suppressed(commented, line), line)
	}
	assert.True(t, suppressed(commented+"//lint:file-ignore SA4011 why\n", 8))
	assert.True(t, suppressed("//nolint:staticcheck\n"+commented, 18))
	assert.True(t, suppressed("// Code generated by x. DO NOT EDIT.\n\n"+commented, 1))
}

func FuzzFilteringOnlyRemoves(f *testing.F) {
	for _, test := range configs {
		f.Add(test.name, test.content, commented, 9)
	}
	f.Fuzz(func(t *testing.T, name, config, source string, line int) {
		cfg, _ := lintrules.Parse(name, []byte(config))
		for _, issue := range issues {
			issue.Line = line
			assert.Subset(t, []protocol.Issue{issue}, cfg.Keep([]protocol.Issue{issue}, "/r", func(string) []byte { return []byte(source) }))
		}
	})
}
