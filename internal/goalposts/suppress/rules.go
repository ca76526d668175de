package suppress

import (
	"strings"

	"guardrails/internal/goalposts/source"
)

// cutMarker returns what follows the marker, unless the marker is only the start of a longer word.
func cutMarker(text, marker string) (rest string, ok bool) {
	for part := range strings.SplitSeq(marker, " ") {
		text = strings.TrimLeft(text, " \t")
		if len(text) < len(part) || !strings.EqualFold(text[:len(part)], part) {
			return "", false
		}
		text = text[len(part):]
	}
	isPrefix := strings.HasSuffix(marker, "-") || strings.HasSuffix(marker, "report")
	continues := text != "" && (source.IsWordByte(text[0]) || len(text) > 1 && text[0] == '-' && source.IsWordByte(text[1]))
	return text, isPrefix || !continues
}

// parse splits what follows a marker into its rules, in lower case, and the rest.
func (syntax ruleSyntax) parse(text string) (rules []string, rest string) {
	list := strings.TrimLeft(text, " \t")
	signed := list != "" && strings.IndexByte(":=[(", list[0]) >= 0
	switch {
	case syntax == expectation:
		return []string{Expected}, text
	case syntax == noRules, syntax == afterSign && !signed:
		return nil, text
	}
	rest = text
	for listed := syntax != codesOnly; ; {
		list = strings.TrimLeft(list, ":=[({\"' \t\n")
		list = strings.TrimPrefix(list, "rule:")
		rule := list[:ruleEnd(list)]
		after := strings.TrimLeft(list[len(rule):], `"'`)
		if rule == "" || rule == "reason" || !listed && !isCode(rule) {
			return rules, rest
		}
		rules = append(rules, strings.ToLower(rule))
		rest = strings.TrimLeft(after, "])}")
		list, listed = strings.CutPrefix(strings.TrimLeft(after, " \t"), ",")
		if listed = listed || strings.HasPrefix(list, "rule:"); !listed && !strings.HasPrefix(after, " ") {
			return rules, rest
		}
	}
}

func ruleEnd(text string) int {
	if source.HasAnyPrefix(text, "--", "//", "*/", "- ") {
		return 0
	}
	i := 0
	for i < len(text) && !strings.HasPrefix(text[i:], "*/") {
		switch {
		case strings.HasPrefix(text[i:], "::"):
			i += 2
		case source.IsWordByte(text[i]) || strings.IndexByte("-/@.*", text[i]) >= 0:
			i++
		default:
			return i
		}
	}
	return i
}

// isCode recognises a rule such as G304 or PLR0913.
func isCode(word string) bool {
	letters := strings.TrimRight(word, "0123456789")
	return letters != word && strings.Trim(letters, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func startsSentence(rest string) bool {
	return len(rest) > 1 && rest[0] == ' ' && source.IsWordByte(rest[1])
}

// isReason reports whether the rest of a directive explains it, and is not just another directive.
func isReason(rest string) bool {
	rest = strings.TrimLeft(rest, "#/-:,= \t")
	for _, d := range commentDirectives {
		if _, ok := cutMarker(rest, d.marker); ok {
			return false
		}
	}
	return len(strings.Join(source.Words(rest), "")) >= len("race")
}
