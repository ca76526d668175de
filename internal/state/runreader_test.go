package state_test

import (
	"os"
	"path/filepath"
	"testing"

	"guardrails/internal/state"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunReaderFollowsTheLogThroughEveryChange(t *testing.T) {
	store := state.Store{Dir: t.TempDir(), Shared: t.TempDir()}
	path := filepath.Join(store.Dir, "runs.jsonl")
	var reader state.RunReader
	for _, step := range []struct {
		name, log string
		want      []int
	}{
		{"half a line", `{"files":1}` + "\n" + `{"fil`, []int{1}},
		{"its end", `{"files":1}` + "\n" + `{"files":2}` + "\n", []int{1, 2}},
		{"a torn line", `{"files":1}` + "\n" + `{"files":2}` + "\n{\n" + `{"files":3}` + "\n", []int{1, 2, 3}},
		{"the older half dropped", `{"files":3}` + "\n" + `{"files":4,"reason":"longer than all before it"}` + "\n", []int{3, 4}},
	} {
		require.NoError(t, os.WriteFile(path, []byte(step.log), 0o600))
		var got []int
		for _, run := range reader.Runs(store) {
			got = append(got, run.Files)
		}
		assert.Equal(t, step.want, got, step.name)
	}
	assert.Same(t, &reader.Runs(store)[0], &reader.Runs(store)[0], "a log that has not changed is not read again")
	require.NoError(t, os.Remove(path))
	assert.Empty(t, reader.Runs(store))
}
