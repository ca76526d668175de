package server_test

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type logLines chan []byte

func (l logLines) Write(line []byte) (int, error) {
	l <- append([]byte{}, line...)
	return len(line), nil
}

// run returns the address that the server logs, and a function that stops it and waits.
func run(t *testing.T, at server.Listener) (address string, stop func() error) {
	log, ended := make(logLines, 100), make(chan error, 1)
	ctx, cancel := context.WithCancel(t.Context())
	options := server.Options{Database: filepath.Join(t.TempDir(), "server.db"), Log: slog.New(slog.NewJSONHandler(log, nil))}
	go func() { ended <- server.Run(ctx, at, options) }()
	var first struct{ Address string }
	select {
	case line := <-log:
		require.NoError(t, json.Unmarshal(line, &first))
	case err := <-ended:
		require.NoError(t, err)
	}
	return first.Address, func() error {
		cancel()
		return <-ended
	}
}

func TestTLSIsVerifiedByTheClient(t *testing.T) {
	source := httptest.NewTLSServer(nil) // for its certificate
	source.Close()
	at := server.Listener{Address: "127.0.0.1:0", CertFile: filepath.Join(t.TempDir(), "cert.pem"), KeyFile: filepath.Join(t.TempDir(), "key.pem")}
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(at.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(at.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	address, stop := run(t, at)
	require.True(t, strings.HasPrefix(address, "https://"), address)
	info := func(trusted string) (api.Info, error) {
		t.Setenv("GUARDIAN_CA_FILE", trusted)
		client, err := team.At(address)
		if err != nil {
			return api.Info{}, err
		}
		return client.Info(t.Context())
	}
	_, err = info("")
	assert.ErrorContains(t, err, "unknown authority")
	_, err = info(at.KeyFile)
	assert.ErrorContains(t, err, "holds no certificate")
	told, err := info(at.CertFile)
	assert.NoError(t, err)
	assert.Equal(t, api.ByInvite, told.Signup)
	assert.NoError(t, stop())
}

func TestShutdownLetsARequestFinish(t *testing.T) {
	address, stop := run(t, server.Listener{Address: "127.0.0.1:0"})
	host := strings.TrimPrefix(address, "http://")
	conn, err := net.Dial("tcp", host)
	require.NoError(t, err)
	const body = `{"email": "ann@example.com", "password": "wrong"}`
	fmt.Fprintf(conn, "POST /v1/sessions HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body))
	answers := bufio.NewReader(conn)
	begun, err := http.ReadResponse(answers, nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusContinue, begun.StatusCode)

	stopped := make(chan error)
	go func() { stopped <- stop() }()
	require.Eventually(t, func() bool {
		late, err := net.Dial("tcp", host)
		return err != nil || late.Close() != nil
	}, time.Minute, 5*time.Millisecond, "it takes no new connection")
	_, err = io.WriteString(conn, body)
	require.NoError(t, err)
	finished, err := http.ReadResponse(answers, nil)
	require.NoError(t, err)
	assert.Equal(t, http.StatusUnauthorized, finished.StatusCode)
	assert.NoError(t, <-stopped)
	assert.NoError(t, conn.Close())
}

func TestUnsafeOrUnclearOptionsAreRefused(t *testing.T) {
	loopback := server.Listener{Address: "127.0.0.1:0"}
	notes := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte(strings.Repeat("not a database\n", 100)), 0o600))
	for cause, c := range map[string]struct {
		at      server.Listener
		options server.Options
	}{
		"HOST:PORT":                   {at: server.Listener{Address: "8750"}},
		"plain HTTP is for loopback":  {at: server.Listener{Address: ":0"}},
		"need its public address":     {server.Listener{Address: ":0"}, server.Options{PublicURL: "http://localhost", Proxies: []netip.Prefix{{}}}},
		"reading the certificate":     {at: server.Listener{Address: "127.0.0.1:0", CertFile: notes, KeyFile: notes}},
		"http://team.example: plain":  {loopback, server.Options{PublicURL: "http://team.example"}},
		"at least 16 characters":      {loopback, server.Options{AdminToken: "secret"}},
		"needs a mail server":         {loopback, server.Options{Signup: api.ByEmail}},
		"cannot be negative":          {loopback, server.Options{RepoQuota: -1}},
		"must be smtp://":             {loopback, server.Options{SMTPURL: "mail.example:25"}},
		"not an address to send mail": {loopback, server.Options{SMTPURL: "smtps://mail.example"}},
		"port":                        {loopback, server.Options{SMTPURL: "smtps://mail.example:99999", MailFrom: "a@example.com"}},
		"must be a postgres://":       {loopback, server.Options{Database: "mysql://db.example/guardian"}},
		"not a database":              {loopback, server.Options{Database: notes}},
		"sslmode":                     {loopback, server.Options{Database: "postgres://u:hunter2@db.example/guardian?sslmode=maybe"}},
	} {
		err := server.Run(t.Context(), c.at, c.options)
		if assert.ErrorContains(t, err, cause) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
