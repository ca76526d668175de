package page

import (
	"fmt"
	"strings"
)

// Markers are the two lines between which a part of a user's file is ours.
type Markers struct{ Begin, End string }

// Cut returns the text before the marked block and after it. A block that is not whole is an error.
func (m Markers) Cut(text string) (before, after string, found bool, err error) {
	start, end, offset := -1, -1, 0
	for line := range strings.Lines(text) {
		switch bare := strings.TrimSpace(strings.TrimPrefix(line, bom)); {
		case bare == m.Begin && start < 0:
			start = offset + len(line) - len(strings.TrimPrefix(line, bom))
		case bare == m.End && start >= 0 && end < 0:
			end = offset + len(line)
		case bare == m.Begin || bare == m.End:
			return text, "", false, m.unpaired()
		}
		offset += len(line)
	}
	if start < 0 {
		return text, "", false, nil
	}
	if end < 0 {
		return text, "", false, m.unpaired()
	}
	return text[:start], text[end:], true, nil
}

func (m Markers) unpaired() error {
	return fmt.Errorf("%q and %q do not make one pair\nhint: remove them, and what guardian wrote between them", m.Begin, m.End)
}

// Wrap puts whole lines between the markers.
func (m Markers) Wrap(lines string) string { return m.Begin + "\n" + lines + m.End + "\n" }
