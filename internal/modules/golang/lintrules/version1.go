package lintrules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const version1 = "1"

// IsVersion1 reports whether the file is one that golangci-lint 2 refuses until it is converted.
func (c Config) IsVersion1() bool { return fmt.Sprint(c.Version) == version1 }

// convertVersion1 moves settings to where version 2 has them.
func (c *Config) convertVersion1(content []byte) error {
	var old struct {
		Run struct {
			SkipDirs  list `json:"skip-dirs"`
			SkipFiles list `json:"skip-files"`
		}
		Linters struct {
			DisableAll bool `json:"disable-all"`
			Fast       bool
		}
		Settings struct {
			settings
			Stylecheck, Gosimple staticcheckSettings
			Goimports            struct {
				LocalPrefixes list `json:"local-prefixes"`
			}
		} `json:"linters-settings"`
		Issues struct {
			Exclude    list
			Rules      []rule `json:"exclude-rules"`
			Dirs       list   `json:"exclude-dirs"`
			Files      list   `json:"exclude-files"`
			UseDefault *bool  `json:"exclude-use-default"`
		}
	}
	if err := json.Unmarshal(content, &old); err != nil {
		return err
	}
	c.Run.RelativePathMode = "wd"
	if old.Linters.DisableAll {
		c.Linters.Default = "none"
	} else if old.Linters.Fast {
		c.Linters.Default = "fast"
	}
	c.Formatters.Settings.Goimports = old.Settings.Goimports

	// Three linters became staticcheck. What any of them turned off stays off.
	checks := slices.Concat(old.Settings.Staticcheck.Checks, old.Settings.Stylecheck.Checks, old.Settings.Gosimple.Checks)
	slices.SortStableFunc(checks, func(a, b string) int { return cmp.Compare(strings.Count(a, "-"), strings.Count(b, "-")) })
	c.Linters.Settings = old.Settings.settings
	c.Linters.Settings.Staticcheck = old.Settings.Stylecheck
	c.Linters.Settings.Staticcheck.Checks = checks

	excluded := &c.Linters.Exclusions
	excluded.Generated = "lax"
	excluded.Paths = slices.Concat(old.Issues.Dirs, old.Issues.Files, old.Run.SkipDirs, old.Run.SkipFiles)
	if old.Issues.UseDefault == nil || *old.Issues.UseDefault {
		excluded.Presets = list{"legacy", "std-error-handling"}
	}
	excluded.Rules = old.Issues.Rules
	for _, text := range old.Issues.Exclude {
		excluded.Rules = append(excluded.Rules, rule{Text: text})
	}
	for i, each := range excluded.Rules {
		excluded.Rules[i].Text, excluded.Rules[i].Source = "(?i)"+each.Text, "(?i)"+each.Source
	}
	return nil
}
