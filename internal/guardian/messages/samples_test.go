package messages

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	p := Open(&ledger.Ledger{Repo: samples.Copy(t).Repo})
	ids, err := p.store.latest(10)
	require.NoError(t, err)
	require.Len(t, ids, 2)
	for _, id := range ids {
		samples.Opens[Message](t, p.store.document(id))
	}
	web := personPeer(samples.Root, "web").ID
	samples.Opens[person](t, p.personDocument(web))

	for _, index := range []string{openIndex, dueIndex} {
		var waiting []string
		_, _, err := p.store.walk(ledger.DefaultName(samples.Session), index, false, func(m *Message) bool {
			waiting = append(waiting, m.ID)
			return true
		})
		require.NoError(t, err)
		assert.Equal(t, []string{newID(web, "greeting")}, waiting)
	}
}
