package team

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/guardian/team/api"
	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	m := samples.Copy(t)
	t.Setenv("GUARDIAN_HOME", "")
	t.Setenv("HOME", m.Home)
	c, err := Open(m.Repo)
	require.NoError(t, err)
	for _, file := range []string{c.keys, m.Repo.Abs(ConfigFile)} {
		read, err := readConfig(file)
		require.NoError(t, err)
		samples.Arrived[config](t, samples.Read(t, file), read)
	}
	b, err := c.binding()
	require.NoError(t, err)
	assert.Len(t, samples.Opens[outbox](t, c.outbox(b.URL)).Queue, 1)
	assert.Equal(t, api.Digest(b.URL+" "+b.Key), samples.Opens[licenseCache](t, c.licenseFile()).Key)
}
