package effects

import (
	"cmp"
	"strings"
)

// tool predicts the calls that are not commands.
func (s *shell) tool(call Call) {
	switch call.Kind {
	case WriteFile:
		s.write(call.Path, literal(call.Text), "")
	case EditFile:
		edited := s.open(call.Path).through(func(text string) (string, bool) { return applyEdits(text, call.Edits) })
		for _, edit := range call.Edits {
			edited.hint += edit.New + "\n"
		}
		if len(call.Edits) > 0 && call.Edits[0].Old == "" && !s.exists(call.Path) {
			edited.text = func() (string, bool) { return applyEdits("", call.Edits) }
		}
		s.write(call.Path, edited, "")
	case EditNotebook:
		edited := s.open(call.Path).scrambled()
		edited.hint = call.Text
		s.write(call.Path, edited, "")
	case Patch:
		s.applyPatch(call.Text, "")
	case ReadFile:
		s.deliver(s.open(call.Path), Shown, "")
	case SearchFiles:
		if call.Search.PrintsLines {
			s.deliver(s.search(toolQuery(call.Search), []string{cmp.Or(call.Path, ".")}), Shown, "")
		}
	default:
	}
}

func applyEdits(text string, edits []Edit) (string, bool) {
	for _, edit := range edits {
		old, updated := edit.Old, edit.New
		// The client matches with line ends normalised, and keeps the file's own.
		if strings.Contains(text, "\r\n") && (!strings.Contains(text, old) || !strings.Contains(old, "\n")) {
			old, updated = withCRLF(old), withCRLF(updated)
		}
		switch {
		case old == "" && strings.TrimSpace(text) == "":
			text = updated
		case old == "" || !strings.Contains(text, old):
			return "", false
		case edit.All:
			text = strings.ReplaceAll(text, old, updated)
		default:
			text = strings.Replace(text, old, updated, 1)
		}
	}
	return text, true
}

func withCRLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}
