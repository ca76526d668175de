//go:build unix

package launcher_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	initialize = `{"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":"any"}},"jsonrpc":"2.0","id":0}`
	handshake  = `{"jsonrpc":"2.0","id":"probe-1","method":"server/discover","params":{"_meta":{}}}` + "\n" + initialize + "\n" +
		`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}` + "\r\n" +
		`{"jsonrpc":"2.0","id":2,"method":"ping"}` + "\n"
	toolCall = `{"method":"tools/call","params":{"name":"send","arguments":{"id":"not this","text":"$(x) \"id\":5 }\\n é"}},"id":3}`
)

func serverPlugin(t *testing.T) *plugin {
	t.Helper()
	p := newPlugin(t)
	p.launcher = p.root + "/bin/guardian"
	p.write(p.root+"/cmd/guardian/main.go", `package main

import ("io"; "os")

func main() {
	if begun, err := os.Open(os.Args[len(os.Args)-1]); err == nil {
		io.Copy(os.Stdout, begun)
	}
	io.Copy(os.Stdout, os.Stdin)
}`)
	return p
}

func TestTheHandshakeIsAnsweredWithoutABuild(t *testing.T) {
	p := serverPlugin(t)
	lines := strings.Split(strings.TrimSpace(p.run(handshake, "--root", ".", "mcp").stdout), "\n")

	require.Len(t, lines, 4)
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":"probe-1","error":{"code":-32601,"message":"method not found"}}`, lines[0])
	assert.Contains(t, lines[1], `"id":0,"result":{"protocolVersion":"2025-06-18"`)
	var listed struct{ Result struct{ Tools []any } }
	require.NoError(t, json.Unmarshal([]byte(lines[2]), &listed))
	assert.Len(t, listed.Result.Tools, 6)
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":2,"result":{}}`, lines[3])
	assert.Zero(t, p.builds())
}

func TestGlobalFlagsDoNotMakeTheHandshakeWait(t *testing.T) {
	p := serverPlugin(t)
	for _, args := range []string{"--actor ana mcp", "mcp --root=. --actor ana"} {
		assert.Contains(t, p.run(initialize+"\n", strings.Fields(args)...).stdout, `"unbuilt"`, args)
	}
	for _, args := range []string{"mcp --config", "claim mcp", "--actor mcp", "mcp --root"} {
		assert.NotContains(t, p.run(initialize+"\n", strings.Fields(args)...).stdout, `"unbuilt"`, args)
	}
}

func TestTheFirstToolCallWaitsForTheBuild(t *testing.T) {
	p := serverPlugin(t)
	out := p.run(handshake+toolCall+"\nlater\n", "mcp")

	assert.True(t, strings.HasSuffix(out.stdout, `"result":{}}`+"\n"+initialize+"\n"+toolCall+"\nlater\n"), out)
	assert.Equal(t, handshake, p.run(handshake, "mcp").stdout, "once it is built, the program has the whole conversation")
	assert.Equal(t, 1, p.builds())
}

func TestAToolCallSaysWhyThereIsNoBuild(t *testing.T) {
	p := serverPlugin(t)
	p.removeGo()
	var answer struct {
		ID     int
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(p.run(toolCall+"\n", "mcp").stdout), &answer))

	assert.Equal(t, 3, answer.ID)
	assert.True(t, answer.Result.IsError)
	assert.Contains(t, answer.Result.Content[0].Text, "Install Go")
}
