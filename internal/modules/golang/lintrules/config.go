// Package lintrules reads a golangci-lint config, and tells which issues golangci-lint would drop.
// Where it cannot be exact it drops more, since the gate runs the real thing.
package lintrules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"guardrails/internal/modules/golang/protocol"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// Config is what bears on our own fix and check, in the form of version 2. The zero value is the standard set.
type Config struct {
	Version any
	Run     struct {
		BuildTags        list `json:"build-tags"`
		Tests            *bool
		RelativePathMode string `json:"relative-path-mode"`
	}
	Linters struct {
		Default         string
		Enable, Disable list
		Settings        settings
		Exclusions      struct {
			Generated      string
			Presets, Paths list
			PathsExcept    list `json:"paths-except"`
			Rules          []rule
		}
	}
	Formatters struct {
		Enable   list
		Settings struct {
			Goimports struct {
				LocalPrefixes list `json:"local-prefixes"`
			}
		}
	}
}

type settings struct {
	Govet struct {
		EnableAll       bool `json:"enable-all"`
		DisableAll      bool `json:"disable-all"`
		Enable, Disable list
		Settings        map[string]any
	}
	Errcheck    protocol.ErrcheckSettings
	Staticcheck staticcheckSettings
}

type staticcheckSettings struct {
	Checks      list
	DotImports  list `json:"dot-import-whitelist"`
	StatusCodes list `json:"http-status-code-whitelist"`
}

// rule excludes the issues that match all that it sets.
type rule struct {
	Linters            list
	Path, Text, Source string
	PathExcept         string `json:"path-except"`
}

// list may also be written with numbers, or as one string with commas.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	if items, isList := value.([]any); isList {
		*l = list{}
		for _, item := range items {
			*l = append(*l, fmt.Sprint(item))
		}
	} else if value != nil && value != "" {
		*l = strings.Split(fmt.Sprint(value), ",")
	}
	return err
}

// Parse reads a config of version 1 or 2, in the format that its name says.
func Parse(name string, content []byte) (cfg Config, err error) {
	decode := yaml.Unmarshal
	switch path.Ext(name) {
	case ".toml":
		decode = toml.Unmarshal
	case ".json":
		decode = json.Unmarshal
	}
	var document map[string]any
	if err = decode(bytes.TrimPrefix(content, []byte("\ufeff")), &document); err != nil {
		return cfg, err
	}
	// JSON matches keys whatever their case, as golangci-lint does.
	if content, err = json.Marshal(document); err == nil {
		err = json.Unmarshal(content, &cfg)
	}
	if cfg.Version == nil {
		cfg.Version = version1
	}
	if err == nil && cfg.IsVersion1() {
		err = cfg.convertVersion1(content)
	}
	return cfg, err
}

// GofmtOnly reports whether the repository has chosen its formatters, and gofumpt is not among them.
func (c Config) GofmtOnly() bool {
	chosen := slices.Concat(c.Formatters.Enable, c.Linters.Enable)
	return !slices.Contains(chosen, "gofumpt") && (slices.Contains(chosen, "gofmt") || slices.Contains(chosen, "goimports"))
}

// Settings are those that change what a check finds.
func (c Config) Settings() protocol.Settings {
	chosen := c.Linters.Settings
	return protocol.Settings{Errcheck: chosen.Errcheck, DotImports: chosen.Staticcheck.DotImports, StatusCodes: chosen.Staticcheck.StatusCodes}
}

// runs reports whether the config turns on a linter, and its check of that name.
func (c Config) runs(linter, check string) bool {
	byDefault := c.Linters.Default != "none" && (c.Linters.Default != "fast" || linter == protocol.Ineffassign)
	if c.Linters.Disable.names(linter) || !byDefault && !c.Linters.Enable.names(linter) {
		return false
	}
	switch linter {
	case protocol.Govet:
		vet := c.Linters.Settings.Govet
		enabled := slices.Contains(vet.Enable, check)
		// A pass's own settings can narrow it. Those of printf only add functions.
		return (vet.Settings[check] == nil || check == "printf") &&
			(enabled && !vet.EnableAll || !slices.Contains(vet.Disable, check) && !vet.DisableAll)
	case protocol.Staticcheck:
		checks := c.Linters.Settings.Staticcheck.Checks
		for _, pattern := range slices.Backward(checks) {
			if pattern, off := strings.CutPrefix(pattern, "-"); selects(pattern, check) {
				return !off
			}
		}
		return checks == nil
	default:
		return true
	}
}

// selects matches a staticcheck pattern. S* is the group S, and so does not take in SA1000.
func selects(pattern, check string) bool {
	prefix, open := strings.CutSuffix(pattern, "*")
	rest, begins := strings.CutPrefix(check, prefix)
	return pattern == "all" || pattern == "*" || begins && (rest == "" || open && strings.Trim(rest, "0123456789") == "")
}

// names reports whether the list has a linter, under its name of today or an earlier one.
func (l list) names(linter string) bool {
	return slices.ContainsFunc(l, func(name string) bool {
		switch name = strings.ToLower(strings.TrimSpace(name)); name {
		case "vet", "vetshadow":
			name = protocol.Govet
		case "gosimple", "stylecheck", "megacheck":
			name = protocol.Staticcheck
		}
		return name == linter
	})
}
