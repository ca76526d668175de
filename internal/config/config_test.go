package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/config"
)

var catalog = config.Catalog{
	Languages: []string{"go"},
	Guards:    map[string]config.GuardInfo{"git-damage": {NeedsTrust: true}, "suppression": {}},
}

func load(global, repo string, trusted bool) (config.Loaded, error) {
	return config.Load(config.File{Path: "global.yaml", Data: []byte(global)}, config.File{Path: "repo.yaml", Data: []byte(repo)},
		catalog, func(string) bool { return trusted })
}

func mustLoad(t *testing.T, global, repo string, trusted bool) config.Loaded {
	t.Helper()
	loaded, err := load(global, repo, trusted)
	require.NoError(t, err)
	return loaded
}

func TestLaterLayersReplaceValuesAndAddToLists(t *testing.T) {
	loaded := mustLoad(t,
		"preset: strict\nexclude: [a]\ngate: {budget: 1m}\nlanguages: {go: {lint: false}}",
		"exclude: b\ngate:\n  budget: 5s\nlanguages: {go: {tags: [x]}}", false)
	assert.Equal(t, []config.Pattern{"a", "b"}, loaded.Exclude)
	assert.Equal(t, config.Gate{Budget: 5 * time.Second, Yield: false}, loaded.Gate)
	assert.Equal(t, config.Language{Enabled: true, Format: true, Race: true, Vulncheck: true, Tags: []string{"x"}}, loaded.Languages["go"])

	origins := map[string][]config.Origin{}
	for _, value := range loaded.Values() {
		origins[value.Key] = value.Origins
	}
	assert.Equal(t, []config.Origin{{Layer: "repository", File: "repo.yaml", Line: 3}}, origins["gate.budget"])
	assert.Equal(t, []config.Origin{{Layer: "preset"}}, origins["gate.yield"])
	assert.Equal(t, []config.Origin{{Layer: "global", File: "global.yaml", Line: 2}, {Layer: "repository", File: "repo.yaml", Line: 1}}, origins["exclude"])
	assert.Equal(t, []config.Origin{{Layer: "default"}}, origins["guards.suppression"])

	assert.True(t, mustLoad(t, "gate: {yield: true}", "preset: strict", false).Gate.Yield)
}

const typical = "version: 1\nmode: enforce\nguards:\n  suppression: off\ngate:\n  yield: false\n"

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := mustLoad(t, "", typical, false).Config
	assert.Equal(t, config.Off, want.Guards["suppression"])
	for _, text := range []string{
		"\ufeff" + typical,
		strings.ReplaceAll(typical, "\n", "\r\n"),
		"---\n# mine\n\n" + typical + "\n\nexclude:\n---\n",
		strings.NewReplacer("enforce", "Enforce", "off", "OFF", "false", "No", "1", `"1"`).Replace(typical),
	} {
		assert.Equal(t, want, mustLoad(t, "", text, false).Config, text)
	}
	assert.Equal(t, mustLoad(t, "", "", false).Config, mustLoad(t, "", "# nothing yet\n", false).Config)
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"version: 1\nexlude: [a]":           `repo.yaml:2: unknown key "exlude" in the file; the nearest is "exclude"`,
		"Mode: warn":                        `the nearest is "mode"`,
		"guards: {suppressions: off}":       `the nearest is "suppression"`,
		"languages: {golang: {}}":           `the nearest is "go"`,
		"tests: [{path: a, comand: b}]":     `the nearest is "command"`,
		"tests: [{command: b}]":             `an entry of tests needs "path"`,
		"version: 2":                        `version is "2", and must be 1`,
		"mode: off":                         `must be enforce or warn`,
		"gate: {budget: 90}":                `gate.budget is "90", and must be a time such as 90s`,
		"gate: {budget: 2h}":                `up to 30m`,
		"gate: {yield: maybe}":              `true or false`,
		"gate: fast":                        `gate must hold keys and values`,
		"mode: [warn]":                      `a single value`,
		"exclude: ['[']":                    `a pattern`,
		"exclude: ['!keep']":                `no leading "!"`,
		"mode: warn\nmode: enforce":         `repo.yaml:2: "mode" is already set on line 1`,
		"mode: warn\n---\npreset: strict":   `repo.yaml:2: a second document`,
		"gate:\n\tbudget: 1s":               `repo.yaml:2: `,
		strings.Repeat("# long\n", 200_000): `larger than 1 MiB`,
	} {
		_, err := load("", text, true)
		assert.ErrorContains(t, err, want)
	}
}

const sensitive = `
mode: warn
env: [TOKEN]
guards: {git-damage: off, suppression: off}
tests:
  - {path: a, command: make}
  - {path: b, flags: [-exec, evil]}
  - {path: c, flags: [-short, -run, Fast]}
`

func TestARepositoryNeedsTrustToRunOrLoosenAnything(t *testing.T) {
	untrusted := mustLoad(t, "", sensitive, false)
	assert.False(t, untrusted.Trusted)
	assert.Empty(t, untrusted.Env)
	assert.Equal(t, map[string]string{"suppression": config.Off}, untrusted.Guards)
	assert.Equal(t, []config.TestRule{{Path: "c", Flags: []string{"-short", "-run", "Fast"}}}, untrusted.Tests)
	assert.True(t, untrusted.GuardsOnlyWarn(false))
	assert.False(t, untrusted.GuardsOnlyWarn(true))

	for _, loaded := range []config.Loaded{mustLoad(t, "", sensitive, true), mustLoad(t, sensitive, "", false)} {
		assert.Equal(t, []string{"TOKEN"}, loaded.Env)
		assert.Equal(t, config.Off, loaded.Guards["git-damage"])
		assert.Equal(t, 1, loaded.TestRuleFor("b/x.go"))
		assert.True(t, loaded.GuardsOnlyWarn(true))
	}
	assert.True(t, mustLoad(t, "", "guards: {git-damage: deny}", false).Trusted)
}

func TestTrustFollowsOnlyTheSensitiveSettings(t *testing.T) {
	digest := func(text string) string { return mustLoad(t, "", text, false).TrustDigest() }
	assert.Equal(t, digest(sensitive), digest("# a comment\r\nexclude: [x]"+sensitive))
	assert.NotEqual(t, digest(sensitive), digest(strings.Replace(sensitive, "make", "make; evil", 1)))
}

func TestPatternsReadLikeGitignore(t *testing.T) {
	for _, test := range []struct {
		pattern config.Pattern
		path    string
		want    bool
	}{
		{"gen", "a/gen/x.go", true},
		{"gen/", "gen/x.go", true},
		{"gen", "generic/x.go", false},
		{"*.pb.go", "api/v1/a.pb.go", true},
		{"/gen", "a/gen/x.go", false},
		{"./api/gen", "api/gen/deep/x.go", true},
		{"api/**", "api", true},
		{"api/*.go", "x/api/a.go", false},
		{".", "any/file", true},
	} {
		assert.Equal(t, test.want, test.pattern.Match(test.path), test)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(typical)
	f.Add(sensitive)
	f.Add("exclude: &a [*a]\ntests: &b [{path: x, flags: *b}]")
	f.Fuzz(func(t *testing.T, text string) {
		loaded, err := load("", text, false)
		if err != nil {
			assert.Contains(t, err.Error(), "repo.yaml")
			return
		}
		assert.Empty(t, loaded.Env)
		for _, rule := range loaded.Tests {
			assert.Empty(t, rule.Command)
		}
		assert.NotEmpty(t, loaded.Values())
	})
}
