package guards

import (
	"path/filepath"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/goalposts"
)

// fileRule is the policy of a Goalposts guard as a judgement of changed files.
// The guard applies it to a prediction, and Outcome to what really happened.
type fileRule struct {
	guard string
	judge func(cfg config.Config, changes []goalposts.Change) []goalposts.Finding
}

func fileRules() []fileRule {
	return []fileRule{
		protectionRule("own-files", goalposts.OwnConfig),
		protectionRule("client-settings", goalposts.ClientSettings),
		protectionRule("protected-config", goalposts.CheckConfig),
		protectionRule("hook-bypass", goalposts.GitHook),
		sourceRule("suppression", goalposts.Suppressions),
		sourceRule("test-tamper", goalposts.Tests),
		sourceRule("generated-files", goalposts.HandEdits),
	}
}

func protectionRule(guard string, kind goalposts.Kind) fileRule {
	return fileRule{guard, func(cfg config.Config, changes []goalposts.Change) []goalposts.Finding {
		var findings []goalposts.Finding
		for _, change := range changes {
			if protection := goalposts.ProtectionOf(change.Path, cfg.ProtectedPaths); protection.Kind == kind {
				if finding, objects := protection.Judge(change); objects {
					findings = append(findings, finding)
				}
			}
		}
		return findings
	}}
}

func sourceRule(guard string, judge func([]goalposts.Change) []goalposts.Finding) fileRule {
	return fileRule{guard, func(cfg config.Config, changes []goalposts.Change) []goalposts.Finding {
		return slices.DeleteFunc(judge(changes), func(f goalposts.Finding) bool { return cfg.Excluded(f.Path) })
	}}
}

// Outcome returns the goalposts that an agent's changes have moved, by whatever route.
// It needs all of the changes at once, so that it can tell a move from a loss.
func Outcome(cfg config.Config, root string, changes []goalposts.Change) []Verdict {
	var verdicts []Verdict
	for _, rule := range fileRules() {
		if cfg.Guards[rule.guard] == config.Off {
			continue
		}
		for _, finding := range rule.judge(cfg, changes) {
			verdict := verdictOn(finding, filepath.Join(root, filepath.FromSlash(finding.Path)))
			verdict.Guard = rule.guard
			if cfg.GuardsOnlyWarn(false) {
				verdict.Action = Warn
			}
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

func verdictOn(finding goalposts.Finding, path string) Verdict {
	verdict := Verdict{Action: Deny, Reason: finding.Reason(), Hint: finding.Hint, Path: path}
	if finding.Debatable {
		verdict.Action = Ask
	}
	return verdict
}
