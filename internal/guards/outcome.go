package guards

import (
	"context"
	"path/filepath"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/goalposts"
)

// fileRule is the policy of a Goalposts guard as a judgement of changed files.
// The guard applies it to a prediction, and Outcome to what really happened.
type fileRule struct {
	guard string
	judge func(cfg config.Config, changes []goalposts.Change) []goalposts.Finding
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
	project := projectChanges{root: root, repo: gitrepo.Find(root), changes: withDirectMeaningByHand(root, changes)}
	var verdicts []Verdict
	for _, rule := range fileRules() {
		if cfg.Guards[rule.guard] == config.Off {
			continue
		}
		findings := rule.judge(cfg, project.changes)
		for i := range findings {
			if findings[i].Provisional {
				findings[i].HarmlessIf = nil
			}
		}
		for _, finding := range project.unexplained(context.Background(), findings) {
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

// withDirectMeaningByHand clears Direct where a command named a file only to save a tool's output in it.
func withDirectMeaningByHand(root string, changes []goalposts.Change) []goalposts.Change {
	changes = slices.Clone(changes)
	writes := map[string][]effects.Write{}
	for i, change := range changes {
		if !change.Direct || change.Command == "" {
			continue
		}
		if _, parsed := writes[change.Command]; !parsed {
			call := effects.Call{Kind: effects.Shell, Dir: root, Text: change.Command}
			writes[change.Command] = effects.Of(call, effects.Env{Getenv: func(string) string { return "" }}).Writes
		}
		// Where the command ran is not recorded, so only the file's name can be matched.
		changes[i].Direct = slices.ContainsFunc(writes[change.Command], func(write effects.Write) bool {
			return filepath.Base(write.Path) == filepath.Base(change.Path) && isByHand(write)
		})
	}
	return changes
}

func verdictOn(finding goalposts.Finding, path string) Verdict {
	verdict := Verdict{Action: Deny, Reason: finding.Reason(), Hint: finding.Hint, Path: path}
	if finding.Debatable {
		verdict.Action = Ask
	}
	return verdict
}
