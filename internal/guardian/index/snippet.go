package index

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/words"
)

const snippetSize = 240

// snippetOf starts at the line that has most of the query. A heading, which is shown anyway, counts only for an identifier.
func snippetOf(text string, q words.Query) (offset int, snippet string) {
	lines, best := strings.Split(withoutAddresses(text, q), "\n"), -1
	for i, line := range lines {
		score := 0
		if len(words.Split(line)) > 0 && !strings.HasPrefix(line, "#") && !isMarkup(line) {
			_, score = q.Matches(line)
			score++
		}
		for _, literal := range q.Literals {
			if strings.Contains(words.Fold(line), literal) {
				score += len(q.Terms) + 1
			}
		}
		if score > best {
			offset, best = i, score
		}
	}
	line := page.OneLine(lines[offset])
	start := lateMatch(line, q)
	rest := slices.DeleteFunc(lines[offset+1:], isMarkup)
	if snippet = page.OneLine(line[start:] + " " + strings.Join(rest, " ")); start > 0 {
		snippet = "…" + snippet
	}
	return offset, feedback.Clip(snippet, snippetSize)
}

var webAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\]\(https?://[^)\s]*\)|^\[[^\]\n]+\]: +https?://.*`)
})

// withoutAddresses drops the web addresses of links, which would fill a snippet, unless the query is found only there. The lines stay.
func withoutAddresses(text string, q words.Query) string {
	bare := withoutAnyAddress(text)
	_, before := q.Matches(text)
	_, after := q.Matches(bare)
	if after == 0 && before > 0 || strings.TrimSpace(bare) == "" ||
		slices.ContainsFunc(q.Literals, func(literal string) bool { return holds(text, literal) && !holds(bare, literal) }) {
		return text
	}
	return bare
}

func withoutAnyAddress(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return webAddress().ReplaceAllStringFunc(text, func(address string) string {
		if address[0] == ']' {
			return "](…)"
		}
		return ""
	})
}

// holds is true if a text has a literal of a query, however its lines are wrapped.
func holds(text, literal string) bool {
	return strings.Contains(words.Fold(strings.Join(strings.Fields(text), " ")), literal)
}

// isMarkup is true of a fence, an underline and the rule in a table.
func isMarkup(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "```") || strings.Trim(line, "|-:=~ ") == ""
}

// lateMatch is where to start in a line whose best part a snippet would cut off.
func lateMatch(line string, q words.Query) (start int) {
	best := -1
	for at := 0; at < len(line); {
		if _, score := q.Matches(line[at:min(at+snippetSize-10, len(line))]); score > best {
			start, best = at, score
		}
		next := at + snippetSize/3
		if at+snippetSize >= len(line) {
			break
		}
		at = next + strings.IndexByte(line[next:min(next+snippetSize/3, len(line))], ' ') + 1
	}
	for start > 0 && !utf8.RuneStart(line[start]) {
		start--
	}
	return start
}
