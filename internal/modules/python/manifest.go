package python

import (
	"context"
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/tree"
)

// manifestFaults reports a pyproject.toml that does not parse.
func manifestFaults(_ context.Context, _ tree.Tree, file string, content []byte) []feedback.Finding {
	var settings map[string]any
	err := toml.Unmarshal(content, &settings)
	if err == nil {
		return nil
	}
	line := 1
	if placed, is := errors.AsType[*toml.DecodeError](err); is {
		line, _ = placed.Position()
	}
	return []feedback.Finding{modules.SyntaxError(file, line, strings.TrimPrefix(err.Error(), "toml: "))}
}
