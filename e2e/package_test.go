//go:build e2e

package e2e

import (
	"debug/elf"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
	"guardrails/internal/console"
	"guardrails/internal/toolmgr"
)

const goreleaserPackage = "goreleaser=2.11.2"

func TestAUserInstallsFromAGitURLAndTheFirstSessionDoesTheMainJob(t *testing.T) {
	s := newStranger(t, func(s stranger) {
		s.configure("gate: {budget: 7m}\nedit: {budget: 3m}")
		s.lendGo()
	})
	s.installPlugin()

	playMainJob(s.world)

	assert.Contains(t, s.must(s.plugin+"/bin/guardrails", "uninstall"), "removed "+pluginID)
	assert.NotContains(t, s.read(s.home+"/.claude/settings.json"), "guardrails")
}

func TestAUserWithoutGoInstallsAnArchiveDoesTheMainJobUpdatesAndUninstalls(t *testing.T) {
	var release string
	s := newStranger(t, func(s stranger) {
		release = s.buildRelease()
		s.must("sh", "-ec", `cp "$1"/*.tar.gz "$1"/checksums.txt ~`, "sh", release)
		shellcheck, err := testbed.Conda("shellcheck=" + toolmgr.Shellcheck.Version)
		require.NoError(t, err)
		s.must("sh", "-ec", `cp -RP "$1/.." "$2/shellcheck"; chmod -R a+rX "$2/shellcheck"; ln -sf "$2/shellcheck/bin/shellcheck" "$2/bin"`, "sh", shellcheck, s.lent)
		s.must("sh", "-ec", `cd "$1/bin"; rm -f go gofmt golangci-lint govulncheck cc gcc clang`, "sh", s.lent)
		s.sh("git rm -qr .; git checkout -q HEAD .guardrails.yaml")
		s.save("greet.sh", "#!/bin/sh\necho hello\n")
		s.save("test.sh", "#!/bin/sh\n[ \"$(sh greet.sh)\" = hello ] || {\n\techo 'the greeting is wrong'\n\texit 1\n}\n")
		s.configure("tests: [{path: '*.sh', command: 'sh test.sh'}]")
		s.commit()
	})
	s.sh("! command -v go; cd; shasum -a 256 -c checksums.txt; tar -xzf guardrails_*.tar.gz")
	s.plugin = s.home + "/guardrails"
	s.requireReadyPlugin()
	assert.Contains(t, s.install(), "Every decision was right")

	s.playShellJob()
	s.sh("guardian init; guardian hook install; guardian index rebuild; git add -A; git commit -qm protocol")
	assert.Contains(t, s.sh("guardian index search router"), ".md")
	assert.Contains(t, s.sh("guardian __complete update ap"), "apply")

	s.updateBetweenSessions(release)

	s.sh("guardrails init --write; guardrails init --statusline")
	s.sh("for scope in user local project; do claude mcp add --scope $scope guardian -- guardian mcp; done")
	s.sh("cd; guardrails uninstall --bin-dir ~/bin")
	assert.Empty(t, s.sh(`cat ~/.claude/settings.json .claude/*.json .mcp.json .git/hooks/pre-commit 2>/dev/null | grep -i 'guardrails\|guardian' || true`))
	assert.NotContains(t, s.read(s.home+"/.claude/.claude.json"), `"command"`)
	assert.Empty(t, s.sh("find ~/bin ~/.local/share/bash-completion ~/.local/share/fish ~/.local/share/zsh ! -type d"))
}

// buildRelease returns a folder with this platform's archive. It builds where the suite has, to find the packages compiled.
func (w *world) buildRelease() string {
	w.t.Helper()
	goreleaser, err := testbed.Conda(goreleaserPackage)
	require.NoError(w.t, err)
	assert.Contains(w.t, w.read(suite.checkout+"/.github/workflows/release.yml"), strings.Replace(goreleaserPackage, "goreleaser=", "version: v", 1))
	w.must("sh", "-ec", `PATH=$1:$PATH; cd "$2"; .ci/package --snapshot`, "sh", goreleaser, suite.checkout)
	return suite.checkout + "/.cache/release"
}

