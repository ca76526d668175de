// Package architecture_test holds the module to docs/architecture.md.
package architecture_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/argv"
)

const internal = "guardrails/internal/"

// layers go from the bottom up. A package imports from its own and those below, and one that is not named is where its parent is.
var layers = []string{
	"argv liveness safefile secrets settings console completion reference gendocs gitrepo samples tree feedback",
	"config provenance coverage changes state toolmgr",
	"effects goalposts",
	"modules goanalysis goformat",
	"runner",
	"guardian/layout guardian/page guardian/scope guardian/ledger guardian/hold guardian/precommit guardian/messages",
	"guards",
	"events project harden initrepo install",
	"guardian update doctor",
	"dispatch",
}

func layerOf(t *testing.T, pkg string) int {
	for name := pkg; name != "."; name = path.Dir(name) {
		if at := slices.IndexFunc(layers, func(layer string) bool { return argv.Listed(layer, name) }); at >= 0 {
			return at
		}
	}
	t.Errorf("%s is in no layer", pkg)
	return 0
}

// list returns the words of each line that go list prints.
func list(t *testing.T, args ...string) (lines [][]string) {
	// Go keeps a test's result until a folder changes that the test itself has read.
	for _, dir := range []string{"..", "../../cmd"} {
		require.NoError(t, filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	cmd := exec.Command("go", append([]string{"list", "-tags=sqlite_fts5"}, args...)...)
	cmd.Dir, cmd.Stderr = "../..", os.Stderr
	out, err := cmd.Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.Fields(line))
	}
	require.NotEmpty(t, lines)
	return lines
}

func TestImportsFlowOneWay(t *testing.T) {
	for _, words := range list(t, "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./internal/...") {
		pkg := strings.TrimPrefix(words[0], internal)
		layer := layerOf(t, pkg)
		for _, imported := range words[1:] {
			if imported, ours := strings.CutPrefix(imported, internal); ours {
				assert.LessOrEqual(t, layerOf(t, imported), layer, "%s imports %s, which is above it", pkg, imported)
				if language, other := languageOf(pkg), languageOf(imported); language != "" && other != "" {
					assert.Equal(t, language, other, "%s imports another language", pkg)
				}
			}
		}
	}
}

func languageOf(pkg string) string {
	if parts := strings.Split(pkg, "/"); len(parts) > 1 && parts[0] == "modules" {
		return parts[1]
	}
	return ""
}

func TestTheHookBinaryLinksNothingHeavy(t *testing.T) {
	const (
		modules = `guardrails github.com/agnivade/levenshtein github.com/alecthomas/kong github.com/bmatcuk/doublestar/v4 github.com/gofrs/flock
			github.com/pelletier/go-toml/v2 github.com/tailscale/hujson go.yaml.in/yaml/v3 golang.org/x/mod golang.org/x/sys golang.org/x/term golang.org/x/text
			mvdan.cc/editorconfig mvdan.cc/sh/v3`
		heavy = "net crypto/tls crypto/x509 database/sql text/template encoding/gob go/types testing"
	)
	for _, words := range list(t, "-deps", "-f", "{{.ImportPath}} {{with .Module}}{{.Path}}{{end}}", "./cmd/guardrails") {
		assert.False(t, argv.Listed(heavy, words[0]), "guardrails links %s", words[0])
		assert.True(t, len(words) == 1 || argv.Listed(modules, words[1]), "guardrails links %s; measure its start before you list its module", words[0])
	}
}

// Unlike time, what a start allocates is the same on every run. One package-level regexp takes several KiB.
func TestTheHookBinaryDoesLittleBeforeMain(t *testing.T) {
	const maxOurs, maxTotal = 4 << 10, 144 << 10
	binary := filepath.Join(t.TempDir(), "guardrails")
	out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "guardrails/cmd/guardrails").CombinedOutput()
	require.NoError(t, err, "%s", out)
	cmd := exec.Command(binary, "hook", "unknown-event")
	cmd.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", trace)

	var ours, total int
	for _, found := range regexp.MustCompile(`(?m)^init (\S+) .* (\d+) bytes`).FindAllStringSubmatch(string(trace), -1) {
		size, _ := strconv.Atoi(found[2])
		if total += size; strings.HasPrefix(found[1], internal) || found[1] == "main" {
			ours += size
		}
	}
	assert.Positive(t, total)
	assert.LessOrEqual(t, ours, maxOurs, "%s", trace)
	assert.LessOrEqual(t, total, maxTotal, "%s", trace)
}
