package effects

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestFiltersAgreeWithTheRealPrograms keeps to forms that GNU and BSD tools share.
func TestFiltersAgreeWithTheRealPrograms(t *testing.T) {
	dir := project(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in"), []byte("func A() {\n\tx := a+b // $1\n}\n\nk=v w\nk=v w\nlast/one\n"), 0o600))
	for _, command := range []string{
		`sed 's/a+b/(&)/' in`, `sed -E 's/(k)=(v)/\2=\1/g' in`, `sed '/^func/,/^}/d' in`, `sed -n '2,3p;$p' in`, `sed '2!d' in`, `sed 3q in`,
		`sed -e 's|/|\||' -e '/^$/d' in`, `sed 's/[[:space:]]*\/\/.*$//' in`, `sed '/k/{s/w/$1/;p;}' in`, `sed -n 's/^k\{1,2\}=//p' in`,
		"sed '/^func/a\\\nnew' in", "sed '1i\\\ntop' in", "sed '1,3c\\\ngone' in",
		`grep -v '^$' in`, `grep -iE 'FUNC|last' in`, `grep -F 'a+b' in`, `grep -ow '[a-z]' in`, `grep -x } in`,
		`head -n 2 in`, `tail -2 in`, `tail -n +6 in`, `cut -d= -f2 in`, `awk '{print $2}' in`, `uniq in`, `sort -ru list`,
	} {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = dir
		want, err := cmd.Output()
		require.NoError(t, err, command)
		assert.Equal(t, string(want), content(t, predict(dir, Shell, command+" > out")), command)
	}
	assert.True(t, strings.HasPrefix(content(t, predict(dir, Shell, "sed 'N;s/a/b/' in > out")), "added"))
}
