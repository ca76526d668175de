//go:build linux || darwin

package update

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"aead.dev/minisign"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/update/releasetest"
)

func TestACheckIsKeptForADayAndNeverOffersADowngrade(t *testing.T) {
	m := newMachine(t)
	m.publish("1.1.9", "")
	m.publish("0.9.0", "")
	assert.Equal(t, UpToDate, m.check(false).Outcome)
	m.requireApply(UpToDate, "nothing newer")

	m.publish(newVersion, "")
	assert.Equal(t, UpToDate, m.check(false).Outcome)
	assert.Equal(t, "available: 1.10.0 can replace 1.2.0", m.check(true).String())

	m.publish("1.11.0", "")
	require.NoError(t, m.change(t.Context(), func(r *record) { r.Checked = time.Now().Add(time.Hour) }))
	assert.Equal(t, "1.11.0", m.check(false).To, "the clock was set back")

	m.source.Close()
	assert.Equal(t, Offline, m.check(true).Outcome)
	m.requireApply(Offline, oldVersion+" stays")
	assert.Equal(t, oldVersion, m.running())
}

func TestWithAKeyOnlySignedChecksumsCount(t *testing.T) {
	m := newMachine(t)
	m.publish(newVersion, "")
	public, private, err := minisign.GenerateKey(nil)
	require.NoError(t, err)
	_, stranger, err := minisign.GenerateKey(nil)
	require.NoError(t, err)
	sign := func(key minisign.PrivateKey) {
		listing, err := os.ReadFile(m.source.Dir + "/checksums.txt")
		require.NoError(t, err)
		m.source.Put(t, "checksums.txt.minisig", minisign.Sign(key, listing))
	}
	require.ErrorContains(t, m.Configure(t.Context(), nil, new("not a key")), "minisign.pub")
	require.NoError(t, m.Configure(t.Context(), nil, new(public.String()+"\r\n")))
	require.NoError(t, m.Configure(t.Context(), new(m.source.URL+"/"), nil))
	assert.True(t, m.status().Signed, "another source keeps the key")

	m.requireApply(JournalFailed, "minisig: status 404")
	sign(stranger)
	assert.Equal(t, CheckFailed, m.check(true).Outcome)
	sign(private)
	m.publish("1.11.0", "")
	m.requireApply(JournalFailed, "not signed")
	sign(private)
	m.requireApply(Updated, "1.11.0")

	require.NoError(t, os.WriteFile(m.record().Path, []byte(`{"version":1,"public_k`), 0o600))
	require.ErrorContains(t, m.Configure(t.Context(), &m.source.URL, nil), "its key again", "damage does not drop the key")
	_, err = m.Status()
	require.Error(t, err)
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for text, allowed := range map[string]bool{
		"https://example.com/r": true, "http://127.0.0.1:8000": true, "http://[::1]/r": true, "HTTP://localhost/": true,
		"http://example.com": false, "http://127.0.0.1.example.com": false, "http://localhost@example.com": false,
		"ftp://localhost": false, "file:///releases": false, "example.com/r": false, "https://": false, "%": false,
	} {
		_, err := parseSource(text)
		assert.Equal(t, allowed, err == nil, text)
	}
	for hop, allowed := range map[[2]string]bool{
		{"https://example.com", "https://example.org"}: true, {"http://localhost", "http://127.0.0.1"}: true,
		{"https://example.com", "http://example.com"}: false, {"https://example.com", "http://localhost"}: false,
		{"http://localhost", "http://example.com"}: false,
	} {
		err := checkRedirect(httptest.NewRequest(http.MethodGet, hop[1], nil), []*http.Request{httptest.NewRequest(http.MethodGet, hop[0], nil)})
		assert.Equal(t, allowed, err == nil, hop)
	}
}

func TestServersThatRedirectAskForAPasswordOrNeverEnd(t *testing.T) {
	m := newMachine(t)
	m.publish(newVersion, "")
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		folder, name, _ := strings.Cut(r.URL.Path[1:], "/")
		switch _, password, _ := r.BasicAuth(); {
		case folder == "loop":
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		case folder == "endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		case password != "sesame":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			http.Redirect(w, r, m.source.URL+"/"+name, http.StatusFound)
		}
	}))
	defer front.Close()
	use := func(password, folder string) {
		require.NoError(t, m.Configure(t.Context(), new(strings.Replace(front.URL, "//", "//guess-who:"+password+"@", 1)+folder+"?key=guess"), nil))
	}
	for folder, mention := range map[string]string{"/loop": "redirect", "/endless": "over 1 MiB", "/latest": "status 401"} {
		use("guess", folder)
		m.requireApply(JournalFailed, mention)
		assert.NotContains(t, fmt.Sprint(m.status(), m.status().Last), "guess")
	}
	use("sesame", "/latest")
	m.requireApply(Updated, newVersion)

	front.Close()
	assert.NotRegexp(t, "guess|sesame", m.check(true).Detail)
	assert.NotContains(t, m.Configure(t.Context(), new("http://guess@example.com"), nil).Error(), "guess")
}

func TestChecksumsAsToolsWriteThem(t *testing.T) {
	sum, name := strings.Repeat("ab", 32), releasetest.Name("1.0.0")
	for _, listing := range []string{
		sum + "  " + name, "\ufeff" + strings.ToUpper(sum) + " *" + name + "\r\n\r\n",
		"# a comment here\nxyz other.zip\n" + sum + "  ./" + name + "\n" + sum + "  " + name,
		sum + " " + name + "\n" + sum + " " + releasetest.Name("1.1") + "\n" + sum + " " + releasetest.Name("2.0.0+../x"),
	} {
		sums, err := parseChecksums(listing)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"1.0.0": sum}, sums)
	}
	for _, listing := range []string{"", "<html>", sum + " guardrails_1.0.0_plan9_386.tar.gz", "ab " + name, sum + " " + name + "\n" + strings.Repeat("0", 64) + " " + name} {
		_, err := parseChecksums(listing)
		assert.Error(t, err, listing)
	}
}

func FuzzChecksums(f *testing.F) {
	f.Add(strings.Repeat("ab", 32) + "  " + releasetest.Name("1.0.0"))
	f.Fuzz(func(t *testing.T, listing string) {
		sums, _ := parseChecksums(listing)
		for version, sum := range sums {
			assert.Regexp(t, `^\d+\.\d+\.\d+ [0-9a-f]{64}$`, version+" "+sum)
		}
	})
}
