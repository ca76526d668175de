package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"guardrails/internal/secrets"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func (s *Server) addTools(server *sdk.Server) {
	const looks, acts = true, false
	addTool(s, server, "peers", looks, peers,
		"Who you are, which agents and people share this repository, what each has claimed, the handoffs that wait, the mode and the work board.")
	addTool(s, server, "search", looks, s.search,
		"Search this repository's knowledge: wiki, decisions, plans and instruction files. With brief, gather what a task needs instead: passages, rules, claims and handoffs.")
	addTool(s, server, "claim", acts, claim,
		"Reserve files before you change them, so that other agents keep out, and release them when you are done. A claim that overlaps another's is refused.")
	addTool(s, server, "handoff", acts, handoff,
		"Pass work to another actor, or take work that was passed to you. The sender's claims on its files go with it.")
	addTool(s, server, "send", acts, send,
		"Send a message to a peer. The result is queued, which does not mean read: inbox with its id shows how it stands.")
	addTool(s, server, "inbox", acts, inbox,
		"Read the messages that you have not acknowledged, and acknowledge those that you have read. Reading alone acknowledges nothing.")
}

// addTool serves a function whose result is text, or a value to be shown as JSON. The SDK refuses arguments that In lacks.
func addTool[In any](s *Server, server *sdk.Server, name string, readOnly bool, run func(call, In) (any, error), description string) {
	tool := &sdk.Tool{
		Name: name, Description: description,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	sdk.AddTool(server, tool, func(ctx context.Context, request *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		if !utf8.Valid(request.Params.Arguments) { // decoding has replaced such bytes without a word
			return nil, nil, errors.New("the arguments are not UTF-8")
		}
		var result any
		c, err := s.begin(ctx, clientOf(request), request.Params.Meta)
		if err == nil {
			result, err = run(c, in)
		}
		if err != nil {
			return nil, nil, errors.New(secrets.Mask(err.Error()))
		}
		text, isText := result.(string)
		if !isText {
			// This escapes angle brackets, so that a peer's words cannot pass for the client's markup.
			data, err := json.Marshal(result)
			if err != nil {
				return nil, nil, err
			}
			text = string(data)
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	})
}
