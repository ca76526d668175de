package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/safefile"
	"guardrails/internal/settings"
	"guardrails/internal/state"
)

// RemoveFromSettings takes our status line, MCP servers and rules out of Claude Code's files. In a project that is
// not among places it touches only the personal file, since the others are the team's.
func (i Installer) RemoveFromSettings(places []state.Footprint) error {
	dir := os.Getenv("CLAUDE_CONFIG_DIR")
	account := filepath.Join(cmp.Or(dir, i.Home), ".claude.json")
	files := map[string][]string{account: nil, filepath.Join(cmp.Or(dir, filepath.Join(i.Home, ".claude")), "settings.json"): nil}
	var known struct{ Projects map[string]json.RawMessage }
	content, _ := os.ReadFile(account)
	_ = json.Unmarshal(content, &known)
	for root := range known.Projects {
		files[filepath.Join(root, ".claude", "settings.local.json")] = nil
	}
	for _, place := range places {
		shared := filepath.Join(place.Root, ".claude", "settings.json")
		files[shared] = append(files[shared], place.Rules...)
		files[filepath.Join(place.Root, ".claude", "settings.local.json")] = nil
		files[filepath.Join(place.Root, ".mcp.json")] = nil
	}
	var err error
	for _, file := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, i.removeFromFile(file, files[file]))
	}
	return err
}

func (i Installer) removeFromFile(file string, denyRules []string) error {
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		i.say("could not look into %v", err)
	}
	// A broken file that has nothing of ours is not our concern.
	if len(denyRules) == 0 && !strings.Contains(string(content), "guard") {
		return nil
	}
	rest, removed, err := settings.Remove(content, func(path []string, value any) bool {
		text, _ := value.(string)
		object, _ := value.(map[string]any)
		command, _ := object["command"].(string)
		switch {
		case slices.Equal(path, []string{"statusLine"}):
			if !isOurStatusLine(command) && strings.Contains(command, "guardrails") {
				i.say("left the status line in %s, which is your own and mentions guardrails", file)
			}
			return isOurStatusLine(command)
		case len(path) > 1 && path[len(path)-2] == "mcpServers":
			args, _ := object["args"].([]any)
			return isOurServer(command, args)
		default:
			return path[0] == "permissions" && (strings.HasPrefix(text, "mcp__plugin_guardrails_") || path[len(path)-1] == "deny" && slices.Contains(denyRules, text))
		}
	})
	switch _, notLink := os.Readlink(file); {
	case err != nil:
		return fmt.Errorf("%s: %w\nhint: the file is unchanged; mend it and try again", file, err)
	case removed == 0:
		return nil
	case rest != nil:
		err = safefile.WriteInTree(safefile.Resolve(file), rest)
	case notLink != nil:
		err = os.Remove(file)
	default:
		err = safefile.WriteInTree(safefile.Resolve(file), []byte("{}\n"))
	}
	if err == nil {
		i.say("removed our entries from %s", file)
	}
	return err
}

// isOurStatusLine is false for a command that does anything else too.
func isOurStatusLine(command string) bool {
	program, found := strings.CutSuffix(command, " statusline")
	path := strings.Trim(program, `'"`)
	return found && filepath.Base(path) == "guardrails" && (len(path) == len(program)-2 || !strings.ContainsAny(path, " ;|&"))
}

func isOurServer(command string, args []any) bool {
	return filepath.Base(command) == "guardian" && slices.Contains(args, any("mcp"))
}

// RemoveCodexServers has Codex take our MCP server, under any name, out of its config.
func (i Installer) RemoveCodexServers(ctx context.Context) error {
	config := filepath.Join(filepath.Dir(i.codexFile()), "config.toml")
	if content, _ := os.ReadFile(config); !strings.Contains(string(content), "guardian") {
		return nil
	}
	var servers []struct {
		Name      string
		Transport struct {
			Command string
			Args    []any
		}
	}
	err := i.ask(ctx, &servers, "codex", "mcp", "list")
	if errors.Is(err, ErrNoClient) {
		i.say("%v, so any MCP server of ours stays in %s", err, config)
		return nil
	}
	for _, server := range servers {
		if err == nil && isOurServer(server.Transport.Command, server.Transport.Args) {
			if err = i.ask(ctx, nil, "codex", "mcp", "remove", "--", server.Name); err == nil {
				i.say("removed the MCP server %q from Codex", server.Name)
			}
		}
	}
	return err
}

// RemoveGitHooks takes guardian out of the pre-commit hooks of the places that are still repositories.
func (i Installer) RemoveGitHooks(ctx context.Context, places []state.Footprint) (err error) {
	for _, place := range places {
		if repo := gitrepo.Find(place.Root); repo != nil && repo.Root == place.Root {
			path, removed, failure := precommit.Uninstall(ctx, repo)
			if err = errors.Join(err, failure); removed && failure == nil {
				i.say("removed guardian from %s", path)
			}
		}
	}
	return err
}
