package runner

import (
	"guardrails/internal/modules"
	"guardrails/internal/modules/docker"
	"guardrails/internal/modules/golang"
	"guardrails/internal/modules/python"
	"guardrails/internal/modules/shell"
	"guardrails/internal/modules/terraform"
	"guardrails/internal/modules/typescript"
	"guardrails/internal/modules/yaml"
)

// Modules lists every language.
func Modules() []modules.Module {
	return []modules.Module{
		golang.Module{},
		python.Module{},
		shell.Module{},
		yaml.Module{},
		terraform.Module{},
		docker.Module{},
		typescript.Module{},
	}
}
