package golang

import (
	"os"
	"path"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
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
	return c.withoutTaste(t, findings)
}

// withoutTaste drops, where no config has asked for them, the standard findings that idiomatic Go is full of:
// suggested rewrites, and the ignored error of printing or of a deferred Close.
func (c lintConfig) withoutTaste(t tree.Tree, findings []feedback.Finding) []feedback.Finding {
	lines := map[string][]string{}
	defers := func(f feedback.Finding) bool {
		if lines[f.Path] == nil {
			lines[f.Path] = strings.Split(modules.Text(t, f.Path), "\n")
		}
		return f.Line > 0 && f.Line <= len(lines[f.Path]) && strings.HasPrefix(strings.TrimSpace(lines[f.Path][f.Line-1]), "defer ")
	}
	return slices.DeleteFunc(findings, func(f feedback.Finding) bool {
		return c.path == "" && (strings.HasPrefix(f.Rule, protocol.Staticcheck+" QF") || f.Rule == "inline" ||
			f.Rule == protocol.Errcheck && (strings.Contains(f.Message, "`fmt.Fprint") || strings.Contains(f.Message, ".Close`") && defers(f)))
	})
}
