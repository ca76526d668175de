package config

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"
)

// splitByTrust separates what any repository may set from what needs the user's trust: commands,
// variables, and anything that loosens a damage or secret guard.
func splitByTrust(settings []setting, catalog Catalog) (harmless, sensitive []setting) {
	for _, s := range settings {
		switch s.key[0] {
		case "env":
			sensitive = append(sensitive, s)
		case "guards":
			if catalog.Guards[s.key[1]].NeedsTrust && s.value.String() != Deny {
				sensitive = append(sensitive, s)
			} else {
				harmless = append(harmless, s)
			}
		case "mode":
			// Untrusted, warn still applies to the gate and the goalposts. See Config.GuardsOnlyWarn.
			harmless = append(harmless, s)
			if s.value.String() == Warn {
				sensitive = append(sensitive, s)
			}
		case "tests":
			rules, _ := reflect.TypeAssert[[]TestRule](s.value)
			safe := slices.DeleteFunc(slices.Clone(rules), TestRule.namesCommand)
			harmless = append(harmless, setting{s.key, reflect.ValueOf(safe), s.line})
			if len(safe) < len(rules) {
				sensitive = append(sensitive, s)
			}
		default:
			harmless = append(harmless, s)
		}
	}
	return harmless, sensitive
}

// namesCommand is true for flags too unless they are known, since some (-exec, -toolexec) start programs.
func (r TestRule) namesCommand() bool {
	return r.Command != "" || slices.ContainsFunc(r.Flags, func(flag string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		switch name {
		case "short", "race", "run", "skip", "tags", "timeout", "count", "p", "parallel", "cpu", "shuffle", "failfast", "v":
			return false
		}
		return strings.HasPrefix(flag, "-")
	})
}

// TrustDigest identifies the sensitive settings, so that trust outlives edits to the rest of the file.
func (l Loaded) TrustDigest() string {
	lines := make([]string, len(l.Sensitive))
	for i, value := range l.Sensitive {
		lines[i] = value.Key + "=" + value.Text()
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}
