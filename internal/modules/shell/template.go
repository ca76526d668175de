package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// isTemplate reports whether a file is a script only once Jinja, Go, ERB or Terraform has rendered it.
// Their marks within quotes and here-documents, and Docker's {{.Field}}, are those of a real script.
func isTemplate(file, text string) (found bool) {
	if !strings.Contains(text, "}}") && !strings.Contains(text, "%}") && !strings.Contains(text, "%{") && !strings.Contains(text, "%>") {
		return false
	}
	script, err := parse(file, []byte(text))
	if err != nil {
		return regexp.MustCompile(`(?m)^[ \t]*(\{%|%\{|<%|\{\{)|[^$"']\{\{ .* \}\}|<%=`).MatchString(text)
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		if call, is := node.(*syntax.CallExpr); is {
			for _, word := range call.Args {
				bare := word.Lit()
				found = found || strings.HasPrefix(strings.TrimPrefix(bare, "-"), "}}") || bare == "{{" || strings.HasPrefix(bare, "{%") || strings.TrimSuffix(bare, "~") == "%{"
			}
		}
		return !found
	})
	return found
}
