package benchmark

import (
	"testing"

	"github.com/stretchr/testify/require"

	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	sample := samples.Read(t, samples.Copy(t).Repo.Abs(".guardian/cases.json"))
	cases, err := ParseCases(sample)
	require.NoError(t, err)
	samples.Arrived[Cases](t, sample, Cases{1, cases})
}
