package layout

import (
	"testing"

	"github.com/stretchr/testify/require"

	"guardrails/internal/samples"
	"guardrails/internal/tree"
)

func TestSamplesOpen(t *testing.T) {
	repo := samples.Copy(t).Repo
	l, err := Load(tree.Tree{Root: repo.Root})
	require.NoError(t, err)
	samples.Arrived[Layout](t, samples.Read(t, repo.Abs(FileName)), l)
}