func (w *world) requireReadyPlugin() {
	w.t.Helper()
	assert.Contains(w.t, w.must(w.client, "plugin", "validate", "--strict", w.plugin+"/.claude-plugin/plugin.json"), "Validation passed")
	programs, err := os.ReadDir(suite.checkout + "/cmd")
	require.NoError(w.t, err)
	for _, program := range programs {
		path := filepath.Join(w.plugin, "dist", program.Name())
		assert.Equal(w.t, console.Version, w.must(path, "--version"))
		if runtime.GOOS == "linux" {
			binary, err := elf.Open(path)
			require.NoError(w.t, err)
			assert.Nil(w.t, binary.Section(".interp"), "%s needs the builder's C library", path)
			require.NoError(w.t, binary.Close())
		}
	}
	// All that is neither source nor for developers must have been packed.
	tracked, err := testbed.Output(suite.checkout, nil, "git", "ls-files", ".claude-plugin", "bin", "hooks", "skills", "docs")
	require.NoError(w.t, err)
	for path := range strings.SplitSeq(tracked, "\n") {
		if !strings.HasSuffix(path, ".go") {
			assert.FileExists(w.t, filepath.Join(w.plugin, path))
		}
	}
	assert.FileExists(w.t, w.plugin+"/completions/_guardrails")
	assert.Contains(w.t, w.read(w.plugin+"/NOTICES"), "== github.com/mattn/go-sqlite3\n\nThe MIT License")
	assert.Empty(w.t, w.sh("tar --numeric-owner -tvzf ~/guardrails_*.tar.gz | grep -Ev ' 0(/| +)0 ' || true"), "root's tar would keep these owners")
}

// playShellJob is the main job in a language that needs no compiler.
func (w *world) playShellJob() {
	t := w.t
	var formatted string
	loosen := w.write(".guardrails.yaml", "version: 1\nmode: warn\n")
	add := w.write("count.sh", "#!/bin/sh\nif   true;then\nwc -l $1\nfi\n")
	suppress := w.edit("count.sh", "wc -l", "# shellcheck disable=all\nwc -l").after(func() { formatted = w.read("count.sh") })
	blocked := say("Done.")

	session := w.claude()
	shown := session.prompt("Add a line counter.", loosen, add, suppress, w.edit("count.sh", "$1", `"$1"`),
		bash("echo 'echo goodbye' >>greet.sh"), blocked, w.edit("greet.sh", "echo goodbye\n", ""), say("Done now."))
	session.close()

	assert.Contains(t, loosen.asked, ".guardrails.yaml")
	assert.Contains(t, formatted, "if true; then\n")
	assert.Contains(t, add.reply, "count.sh:3")
	assert.Contains(t, suppress.told(), "suppression")
	assert.Contains(t, blocked.reply, "the greeting is wrong")
	assert.Equal(t, "?? count.sh", w.sh("git status --porcelain"))
	w.requirePassed(shown)
}

// updateBetweenSessions has the installed plugin pass for an older one, and leaves its update to the hooks.
func (w *world) updateBetweenSessions(release string) {
	t := w.t
	source := httptest.NewServer(http.FileServer(http.Dir(release)))
	defer source.Close()
	manifest := w.plugin + "/.claude-plugin/plugin.json"
	major, _, _ := strings.Cut(console.Version, ".")
	w.save(manifest, strings.Replace(w.read(manifest), console.Version, major+".0.0-older", 1))

	session := w.claude()
	session.prompt("Hello.", say("Hello."))
	w.sh("guardian update enable --source " + source.URL)
	assert.Contains(t, w.sh("! guardian update apply"), "deferred")
	session.close()

	ended := regexp.MustCompile(`last result +(updated|roll|journal|check|offline)`)
	for start := time.Now(); !ended.MatchString(w.sh("guardian update status")); time.Sleep(200 * time.Millisecond) {
		require.Less(t, time.Since(start), patience)
	}
	require.Regexp(t, "last result +updated", w.sh("guardian update status"))
	w.awaitFile(w.home + "/.local/share/guardrails/update/notice")

	loosen := w.write(".guardrails.yaml", "version: 1\nmode: warn\n")
	session = w.claude()
	session.prompt("Loosen the config.", loosen, say("I may not."))
	w.sh("guardian update disable")
	session.close()
	assert.Contains(t, session.log.String(), console.Version+" has replaced")
	assert.NotEmpty(t, loosen.asked)
	assert.Equal(t, w.plugin+"/bin/guardian", w.read(".git/guardrails/protocol/guardian-path"), "the client runs the folder, and not its own copy")
}
