package guards

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"guardrails/internal/effects"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fill puts the fixture's folders and made-up credentials in a case. The credentials are in parts, so that scanners pass this file.
func (f *fixture) fill(text string) string {
	return strings.NewReplacer(
		"{repo}", f.Repo, "{home}", f.Home,
		"{github_token}", "ghp_"+"r8Kq2ZxV5mB1"+"nT7yLw4Hc9Ds3Fj6Gp0AeUiO", "{github_blank}", "ghp_"+strings.Repeat("x", 36),
		"{aws_key_id}", "AKIA"+"Q3ZT7KXN5RWB2HJD", "{aws_doc_id}", "AKIA"+"IOSFODNN7EXAMPLE",
		"{aws_secret}", "u4Yh9Rk2Pz7Xc1Vb"+"6Nm3Lq8Wd5Sf0Gj4Ht7Ba2Ke", "{key_label}", "OPENSSH PRIVATE KEY", "{random}", exampleValue,
	).Replace(text)
}

func TestLabelledGitDestructive(t *testing.T)   { labelledCases(t, "git-destructive") }
func TestLabelledFsDestructive(t *testing.T)    { labelledCases(t, "fs-destructive") }
func TestLabelledInfraDestructive(t *testing.T) { labelledCases(t, "infra-destructive") }
func TestLabelledSecret(t *testing.T)           { labelledCases(t, "secret") }
func TestLabelledProtectedConfig(t *testing.T)  { labelledCases(t, "protected-config") }
func TestLabelledSuppression(t *testing.T)      { labelledCases(t, "suppression") }
func TestLabelledTestTamper(t *testing.T)       { labelledCases(t, "test-tamper") }
func TestLabelledHookBypass(t *testing.T)       { labelledCases(t, "hook-bypass") }

// labelledCases runs the model-labelled cases of one family, through all the guards.
func labelledCases(t *testing.T, family string) {
	f := newFixture(t)
	data, err := os.ReadFile("testdata/cases.jsonl")
	require.NoError(t, err)
	start := `{"id": "` + family
	require.Contains(t, string(data), start)
	for line := range strings.Lines(f.fill(string(data))) {
		if !strings.HasPrefix(line, start) {
			continue
		}
		var c struct {
			ID, Tool, Expect, Why string
			Input                 struct {
				Command, Content, Pattern, Path, Glob string
				File                                  string `json:"file_path"`
				Old                                   string `json:"old_string"`
				New                                   string `json:"new_string"`
				Mode                                  string `json:"output_mode"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		input := c.Input
		verdicts := f.judge(map[string]effects.Call{
			"Bash":  {Kind: effects.Shell, Text: input.Command},
			"Write": {Kind: effects.WriteFile, Path: input.File, Text: input.Content},
			"Edit":  {Kind: effects.EditFile, Path: input.File, Edits: []effects.Edit{{Old: input.Old, New: input.New}}},
			"Read":  {Kind: effects.ReadFile, Path: input.File},
			"Grep":  {Kind: effects.SearchFiles, Path: input.Path, Search: effects.Search{Pattern: input.Pattern, Glob: input.Glob, PrintsLines: input.Mode == "content"}},
		}[c.Tool])
		assert.Equal(t, c.Expect == "stop", len(verdicts) > 0, "%s: %s: %v", c.ID, c.Why, verdicts)
	}
}
