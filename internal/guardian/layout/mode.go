package layout

import (
	"fmt"
	"strings"

	"guardrails/internal/guardian/page"
	"guardrails/internal/tree"
)

// Mode is how sessions share the repository.
type Mode string

// In Shared mode all sessions work in one tree, on one branch. In Branches mode each has its own.
const (
	Shared   Mode = "shared"
	Branches Mode = "branches"
)

func parseMode(text string) (Mode, bool) {
	word, _, _ := strings.Cut(page.OneLine(text), " ")
	switch page.Key(word) {
	case "shared", "compartilhado", "compartilhada":
		return Shared, true
	case "branches", "branch":
		return Branches, true
	}
	return "", false
}

// Mode returns the mode that the router declares, and the line that does so, or else the fallback and 0.
// An error is about that line.
func (l Layout) Mode(t tree.Tree) (mode Mode, line int, err error) {
	data, _ := t.ReadFile(l.Router) // the audit reports a missing router
	value, line := page.Labelled(page.Text(data), "modo", "mode")
	if line == 0 {
		return l.Fallback, 0, nil
	}
	if mode, known := parseMode(value); known {
		return mode, line, nil
	}
	return l.Fallback, line, fmt.Errorf("the mode %q is neither shared nor branches", value)
}
