package changes

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	j := ForRepo(samples.Copy(t).Repo, nil)
	files := samples.Opens[stored](t, j.document()).files(Agent{Session: samples.Session})
	require.Contains(t, files, "price.go")
	change := j.change("price.go", files["price.go"])
	assert.Contains(t, string(change.Base().Data), "count * each")
	assert.Contains(t, string(change.Now().Data), "count + each")
}
