package initrepo_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guards"
	"guardrails/internal/initrepo"
	"guardrails/internal/safefile"
	"guardrails/internal/secrets"
)

func put(t *testing.T, root, name, content string) {
	t.Helper()
	require.NoError(t, safefile.Write(filepath.Join(root, name), []byte(content), 0o640))
}

func get(t *testing.T, root, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, name))
	require.NoError(t, err)
	return string(content)
}

func run(root string, write bool) (out, notes string, err error) {
	var outBuffer, notesBuffer bytes.Buffer
	_, err = initrepo.Run(root, config.Default(config.Catalog{}), write, &outBuffer, &notesBuffer)
	return outBuffer.String(), notesBuffer.String(), err
}

func TestInitPrintsTheRulesAndWritesAValidConfig(t *testing.T) {
	root := t.TempDir()
	out, notes, err := run(root, false)
	require.NoError(t, err)
	var block struct{ Permissions struct{ Deny []string } }
	require.NoError(t, json.Unmarshal([]byte(out), &block))
	assert.Contains(t, block.Permissions.Deny, "Read(.env)")
	assert.Contains(t, notes, "wrote .guardrails.yaml")
	assert.NoDirExists(t, filepath.Join(root, ".claude"))

	starter := get(t, root, config.FileName)
	_, examples, _ := strings.Cut(starter, "\n")
	for _, text := range []string{starter, regexp.MustCompile(`(?m)^# `).ReplaceAllString(examples, "")} {
		assert.NoError(t, config.Check(config.File{Path: config.FileName, Data: []byte(text)}, config.Catalog{Guards: guards.Catalog()}))
	}
}

func TestInitKeepsWhatIsThere(t *testing.T) {
	root := t.TempDir()
	put(t, root, config.FileName, "version: 1 # mine\n")
	put(t, root, "shared/settings.json", "{\n  \"model\": \"a\",\n  \"permissions\": {\n    \"deny\": [\n      \"WebFetch\"\n    ]\n  }\n}\n")
	require.NoError(t, os.Symlink("shared", filepath.Join(root, ".claude")))

	_, _, err := run(root, true)
	require.NoError(t, err)
	merged := get(t, root, "shared/settings.json")
	assert.Contains(t, merged, "{\n  \"model\": \"a\",\n  \"permissions\": {\n    \"deny\": [\n      \"WebFetch\",\n      \"Read(.env)\",\n")
	assert.Equal(t, "version: 1 # mine\n", get(t, root, config.FileName))
	info, err := os.Stat(filepath.Join(root, "shared/settings.json"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o640, info.Mode().Perm())

	_, notes, err := run(root, true)
	require.NoError(t, err)
	assert.Contains(t, notes, "already has every rule")
	assert.Equal(t, merged, get(t, root, "shared/settings.json"))
}

func TestInitLeavesBrokenSettingsAlone(t *testing.T) {
	root := t.TempDir()
	put(t, root, ".claude/settings.json", "{\n,")
	_, _, err := run(root, true)
	require.ErrorContains(t, err, ".claude/settings.json: line 2: ")
	assert.Equal(t, "{\n,", get(t, root, ".claude/settings.json"))
}

func TestRulesFollowTheProjectAndItsConfig(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{".golangci.yml", "lefthook.yml", "pyproject.toml"} {
		put(t, root, name, "")
	}
	cfg := config.Default(config.Catalog{})
	cfg.ProtectedPaths, cfg.SecretPaths = []config.Pattern{"db/migrations/"}, []config.Pattern{"*.live"}
	cfg.Guards = map[string]string{"git-push": config.Off, "own-files": config.Ask}
	var all strings.Builder
	for _, rule := range initrepo.DenyRules(root, cfg) {
		all.WriteString(rule.Text)
	}
	for _, want := range []string{"Edit(/.golangci.yml)", "Edit(/lefthook.yml)", "Edit(/db/migrations)", "Read(*.live)", "Read(//**/id_rsa)"} {
		assert.Contains(t, all.String(), want)
	}
	for _, unwanted := range []string{"pyproject", "--force", config.FileName} {
		assert.NotContains(t, all.String(), unwanted)
	}
}

func TestEachRuleDeniesOnlyWhatItsGuardStops(t *testing.T) {
	home := safefile.Resolve(t.TempDir())
	root := filepath.Join(home, "project")
	put(t, root, ".git/HEAD", "ref: refs/heads/main\n")
	put(t, root, ".golangci.yml", "")
	cfg := config.Default(config.Catalog{})
	for _, rule := range initrepo.DenyRules(root, cfg) {
		tool, specifier, _ := strings.Cut(strings.TrimSuffix(rule.Text, ")"), "(")
		example := strings.NewReplacer("**", "x", "*", "x").Replace(specifier)
		require.Contains(t, guards.Catalog(), rule.Guard)
		if tool == "Read" {
			assert.True(t, secrets.IsSecretPath(example), rule.Text)
			continue
		}
		if tool == "Edit" {
			example = "some-tool > " + strings.TrimPrefix(example, "/")
		}
		getenv := func(string) string { return "" }
		verdicts := guards.Judge(t.Context(), &guards.Input{
			Effects: effects.Of(effects.Call{Kind: effects.Shell, Dir: root, Text: example}, effects.Env{Home: home, Getenv: getenv}),
			Dir:     root, Repo: gitrepo.Find(root), Home: home, Getenv: getenv, Config: cfg,
			Own: func() []string { return []string{home + "/.config/guardrails", home + "/.local/share/guardrails"} },
		})
		var stoppedBy []string
		for _, verdict := range verdicts {
			stoppedBy = append(stoppedBy, verdict.Guard)
		}
		assert.Contains(t, stoppedBy, rule.Guard, rule.Text)
	}
}
