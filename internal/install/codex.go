package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/safefile"
)

// CodexHook is one of our hooks as Codex lists it.
type CodexHook struct {
	Key, Command, CurrentHash, TrustStatus, SourcePath string
	Enabled                                            bool
}

// Runs reports whether Codex will run the hook. It skips the others without a word.
func (h CodexHook) Runs() bool {
	return h.Enabled && h.TrustStatus == "trusted"
}

func (i Installer) codexFile() string {
	return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(i.Home, ".codex")), "hooks.json")
}

// InCodex reports whether Codex's hooks.json has any of our hooks.
func (i Installer) InCodex() bool {
	content, _ := os.ReadFile(i.codexFile())
	return bytes.Contains(content, []byte(codexFlag)) && bytes.Contains(content, []byte("guardrails"))
}

// AddToCodex merges our hooks into the user's hooks.json. With trust, it has Codex record them as trusted.
func (i Installer) AddToCodex(ctx context.Context, trust bool) error {
	var plugin hookFile
	content, err := os.ReadFile(filepath.Join(i.root(), "hooks", "hooks.json"))
	if err == nil {
		err = json.Unmarshal(content, &plugin)
	}
	if err != nil {
		return fmt.Errorf("reading the plugin's hooks: %w", err)
	}
	if err := i.editCodexFile(func(old []byte) ([]byte, error) { return withOurHooks(old, plugin, i.Launcher) }); err != nil {
		return err
	}
	i.say("%s has our %d hooks; they run %s, so keep its folder", i.codexFile(), len(codexEvents), i.Launcher)
	if trust {
		err = i.recordTrust(ctx, func(hook CodexHook) any { return map[string]any{"trusted_hash": hook.CurrentHash, "enabled": true} })
		if err == nil {
			i.say("had Codex record those hooks, and no others, as trusted; /hooks in Codex shows them")
		}
		if !errors.Is(err, ErrNoClient) {
			return err
		}
	}
	i.say("Codex silently skips hooks that you have not trusted\nhint: start codex, type /hooks and trust them")
	return nil
}

// RemoveFromCodex takes our hooks out of hooks.json, and their trust out of Codex's config.
func (i Installer) RemoveFromCodex(ctx context.Context) error {
	if !i.InCodex() {
		return nil
	}
	// Trust goes first, while Codex still lists the hooks. The hooks go even if Codex is gone or broken.
	if err := i.recordTrust(ctx, func(CodexHook) any { return nil }); err != nil {
		i.say("left the record of trust in Codex's config: %v", err)
	}
	err := i.editCodexFile(func(old []byte) ([]byte, error) {
		rest, _, err := withoutOurHooks(old)
		return rest, err
	})
	if err == nil {
		i.say("removed our hooks from %s", i.codexFile())
	}
	return err
}

// editCodexFile writes through a symlink, as dotfile managers make, and keeps the file's mode.
func (i Installer) editCodexFile(edit func([]byte) ([]byte, error)) error {
	path, mode := safefile.Resolve(i.codexFile()), safefile.PrivateFile
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	edited, err := edit(old)
	if err != nil {
		return fmt.Errorf("%s: %w\nhint: the file is unchanged; mend it and try again", path, err)
	}
	if bytes.Equal(old, edited) {
		return nil
	}
	return safefile.Write(path, edited, mode)
}

// CodexHooks asks Codex how it sees our hooks.
func (i Installer) CodexHooks(ctx context.Context) (hooks []CodexHook, err error) {
	err = i.withCodex(ctx, func(call codexCall) (err error) {
		hooks, err = i.listHooks(call)
		return err
	})
	return hooks, err
}

func (i Installer) listHooks(call codexCall) ([]CodexHook, error) {
	var listed struct {
		Data []struct {
			Hooks    []CodexHook
			Warnings []string
		}
	}
	if err := call("hooks/list", map[string]any{}, &listed); err != nil {
		return nil, err
	}
	var hooks []CodexHook
	var warnings []string
	for _, entry := range listed.Data {
		hooks, warnings = append(hooks, entry.Hooks...), append(warnings, entry.Warnings...)
	}
	hooks = slices.DeleteFunc(hooks, func(hook CodexHook) bool {
		return !isOurCommand(hook.Command) || safefile.Resolve(hook.SourcePath) != safefile.Resolve(i.codexFile())
	})
	if len(hooks) != len(codexEvents) {
		return nil, fmt.Errorf("%s: Codex lists %d of our %d hooks, with the warnings %q", i.codexFile(), len(hooks), len(codexEvents), warnings)
	}
	return hooks, nil
}

// recordTrust lets Codex compute the hashes and edit its own config, as its /hooks screen does. A nil state deletes.
func (i Installer) recordTrust(ctx context.Context, state func(CodexHook) any) error {
	return i.withCodex(ctx, func(call codexCall) error {
		hooks, err := i.listHooks(call)
		if err != nil {
			return err
		}
		var edits []map[string]any
		for _, hook := range hooks {
			key := `hooks.state."` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(hook.Key) + `"`
			edits = append(edits, map[string]any{"keyPath": key, "mergeStrategy": "replace", "value": state(hook)})
		}
		return call("config/batchWrite", map[string]any{"edits": edits}, new(any))
	})
}
