package install

import (
	"context"
	"slices"

	"guardrails/internal/safefile"
	"guardrails/internal/settings"
)

const (
	marketplace = "guardrails"
	pluginID    = "guardrails@" + marketplace
)

// ClaudePlugin is Guardrails as Claude Code lists it.
type ClaudePlugin struct {
	ID, Scope, InstallPath string
	Enabled                bool
}

func (i Installer) claude(ctx context.Context, result any, args ...string) error {
	return i.ask(ctx, result, "claude", append([]string{"plugin"}, args...)...)
}

// ClaudePlugins lists the installs of Guardrails in Claude Code, in any scope and from any marketplace.
func (i Installer) ClaudePlugins(ctx context.Context) ([]ClaudePlugin, error) {
	var plugins []ClaudePlugin
	err := i.claude(ctx, &plugins, "list")
	return slices.DeleteFunc(plugins, func(p ClaudePlugin) bool { return !settings.IsOurPlugin(p.ID) }), err
}

// AddToClaude registers this copy as the user's plugin. Claude Code then runs it in place.
func (i Installer) AddToClaude(ctx context.Context) error {
	plugins, err := i.ClaudePlugins(ctx)
	if err != nil {
		return err
	}
	for _, plugin := range plugins {
		// Registering Claude Code's own copy would cut it off from updates, and a second marketplace would run every hook twice.
		if safefile.Resolve(plugin.InstallPath) == i.root() || plugin.ID != pluginID && plugin.Scope == "user" {
			i.say("Claude Code already has the plugin as %s", plugin.ID)
			return nil
		}
	}
	if err := i.claude(ctx, nil, "marketplace", "add", i.root()); err != nil {
		return err
	}
	if err := i.claude(ctx, nil, "install", pluginID); err != nil {
		return err
	}
	i.say("registered %s with Claude Code; new sessions run it from there, so keep the folder", i.root())
	return nil
}

// RemoveFromClaude removes the user's plugin, and our marketplace if nothing else comes from it.
func (i Installer) RemoveFromClaude(ctx context.Context) error {
	plugins, err := i.ClaudePlugins(ctx)
	if err != nil {
		return err
	}
	inUse := false
	for _, plugin := range plugins {
		if plugin.Scope != "user" {
			inUse = true
			i.say("left %s in the %s scope\nhint: in that project, run: claude plugin uninstall --scope %[2]s %[1]s", plugin.ID, plugin.Scope)
			continue
		}
		if err := i.claude(ctx, nil, "uninstall", plugin.ID); err != nil {
			return err
		}
		i.say("removed %s from Claude Code", plugin.ID)
	}
	type named struct{ Name string }
	var marketplaces []named
	if err := i.claude(ctx, &marketplaces, "marketplace", "list"); err != nil || inUse || !slices.Contains(marketplaces, named{marketplace}) {
		return err
	}
	return i.claude(ctx, nil, "marketplace", "remove", marketplace)
}
