package ledger

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/samples"
)

func TestSamplesOpenAndTheFilesAloneRebuildTheLedger(t *testing.T) {
	repo := samples.Copy(t).Repo
	l, err := Open(repo)
	require.NoError(t, err)
	was, book := samples.Opens[State](t, l.claimsDocument()), samples.Opens[handoffBook](t, l.handoffsDocument())

	require.NoError(t, os.RemoveAll(Dir(repo)))
	l.Now = func() time.Time { return was.Claims[0].Created.Add(time.Minute) }
	is := l.Read(t.Context())
	require.Len(t, is.Claims, len(was.Claims))
	for i, claim := range is.Claims {
		claim.Live = was.Claims[i].Live
		assert.Equal(t, was.Claims[i], claim)
	}
	require.Len(t, is.Handoffs, len(book.Handoffs))
	for i, handoff := range is.Handoffs {
		handoff.Source = book.Handoffs[i].Source
		assert.Equal(t, book.Handoffs[i], handoff)
	}
}
