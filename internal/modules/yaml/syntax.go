package yaml

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	parser "go.yaml.in/yaml/v3"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/tree"
)

func inspect(_ context.Context, t tree.Tree, file string, content []byte) []feedback.Finding {
	if isChartTemplate(t, file) {
		return nil
	}
	findings := faults(content)
	if len(findings) == 0 || isWorkflow(file) {
		return findings
	}
	// What a template's branches and loops will give cannot be known. Its expressions are taken for values.
	masked, branches := withoutTemplates(content)
	switch {
	case !branches:
		return faults(masked)
	case findings[len(findings)-1].Severity == feedback.Broken:
		return nil
	}
	return findings // it parses as it is, so the template is within a value
}

func isChartTemplate(t tree.Tree, file string) bool {
	chart, _, found := strings.Cut("/"+file, "/templates/")
	return found && t.Has(path.Join(".", chart, "Chart.yaml"))
}

// isTemplate reports whether a file is YAML only once it is rendered.
func isTemplate(t tree.Tree, file string) bool {
	content := []byte(modules.Text(t, file))
	masked, branches := withoutTemplates(content)
	return isChartTemplate(t, file) || (branches || !bytes.Equal(masked, content)) && len(faults(content)) > 0
}

// withoutTemplates replaces the expressions of Go, Jinja, ERB and envsubst templates by words, the same for the same text.
// branches is set if there are statements, or expressions that stand for whole lines or blocks.
func withoutTemplates(content []byte) (masked []byte, branches bool) {
	if !slices.ContainsFunc([]string{"{{", "{%", "<%", "${"}, func(opening string) bool { return bytes.Contains(content, []byte(opening)) }) {
		return content, false
	}
	statement := regexp.MustCompile(`(?m)^[ \t]*(\{%|\{#|<%[^=]|%\{|\{\{-|(\{\{.*\}\}|<%.*%>|\$\{.*\}|\{\{[^}\n]*)[ \t]*$)`)
	words := map[string]int{}
	masked = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}|<%.*?%>|\$\{[^{}\n]*\}`).ReplaceAllFunc(content, func(expression []byte) []byte {
		if _, seen := words[string(expression)]; !seen {
			words[string(expression)] = len(words)
		}
		return fmt.Appendf(nil, "template%d", words[string(expression)])
	})
	return masked, statement.Match(content)
}

// faults parses every document without resolving tags or expanding aliases.
func faults(content []byte) (findings []feedback.Finding) {
	// The parser refuses the directive of the later version and its escaped slash, though it reads the same syntax.
	content = []byte(strings.NewReplacer("%YAML 1.2", "%YAML 1.1", `\\`, `\\`, `\/`, `\\/`).Replace(string(content)))
	decoder := parser.NewDecoder(bytes.NewReader(content))
	for {
		var document parser.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return findings
		} else if err != nil {
			return append(findings, syntaxError(content, err))
		}
		findings = append(findings, duplicates(&document)...)
	}
}

func syntaxError(content []byte, err error) feedback.Finding {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if place, rest, found := strings.Cut(message, ": "); found && strings.HasPrefix(place, "line ") {
		line, _ = strconv.Atoi(strings.TrimPrefix(place, "line "))
		message = rest
	}
	lines := bytes.SplitAfter(bytes.TrimRight(content, "\n"), []byte("\n"))
	if line = culprit(lines, line, message); bytes.HasPrefix(bytes.TrimLeft(lines[line-1], " "), []byte("\t")) {
		message = "the line is indented with a tab, and YAML takes only spaces"
	}
	return modules.SyntaxError("", line, message)
}

// culprit finds the line at fault. The parser names the start of the enclosing block, which may be
// far above it, so this looks for the shortest part of the file that has the same error.
func culprit(lines [][]byte, from int, message string) int {
	low, high := min(max(from, 1), len(lines)), len(lines)
	for low < high {
		middle := (low + high) / 2
		decoder := parser.NewDecoder(bytes.NewReader(bytes.Join(lines[:middle], nil)))
		var err error
		for err == nil {
			err = decoder.Decode(&parser.Node{})
		}
		if strings.HasSuffix(err.Error(), message) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

func duplicates(node *parser.Node) (findings []feedback.Finding) {
	var first map[string]int
	if node.Kind == parser.MappingNode {
		first = make(map[string]int, len(node.Content)/2)
	}
	for i, child := range node.Content {
		findings = append(findings, duplicates(child)...)
		if first == nil || i%2 == 1 || child.Kind != parser.ScalarNode || child.ShortTag() == "!!merge" {
			continue
		}
		key := child.ShortTag() + " " + child.Value
		if line, seen := first[key]; seen {
			findings = append(findings, feedback.Finding{
				Rule: "duplicate-key", Severity: feedback.Unclean, Line: child.Line, Subject: child.Value,
				Message: fmt.Sprintf("key %q is set on line %d already, and one of the two values is lost", child.Value, line),
			})
		} else {
			first[key] = child.Line
		}
	}
	return findings
}
