package hold

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	repo := samples.Copy(t).Repo
	samples.Opens[turn](t, document(pathOf(repo, samples.Session)))
	assert.Contains(t, Against(repo, "another session"), "price.go")
}
