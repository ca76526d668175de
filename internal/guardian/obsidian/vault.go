// Package obsidian makes a vault's notes a source of the index. It only ever reads the vault.
package obsidian

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/index"
	"guardrails/internal/safefile"
)

// Detect lists the likeliest vaults: those in or around the repository, else beside it, else all that Obsidian knows.
func Detect(root string) []string {
	known := registered()
	var own []string
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		own = append(own, dir)
	}
	for _, child := range children(root) {
		own = append(append(own, child), children(child)...)
	}
	for _, group := range [][]string{own, children(filepath.Dir(root)), known} {
		var vaults []string
		for _, dir := range group {
			if info, err := os.Stat(filepath.Join(dir, ".obsidian")); err == nil && info.IsDir() {
				vaults = append(vaults, safefile.Resolve(dir))
			}
		}
		if slices.Sort(vaults); len(vaults) > 0 {
			return slices.Compact(vaults)
		}
	}
	return nil
}

func children(dir string) (dirs []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed holds no vault for us
	for _, entry := range entries {
		if entry.IsDir() && !ignored(entry.Name()) {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	return dirs
}

func ignored(name string) bool { return name[0] == '.' || name == "node_modules" }

// registered reads Obsidian's own list, where it is installed plainly, by Flatpak or by Snap.
func registered() (vaults []string) {
	config, _ := os.UserConfigDir()
	home, _ := os.UserHomeDir()
	for _, dir := range []string{config, filepath.Join(home, ".var/app/md.obsidian.Obsidian/config"), filepath.Join(home, "snap/obsidian/current/.config")} {
		var list struct {
			Vaults map[string]struct{ Path string }
		}
		if data, err := os.ReadFile(filepath.Join(dir, "obsidian", "obsidian.json")); err == nil && filepath.IsAbs(dir) && json.Unmarshal(data, &list) == nil {
			for _, vault := range list.Vaults {
				vaults = append(vaults, vault.Path)
			}
		}
	}
	return vaults
}

// Connect makes a folder the repository's vault, in place of any other. With "" there is none.
func Connect(ctx context.Context, repo *gitrepo.Repo, vault string) error {
	if info, err := os.Stat(vault); vault != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("%s: no such folder", vault)
	}
	return index.Local(repo).Update(ctx, func(s *index.Settings, _ bool) error {
		s.Vault = vault
		return nil
	})
}
