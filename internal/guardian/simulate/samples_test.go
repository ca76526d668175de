package simulate

import (
	"testing"

	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	samples.Opens[Result](t, document(samples.Copy(t).Repo.Abs(File)))
}
