package runner

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"guardrails/internal/feedback"
)

// explainWithheld tells why a test may pass in the agent's shell and fail here, if its file or output names a variable that only the shell has.
func (r *run) explainWithheld(f feedback.Finding) feedback.Finding {
	if f.Severity != feedback.Failing {
		return f
	}
	source, _ := r.change.Tree.ReadFile(f.Path)
	words := strings.FieldsFunc(f.Message+" "+strings.Join(f.Detail, " ")+" "+string(source), func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	at := slices.IndexFunc(words, func(word string) bool {
		return strings.Contains(word[1:], "_") && word == strings.ToUpper(word) && os.Getenv(word) != "" && r.Tools.Getenv(word) == ""
	})
	if at >= 0 {
		f.Detail = append([]string{"tests run here without " + words[at] + "; only the user can pass it on, under env in the config"}, f.Detail...)
	}
	return f
}
