package page

import (
	"slices"
	"strings"
)

// Status is a decision's status, given by a label or under a heading. It is empty if there is none.
func Status(text string) string {
	labels := []string{"status", "situacao", "estado"}
	if value, line := Labelled(text, labels...); line > 0 {
		return value
	}
	_, body, _ := Split(text)
	headed := false
	for _, line := range Prose(body) {
		key := Key(line)
		if key == "" {
			continue
		}
		if headed && !strings.HasPrefix(line, "#") {
			return line
		}
		headed = slices.Contains(labels, key) && (line[0] == '#' || !strings.Contains(line, ":"))
	}
	return ""
}
