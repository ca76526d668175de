package initrepo

import (
	"os"
	"path"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/goalposts"
	"guardrails/internal/guards"
	"guardrails/internal/secrets"
)

// Rule is one entry of Claude Code's permissions.deny, and the guard that it stands in for.
type Rule struct{ Guard, Text string }

// DenyRules derives the rules from the guards' data. A rule sees only names and has no exceptions, so it
// covers less than its guard and never more. A guard that the config sets to ask or off gets none.
func DenyRules(root string, cfg config.Config) []Rule {
	rules := slices.Concat(secretRules(cfg), fileRules(root, cfg), commandRules(cfg))
	return slices.DeleteFunc(rules, func(rule Rule) bool {
		return cfg.Guards[rule.Guard] == config.Ask || cfg.Guards[rule.Guard] == config.Off
	})
}

func secretRules(cfg config.Config) []Rule {
	// The guard knows these by their content, and ".env.*" would deny .env.example too.
	patterns := []string{".env", ".env.local", ".env.*.local", ".env.development", ".env.staging", ".env.production"}
	for _, file := range secrets.Files {
		if file.Mixed {
			continue
		}
		pattern := file.Pattern
		if !strings.HasSuffix(pattern, "/*") && !strings.HasSuffix(pattern, ".*") {
			pattern = strings.TrimSuffix(pattern, "*") // id_rsa* would cover the public key
		}
		patterns = append(patterns, "//**/"+pattern)
	}
	for _, pattern := range cfg.SecretPaths {
		patterns = append(patterns, pathRule(pattern))
	}
	return rulesFor("secret-read", "Read", patterns...)
}

// fileRules uses Edit, which covers every way to write. The client ignores a path in a Write rule.
func fileRules(root string, cfg config.Config) []Rule {
	rules := slices.Concat(
		rulesFor("own-files", "Edit", "/"+config.FileName, "/.git/guardrails/**", "~/.config/guardrails/**", "~/.local/share/guardrails/**"),
		rulesFor("client-settings", "Edit", "/"+settingsFile, "/.claude/settings.local.json", "~/"+settingsFile),
		rulesFor("hook-bypass", "Edit", "/.git/hooks/**"),
	)
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		// A file that also holds other settings must stay editable.
		if p := goalposts.ProtectionOf(entry.Name(), nil); p.Part == nil && !entry.IsDir() {
			switch p.Kind {
			case goalposts.CheckConfig:
				rules = append(rules, rulesFor("protected-config", "Edit", "/"+entry.Name())...)
			case goalposts.GitHook:
				rules = append(rules, rulesFor("hook-bypass", "Edit", "/"+entry.Name())...)
			default:
			}
		}
	}
	for _, pattern := range cfg.ProtectedPaths {
		rules = append(rules, rulesFor("protected-config", "Edit", pathRule(pattern))...)
	}
	return rules
}

// commandRules match the start of a command only, since a wildcard in front would match a commit message too.
func commandRules(cfg config.Config) []Rule {
	rules := rulesFor("hook-bypass", "Bash", "git commit --no-verify *", "git commit -n *", "git push --no-verify *")
	for _, command := range guards.UserCommands() {
		rules = append(rules, rulesFor("user-commands", "Bash", "guardrails "+command+" *")...)
	}
	for _, branch := range cfg.ProtectedBranches {
		rules = append(rules, rulesFor("git-push", "Bash", "git push --force * "+string(branch), "git push -f * "+string(branch))...)
	}
	return rules
}

// pathRule spells one of our patterns for the client, which anchors a path at the project only by a leading slash.
func pathRule(pattern config.Pattern) string {
	glob := strings.TrimSuffix(string(pattern), "/")
	if strings.Contains(glob, "/") {
		return path.Join("/", glob)
	}
	return glob
}

func rulesFor(guard, tool string, specifiers ...string) []Rule {
	rules := make([]Rule, len(specifiers))
	for i, specifier := range specifiers {
		rules[i] = Rule{guard, tool + "(" + specifier + ")"}
	}
	return rules
}
