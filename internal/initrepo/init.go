// Package initrepo gives a repository its starting config, and the client's own rules as a second line behind the guards.
package initrepo

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"guardrails/internal/config"
	"guardrails/internal/safefile"
	"guardrails/internal/settings"
)

const settingsFile = ".claude/settings.json"

//go:embed starter.yaml
var starter []byte

// Run writes a config if the repository has none. It prints the deny rules to out or, with write,
// merges them into the project's settings and returns those that were new. What it did goes to notes, so that out is JSON alone.
func Run(root string, cfg config.Config, write bool, out, notes io.Writer) (added []string, err error) {
	if _, err := os.Lstat(filepath.Join(root, config.FileName)); errors.Is(err, fs.ErrNotExist) {
		if err := save(filepath.Join(root, config.FileName), starter); err != nil {
			return nil, err
		}
		fmt.Fprintln(notes, "wrote", config.FileName)
	}
	var rules []any
	for _, rule := range DenyRules(root, cfg) {
		rules = append(rules, rule.Text)
	}
	key := []string{"permissions", "deny"}
	if !write {
		block, _, err := settings.Append(nil, key, rules...)
		fmt.Fprintf(out, "%s", block)
		fmt.Fprintf(notes, "Claude Code applies these rules even with the plugin off, and offers no way to approve what they deny.\n"+
			"`guardrails init --write` adds them to %s.\n", settingsFile)
		return nil, err
	}
	path := safefile.Resolve(filepath.Join(root, settingsFile))
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, rule := range rules {
		var count int
		if content, count, err = settings.Append(content, key, rule); err != nil {
			return nil, fmt.Errorf("%s: %w", settingsFile, err)
		}
		if count > 0 {
			added = append(added, fmt.Sprint(rule))
		}
	}
	if len(added) == 0 {
		fmt.Fprintln(notes, settingsFile, "already has every rule")
		return nil, nil
	}
	if err := save(path, content); err != nil {
		return nil, err
	}
	fmt.Fprintf(notes, "added %d deny rules to %s\n", len(added), settingsFile)
	return added, nil
}

// save writes a file that belongs to the project, keeping its mode.
func save(path string, content []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return safefile.Write(path, content, mode)
}
