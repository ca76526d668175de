//go:build unix

package liveness

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAlive(t *testing.T) {
	child := exec.Command("true")
	require.NoError(t, child.Run())
	for process, want := range map[Process][2]bool{
		Parse(fmt.Sprint(os.Getpid())):       {true, true},
		Parse(fmt.Sprint(child.Process.Pid)): {false, true},
		{child.Process.Pid, "a sandbox"}:     {false, false},
		Parse("-1"):                          {false, false},
	} {
		alive, known := process.Alive()
		assert.Equal(t, want, [2]bool{alive, known}, "%v", process)
	}
}
