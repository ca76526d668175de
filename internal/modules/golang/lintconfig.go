package golang

import (
	"os"
	"path"

	"guardrails/internal/feedback"
	"guardrails/internal/modules/golang/lintrules"
	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/tree"
)

// lintConfig is the golangci-lint config that governs a module. It wins over our defaults.
type lintConfig struct {
	lintrules.Config
	path string // from the root; empty if there is none
	// unreadable is for golangci-lint itself to explain.
	unreadable bool
}

// readLintConfig looks where golangci-lint does: in dir, the folders above it, and the home folder.
func readLintConfig(t tree.Tree, dir string) lintConfig {
	names := []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}
	var cfg lintConfig
	var found bool
	if cfg.path, found = t.Nearest(dir, names...); !found {
		if home, err := os.UserHomeDir(); err == nil {
			cfg.path, found = t.Nearest(t.Rel(home), names...)
		}
	}
	if found {
		content, err := t.ReadFile(cfg.path)
		if err == nil {
			cfg.Config, err = lintrules.Parse(cfg.path, content)
		}
		cfg.unreadable = err != nil
	}
	return cfg
}

// findings are what golangci-lint would make of some issues, if it ran in dir.
func (c lintConfig) findings(t tree.Tree, dir string, issues []protocol.Issue) (findings []feedback.Finding) {
	switch c.Run.RelativePathMode {
	case "", "cfg":
		dir = path.Dir(c.path)
	case "gitroot":
		dir = "."
	}
	for _, issue := range c.Keep(issues, t.Abs(dir), func(file string) []byte {
		content, _ := t.ReadFile(t.Rel(file))
		return content
	}) {
		findings = append(findings, lintFinding(t.Rel(issue.File), issue.Line, issue.Linter, issue.Text))
	}
	return findings
}
