package goformat

import (
	"encoding/json"
	"fmt"
	"io"

	"guardrails/internal/modules/golang/protocol"
)

// Serve answers one list of requests.
func Serve(in io.Reader, out io.Writer) error {
	var requests []protocol.FormatRequest
	if err := json.NewDecoder(in).Decode(&requests); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	contents := make([][]byte, len(requests))
	for i, request := range requests {
		contents[i] = Format(request)
	}
	return json.NewEncoder(out).Encode(contents)
}
