package index

import (
	"testing"

	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	samples.Opens[Settings](t, Local(samples.Copy(t).Repo))
}
