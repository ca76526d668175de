package python

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/tree"
)

// importChecks plans a search for imports of a name that a changed module has lost, in the files that mypy does not see.
func (p project) importChecks(changed, importers []string) []modules.Check {
	typed := p.typed(importers)
	files := modules.Keep(importers, func(file string) bool { return isSource(file) && !isTest(file) && !slices.Contains(typed, file) })
	if len(files) == 0 || len(changed) == 0 {
		return nil
	}
	// Only at the top level: one within a try or an if may be meant to fail.
	statement, comment := regexp.MustCompile(`(?m)^from (\.*)([\w.]*) import (\([^)]*\)|.*)`), regexp.MustCompile(`#.*`)
	return []modules.Check{modules.BuiltIn("imports", files, func(_ context.Context, t tree.Tree, file string, content []byte) (findings []feedback.Finding) {
		text := withoutLongStrings(string(content))
		for _, at := range statement.FindAllStringSubmatchIndex(text, -1) {
			module := p.resolve(t, file, at[3]-at[2], text[at[4]:at[5]])
			if !slices.Contains(changed, module) {
				continue
			}
			for item := range strings.SplitSeq(comment.ReplaceAllString(text[at[6]:at[7]], ""), ",") {
				if name, _, _ := strings.Cut(strings.Trim(item, "() \t\n"), " "); lacks(t, module, name) {
					findings = append(findings, feedback.Finding{
						Rule: "missing-name", Severity: feedback.Broken, Line: 1 + strings.Count(text[:at[0]], "\n"), Subject: name,
						Message: fmt.Sprintf("it imports %s, which %s does not have", name, module),
					})
				}
			}
		}
		return findings
	})}
}

// withoutLongStrings blanks docstrings and the like, and keeps their lines.
func withoutLongStrings(text string) string {
	return regexp.MustCompile(`(?s)""".*?"""|'{3}.*?'{3}`).ReplaceAllStringFunc(text, func(long string) string {
		return strings.Repeat("\n", strings.Count(long, "\n"))
	})
}

// resolve finds the file of an imported module, or gives "". Dots is how many lead its name.
func (p project) resolve(t tree.Tree, importer string, dots int, module string) string {
	roots := []string{p.Dir, path.Join(p.Dir, "src")}
	if dots > 0 {
		roots = []string{path.Join(importer, strings.Repeat("../", dots))}
	} else if !t.Has(path.Join(path.Dir(importer), "__init__.py")) { // a script sees its own folder first
		roots = slices.Insert(roots, 0, path.Dir(importer))
	}
	for _, root := range roots {
		stem := path.Join(root, strings.ReplaceAll(module, ".", "/"))
		for _, file := range []string{path.Join(stem, "__init__.py"), stem + ".py"} {
			if t.Has(file) {
				return file
			}
		}
	}
	return ""
}

// lacks is sure only if the module never mentions the name, makes no names as it runs, and has no such submodule.
func lacks(t tree.Tree, module, name string) bool {
	below := path.Join(path.Dir(module), name)
	if !regexp.MustCompile(`^[A-Za-z]\w*$`).MatchString(name) ||
		path.Base(module) == "__init__.py" && len(modules.In(t, path.Dir(module), name+".*"))+len(t.FilesIn(below)) > 0 {
		return false
	}
	return !regexp.MustCompile(`\b` + name + `\b|import \*|__getattr__|globals\(\)|locals\(\)|vars\(\)|exec\(|sys\.modules`).MatchString(modules.Text(t, module))
}
