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
// merges them into the project's settings. What it did goes to notes, so that out is JSON alone.
func Run(root string, cfg config.Config, write bool, out, notes io.Writer) error {
	if _, err := os.Lstat(filepath.Join(root, config.FileName)); errors.Is(err, fs.ErrNotExist) {
		if err := save(filepath.Join(root, config.FileName), starter); err != nil {
			return err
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
		return err
	}
	path := safefile.Resolve(filepath.Join(root, settingsFile))
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	merged, added, err := settings.Append(content, key, rules...)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", settingsFile, err)
	case added == 0:
		fmt.Fprintln(notes, settingsFile, "already has every rule")
		return nil
	}
	if err := save(path, merged); err != nil {
		return err
	}
	fmt.Fprintf(notes, "added %d deny rules to %s\n", added, settingsFile)
	return nil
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
