package guards

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/goalposts"
	"guardrails/internal/goalposts/source"
)

// Bounds on the search for what explains a finding.
const (
	mostSearchedBytes    = 16 << 20
	mostSearchedFindings = 200
)

// predict applies a rule to what the call would do. Only once it objects does it look further:
// at the session's earlier changes, at the other files, and at what git ignores.
func (r fileRule) predict(ctx context.Context, in *Input) []Verdict {
	var verdicts []Verdict
	for _, project := range in.predictChanges() {
		cfg := in.Config
		if project.root != in.projectRoot() {
			cfg = config.Config{} // its patterns are from another root
		}
		findings := r.judge(cfg, project.changes)
		if len(findings) == 0 {
			continue
		}
		if in.Original != nil {
			standing := map[string]bool{}
			for _, finding := range r.judge(cfg, project.sinceSessionStart(ctx, in)) {
				standing[finding.Path+finding.What], standing[finding.Path] = true, true
			}
			findings = slices.DeleteFunc(findings, func(f goalposts.Finding) bool {
				return !standing[f.Path+f.What] && (f.HarmlessIf != nil || !standing[f.Path])
			})
		}
		if project.repo != nil && len(findings) > 0 {
			exempt := project.ignoredOutput(ctx, cfg, findings)
			findings = slices.DeleteFunc(findings, func(f goalposts.Finding) bool { return exempt[f.Path] })
		}
		for _, finding := range project.unexplained(ctx, findings) {
			file := project.paths[finding.Path]
			if project.root != in.projectRoot() {
				finding.Path = file
			}
			verdicts = append(verdicts, verdictOn(finding, file))
		}
	}
	return verdicts
}

// sinceSessionStart returns the call's changes together with the session's earlier ones.
func (p *projectChanges) sinceSessionStart(ctx context.Context, in *Input) []goalposts.Change {
	var changes []goalposts.Change
	for _, change := range p.changes {
		if content, existed, known := in.Original(p.paths[change.Path]); known && !change.Unknown {
			change.Before, change.Existed = content, existed
		}
		changes = append(changes, change)
	}
	if p.repo == nil || !slices.ContainsFunc(changes, func(c goalposts.Change) bool { return source.LanguageOf(c.Path, "")&^(source.YAML|source.TOML) != 0 }) {
		return changes // only code moves between files
	}
	status, _ := p.repo.Status(ctx) // without it, the objection stands
	for _, file := range status.Dirty {
		if content, existed, known := in.Original(p.repo.Abs(file.Path)); known && p.paths[file.Path] == "" {
			change := presentState(file.Path, p.repo.Abs(file.Path))
			change.Before, change.Existed = content, existed
			changes = append(changes, change)
		}
	}
	return changes
}

// unexplained drops the findings that the project's other files explain.
func (p *projectChanges) unexplained(ctx context.Context, findings []goalposts.Finding) []goalposts.Finding {
	searched, byLanguage := 0, map[source.Language]map[string][]byte{}
	return slices.DeleteFunc(findings, func(f goalposts.Finding) bool {
		if searched++; p.repo == nil || f.HarmlessIf == nil || searched > mostSearchedFindings {
			return false
		}
		language := source.LanguageOf(f.Path, "")
		if _, read := byLanguage[language]; !read {
			byLanguage[language] = p.filesLike(ctx, f.Path)
		}
		return byLanguage[language] != nil && f.HarmlessIf(func(yield func(string, []byte) bool) {
			for name, content := range byLanguage[language] {
				if name != f.Path && !yield(name, content) {
					return
				}
			}
		})
	})
}

// ignoredOutput returns the findings' files that are build output or scratch work.
// Settings are often ignored too, and tools read them all the same.
func (p *projectChanges) ignoredOutput(ctx context.Context, cfg config.Config, findings []goalposts.Finding) map[string]bool {
	var paths []string
	for _, f := range findings {
		kind := goalposts.ProtectionOf(f.Path, nil).Kind
		if (kind == goalposts.Unprotected || kind == goalposts.CheckConfig && path.Dir(f.Path) != ".") && !config.MatchAny(cfg.ProtectedPaths, f.Path) {
			paths = append(paths, f.Path)
		}
	}
	ignored, _ := p.repo.Ignored(ctx, paths)
	set := map[string]bool{}
	for _, name := range ignored {
		set[name] = true
	}
	return set
}

// filesLike returns the project's files in the language of one.
// It returns nil if they are too many to search.
func (p *projectChanges) filesLike(ctx context.Context, like string) map[string][]byte {
	names, err := p.repo.Files(ctx)
	if err != nil {
		return nil
	}
	files, size := map[string][]byte{}, 0
	for _, name := range names {
		if source.LanguageOf(name, "") != source.LanguageOf(like, "") || goalposts.IsForeign(name) {
			continue
		}
		text, _ := effects.ReadText(p.repo.Abs(name))
		if size += len(text); size > mostSearchedBytes {
			return nil
		}
		files[name] = []byte(text)
	}
	for _, change := range p.changes {
		// What the same change adds elsewhere is no evidence of a move, and what it removes has been counted.
		if _, listed := files[change.Path]; listed && !change.Exists {
			delete(files, change.Path)
		} else if listed {
			files[change.Path] = change.Before
		}
	}
	return files
}

// runVerdicts applies a judgement to each program that the call runs on this machine.
// The judgement says what is wrong, to follow the command, or "".
func runVerdicts(in *Input, judge func(run effects.Run) (action Action, problem, hint string)) []Verdict {
	var verdicts []Verdict
	for _, run := range in.Effects.Runs {
		if run.Remote != "" {
			continue
		}
		if action, problem, hint := judge(run); action != Pass && !slices.Contains(run.Args, "--help") {
			verdicts = append(verdicts, Verdict{Action: action, Reason: fmt.Sprintf("%s: %s", run.Program, problem), Hint: hint})
		}
	}
	return verdicts
}

// argumentPath resolves a path that a program is given.
func argumentPath(run effects.Run, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(run.Dir, name)
}
