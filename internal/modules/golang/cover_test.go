package golang

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everyStatement = `package a

type List[T any] []T

var hook = func() int { return 1 }

func (l *List[T]) Walk(n int, c chan int) (sum int) {
	if n < 0 { return -1 } else if n == 0 {
		return 0
	} else {
		sum++
	}
	for i := range n {
		switch {
		case i == 0:
			continue
		case i > 100:
			sum--
		}
		select {
		case v := <-c:
			sum += v
		default:
			sum += 2
		}
	}
	defer func() {
		sum *= 2
	}()
	return sum +
		1
}
`

func TestStatementsAgreeWithTheCoverTool(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": "module a\n\ngo 1.22\n", "a.go": everyStatement,
		"a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestA(*testing.T) { new(List[int]).Walk(2, nil) }\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	cmd := exec.Command("go", "test", "-coverprofile=profile")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	profile, err := os.ReadFile(filepath.Join(dir, "profile"))
	require.NoError(t, err)

	statements := statementsOf([]byte(everyStatement), coveredRanges(profile)["a/a.go"])
	var uncovered []string
	for _, s := range statements {
		if !s.Covered {
			uncovered = append(uncovered, strings.TrimSpace(fmt.Sprint(s.Func, " ", s.Line)))
		}
	}
	assert.ElementsMatch(t, []string{"5", "List.Walk 8", "List.Walk 9", "List.Walk 18", "List.Walk 22"}, uncovered)
	assert.Contains(t, string(out), fmt.Sprintf("coverage: %.1f%%", 100*float64(len(statements)-len(uncovered))/float64(len(statements))))
}
