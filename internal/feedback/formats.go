package feedback

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// Kind names a finding's check and rule.
func (f Finding) Kind() string { return strings.TrimSpace(f.Check + " " + f.Rule) }

func (f Finding) text() string {
	return strings.Join(append([]string{f.Message}, f.Detail...), "\n")
}

// SARIF is a SARIF 2.1.0 log, ready to be encoded. Gaps are why the run is not verified. Code scanning
// refuses a result with no location, so one about the change as a whole is placed at anchor.
func SARIF(version, anchor string, findings []Finding, gaps []string) any {
	rules, results, notifications := []object{}, []object{}, []object{}
	var ids []string
	for _, f := range findings {
		id := strings.ReplaceAll(f.Kind(), " ", "/")
		if !slices.Contains(ids, id) {
			ids, rules = append(ids, id), append(rules, object{
				"id": id, "shortDescription": object{"text": f.Kind()}, "help": object{"text": cmp.Or(f.Hint, f.Kind())},
			})
		}
		if !filepath.IsLocal(f.Path) {
			f.Path, f.Line = anchor, 0
		}
		results = append(results, object{
			"ruleId": id, "level": "error", "message": object{"text": f.text()},
			"partialFingerprints": object{"guardrails/v1": f.Fingerprint()},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": (&url.URL{Path: f.Path}).String(), "uriBaseId": "%SRCROOT%"},
				"region":           object{"startLine": max(f.Line, 1)},
			}}},
		})
	}
	for _, gap := range gaps {
		notifications = append(notifications, object{"level": "error", "message": object{"text": "not verified: " + gap}})
	}
	return object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"tool":        object{"driver": object{"name": "guardrails", "version": version, "rules": rules}},
		"results":     results,
		"invocations": []object{{"executionSuccessful": len(gaps) == 0, "toolExecutionNotifications": notifications}},
	}}}
}

// Annotation is the finding as a GitHub Actions workflow command of some level: error, warning or notice.
func (f Finding) Annotation(level string) string {
	// Escaping keeps a test's output from starting a command of its own.
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := func(text string) string {
		return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(data.Replace(text))
	}
	properties := "title=" + property(f.Kind())
	if f.Path != "" {
		properties += ",file=" + property(f.Path)
	}
	if f.Line > 0 {
		properties += ",line=" + strconv.Itoa(f.Line)
	}
	return "::" + level + " " + properties + "::" + data.Replace(f.text())
}
