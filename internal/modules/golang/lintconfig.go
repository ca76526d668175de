package golang

import (
	"os"
	"path"
	"slices"

	"guardrails/internal/tree"

	"go.yaml.in/yaml/v3"
)

// lintConfig is the part of a golangci-lint config that bears on our own fix and check. It wins over our defaults.
type lintConfig struct {
	path string // from the root; empty if there is none

	Version any `yaml:"version"`
	Linters struct {
		Default    string   `yaml:"default"`
		DisableAll bool     `yaml:"disable-all"`
		Enable     []string `yaml:"enable"`
		Disable    []string `yaml:"disable"`
		Settings   struct {
			Govet vetSettings `yaml:"govet"`
		} `yaml:"settings"`
	} `yaml:"linters"`
	Formatters struct {
		Enable   []string `yaml:"enable"`
		Settings struct {
			Goimports struct {
				LocalPrefixes []string `yaml:"local-prefixes"`
			} `yaml:"goimports"`
		} `yaml:"settings"`
	} `yaml:"formatters"`
	Version1Settings struct {
		Govet vetSettings `yaml:"govet"`
	} `yaml:"linters-settings"`
}

type vetSettings struct {
	DisableAll bool     `yaml:"disable-all"`
	Enable     []string `yaml:"enable"`
	Disable    []string `yaml:"disable"`
}

// readLintConfig looks where golangci-lint does: in dir, the folders above it, and the home folder.
func readLintConfig(t tree.Tree, dir string) lintConfig {
	names := []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}
	var cfg lintConfig
	var found bool
	if cfg.path, found = t.Nearest(dir, names...); !found {
		if home, err := os.UserHomeDir(); err == nil {
			cfg.path, _ = t.Nearest(t.Rel(home), names...)
		}
	}
	// golangci-lint itself reports a broken file, and is alone in reading a TOML one.
	if content, err := t.ReadFile(cfg.path); err == nil && path.Ext(cfg.path) != ".toml" {
		if yaml.Unmarshal(content, &cfg) == nil && cfg.Version == nil {
			cfg.Version = 1
		}
	}
	return cfg
}

func (c lintConfig) isVersion1() bool { return c.Version == 1 }

func (c lintConfig) wantsVet(analyzer string) bool {
	optIn := c.Linters.DisableAll || c.Linters.Default == "none" || c.Linters.Default == "fast"
	if slices.Contains(c.Linters.Disable, "govet") || optIn && !slices.Contains(c.Linters.Enable, "govet") {
		return false
	}
	return !slices.ContainsFunc([]vetSettings{c.Linters.Settings.Govet, c.Version1Settings.Govet}, func(vet vetSettings) bool {
		return slices.Contains(vet.Disable, analyzer) || vet.DisableAll && !slices.Contains(vet.Enable, analyzer)
	})
}

// gofmtOnly reports whether the repository has chosen its formatters, and gofumpt is not among them.
func (c lintConfig) gofmtOnly() bool {
	chosen := slices.Concat(c.Formatters.Enable, c.Linters.Enable)
	return !slices.Contains(chosen, "gofumpt") && (slices.Contains(chosen, "gofmt") || slices.Contains(chosen, "goimports"))
}
