//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
	"guardrails/internal/safefile"
)

const nobody = 65534

// stranger is a user who is not root, and has nothing of the suite's folders but what they are lent.
type stranger struct {
	*world
	lent string // has the programs on their PATH in bin
}

// newStranger has the system's programs and Claude Code. prepare adds to the world while it is still the suite's.
func newStranger(t *testing.T, prepare func(stranger)) stranger {
	t.Helper()
	t.Parallel()
	dir, temp := safefile.Resolve(t.TempDir()), t.TempDir()
	s := stranger{lent: dir + "/lent"}
	require.NoError(t, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Mkdir(s.lent, 0o755)))
	_, err := testbed.Output(dir, nil, "cp", "-RP", suite.path, s.lent+"/bin")
	require.NoError(t, err)
	s.world = newWorldIn(t, dir, temp, s.lent+"/bin")
	s.client = s.lend(suite.claude)
	prepare(s)
	if os.Getuid() == 0 {
		s.must("chown", "-R", fmt.Sprint(nobody, ":", nobody), s.home, temp)
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	require.NotEqual(t, "0", s.sh("id -u"))
	return s
}

// lend copies a program onto the stranger's PATH.
func (s stranger) lend(program string) string {
	s.t.Helper()
	lent := filepath.Join(s.lent, "bin", filepath.Base(program))
	s.must("sh", "-ec", `rm -f "$2"; cp "$1" "$2"; chmod 755 "$2"`, "sh", program, lent)
	return lent
}

// lendGo gives the stranger the linters, and under root caches of their own. The one for builds starts as hard links
// to root's, which they can read and not change, so that the standard library is not compiled again.
func (s stranger) lendGo() {
	s.t.Helper()
	s.lend(suite.path + "/golangci-lint")
	s.lend(suite.path + "/govulncheck")
	if os.Getuid() != 0 {
		return
	}
	roots, own := s.sh("go env GOCACHE"), s.lent+"/go-build"
	require.NoError(s.t, filepath.WalkDir(roots, func(path string, entry fs.DirEntry, _ error) error {
		switch lent := own + strings.TrimPrefix(path, roots); {
		case entry.IsDir() && len(entry.Name()) > 64: // a program that go run has kept
			return fs.SkipDir
		case entry.IsDir():
			return errors.Join(os.MkdirAll(lent, 0o755), os.Chown(lent, nobody, nobody))
		case strings.HasSuffix(path, "-d"):
			_ = os.Link(path, lent) // what is not lent is compiled
		case strings.HasSuffix(path, "-a"): // a line of the index, which Go rewrites
			line, _ := os.ReadFile(path)
			return errors.Join(os.WriteFile(lent, line, 0o644), os.Chown(lent, nobody, nobody))
		}
		return nil
	}))
	s.env = append(s.env, "GOCACHE="+own, "GOMODCACHE="+s.home+"/modules", "GOLANGCI_LINT_CACHE="+s.home+"/lint")
}
