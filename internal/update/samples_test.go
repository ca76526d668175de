package update

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/samples"
	"guardrails/internal/state"
)

func TestSamplesOpen(t *testing.T) {
	u := New("/srv/sample/guardrails", state.Open(samples.Copy(t).Home, func(string) string { return "" }))
	samples.Opens[record](t, u.record())
	j := samples.Opens[journal](t, u.journalFile())
	assert.Equal(t, Updated, j.Outcome)
	assert.True(t, j.reached(Switch))
	assert.Equal(t, u.root, u.schedule.Plugin())
}
