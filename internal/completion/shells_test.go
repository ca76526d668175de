//go:build unix && realtools

package completion_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
	"guardrails/internal/completion"
	"guardrails/internal/safefile"
)

// typist starts a shell on a terminal of zsh's making, and types the lines of a file.
const typist = `zmodload zsh/zpty
zpty shell "$1"
while IFS= read -r line; do
	zpty -w shell "$line"
	zpty -r shell screen '*has run*' || exit
done <typed`

// program answers the shell as the real ones do, and otherwise logs the line that was completed.
const program = `#!/bin/sh
[ "$1" = __complete ] && exec "$ANSWERER" "$@"
echo "${0##*/} $*" >>"$HOME/ran"
echo has run
`

func TestTabInRealShells(t *testing.T) {
	shells, err := testbed.Conda("zsh=5.9", "fish")
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	for name, c := range map[string]struct{ shell, start, rcFile, rc string }{
		"bash":          {"bash", "bash --rcfile .bashrc", ".bashrc", "source ~/_guardrails"},
		"zsh, sourced":  {"zsh", "zsh -d", ".zshrc", "autoload compinit; compinit -u -D; source ~/_guardrails"},
		"zsh, on fpath": {"zsh", "zsh -d", ".zshrc", "fpath+=~; autoload compinit; compinit -u -D"},
		"fish":          {"fish", "fish -N -C 'source ~/_guardrails'", "unused", ""},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for path, content := range map[string]string{
				"bin/guardrails": program, "bin/guardian": program, "_guardrails": string(completion.Script(c.shell)), c.rcFile: c.rc, "notes.md": "",
				"typed": "guardrails ga\t--fo\tj\t\nguardian gate --format=t\t\nguardian claim no\t\nguardrails completion z\t\n",
			} {
				require.NoError(t, safefile.Write(filepath.Join(home, path), []byte(content), 0o755))
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, filepath.Join(shells, "zsh"), "-fc", typist, "zsh", c.start)
			cmd.Dir, cmd.WaitDelay = home, time.Second
			cmd.Env = []string{
				"HOME=" + home, "PATH=" + home + "/bin:" + shells + ":/usr/bin:/bin", "TERM=dumb", "HISTFILE=",
				"ANSWERER=" + self, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir(),
			}
			out, err := cmd.CombinedOutput()
			ran, _ := os.ReadFile(home + "/ran")
			assert.NoError(t, err, "%s", out)
			assert.Equal(t, "guardrails gate --format json\nguardian gate --format=text\nguardian claim notes.md\nguardrails completion zsh\n", string(ran))
		})
	}
}
