package update

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/console"
	"guardrails/internal/install"
)

// Origin is how a copy of the plugin got here. Only an Archive is ours to replace.
type Origin string

// The origins.
const (
	Archive     Origin = "archive"
	Marketplace Origin = "marketplace"
	Clone       Origin = "clone"
	Other       Origin = "other"
)

func pluginOf(self string) string {
	launcher, err := install.FindLauncher(self)
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(launcher))
}

// origin also says how to update, unless we can.
func (u *Updater) origin() (origin Origin, manual string) {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(u.root, name))
		return err == nil
	}
	_, cached, inCache := strings.Cut(filepath.ToSlash(u.root), "/plugins/cache/")
	_, listed, inList := strings.Cut(filepath.ToSlash(u.root), "/plugins/marketplaces/")
	switch {
	case u.root == "":
		return Other, "in the newer sources, run: go install -tags sqlite_fts5 ./cmd/..."
	case inCache || inList:
		marketplace, _, _ := strings.Cut(cached+listed, "/")
		return Marketplace, fmt.Sprintf("run: claude plugin marketplace update %s && claude plugin update guardrails@%[1]s", marketplace)
	case has(".git"):
		return Clone, "run git pull in " + u.root
	case has("go.mod"):
		return Other, "replace the sources in " + u.root
	case !writable(u.root) || !writable(filepath.Dir(u.root)):
		return Other, "have whoever installed " + u.root + " replace it, since you cannot write there"
	}
	return Archive, ""
}

func (u *Updater) refuseManual() error {
	if origin, manual := u.origin(); manual != "" {
		return console.Refusal{Reason: fmt.Sprintf("this copy does not update itself (its origin is %q)", origin), Hint: manual}
	}
	return nil
}

// versionAt reads a plugin's manifest. It is "" for a folder that holds no plugin.
func versionAt(root string) string {
	var manifest struct{ Version string }
	content, _ := os.ReadFile(filepath.Join(root, ".claude-plugin", "plugin.json"))
	_ = json.Unmarshal(content, &manifest)
	return manifest.Version
}

// refuseForeign keeps an update from carrying off the user's files, as after unpacking straight into ~/.local.
func refuseForeign(root string) error {
	for dir, shipped := range map[string]string{
		".":   ".claude-plugin bin completions dist docs hooks schema skills CHANGELOG.md LICENSE NOTICES README.md",
		"bin": strings.Join(install.Commands, " ") + " lib",
	} {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if !argv.Listed(shipped, entry.Name()) && entry.Name() != ".DS_Store" {
				return fmt.Errorf("%s is no part of the plugin, whose whole folder an update replaces; move it out", filepath.Join(root, dir, entry.Name()))
			}
		}
	}
	return nil
}
