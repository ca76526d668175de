package runner

import (
	"guardrails/internal/modules"
	"guardrails/internal/modules/golang"
)

// Modules lists every language.
func Modules() []modules.Module {
	return []modules.Module{
		golang.Module{},
	}
}
