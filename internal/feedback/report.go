package feedback

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"guardrails/internal/secrets"
)

// Limits on one finding in a capped report, so that a long one cannot crowd out the rest.
const (
	shortLine   = 300
	shortDetail = 6
)

// Report renders findings between a headline and a footer.
type Report struct {
	Headline string
	Findings []Finding
	Footer   string
}

// Full renders everything.
func (r Report) Full() string {
	text, _ := r.render(math.MaxInt32, math.MaxInt32, math.MaxInt32)
	return text
}

// Capped renders the worst groups first in at most room bytes, then says what was cut and where the rest is.
func (r Report) Capped(room int, fullPath string) string {
	pointer := "\nFull report: " + fullPath
	text, cut := r.render(room-len(pointer)-len("\n1000000 more not shown."), shortLine, shortDetail)
	if cut > 0 {
		return text + fmt.Sprintf("\n%d more not shown.", cut) + pointer
	}
	if text != r.Full() {
		return text + pointer
	}
	return text
}

func (r Report) render(room, lineLength, detailLines int) (text string, cut int) {
	var out strings.Builder
	out.WriteString(r.Headline)
	footer := ""
	if r.Footer != "" {
		footer = "\n\n" + r.Footer
	}
	for _, group := range groups(r.Findings) {
		heading, hint := fmt.Sprintf("\n\n%s (%d):", group[0].Check, Problems(group)), ""
		if group[0].Hint != "" {
			hint = "\nhint: " + group[0].Hint
		}
		shown := 0
		for _, finding := range group {
			if cut > 0 {
				break
			}
			entry := heading + "\n" + finding.render(lineLength, detailLines)
			if out.Len()+len(entry)+len(hint)+len(footer) > room {
				break
			}
			out.WriteString(entry)
			heading = ""
			shown++
		}
		if cut += len(group) - shown; shown > 0 {
			out.WriteString(hint)
		}
	}
	return strings.TrimLeft(out.String()+footer, "\n"), cut
}

// Problems counts what is to be mended. A coverage figure only introduces the functions behind it.
func Problems(findings []Finding) int {
	places := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity == Uncovered && f.Path == "" })
	return cmp.Or(len(places), len(findings))
}

// Sort puts findings in the order of a report.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Check, b.Check),
			cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
}

func groups(findings []Finding) [][]Finding {
	sorted := slices.Clone(findings)
	Sort(sorted)
	var groups [][]Finding
	for i, finding := range sorted {
		if i == 0 || finding.Check != sorted[i-1].Check {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], finding)
	}
	return groups
}

// String is the finding on one line.
func (f Finding) String() string {
	return f.render(shortLine, 0)
}

func (f Finding) render(lineLength, detailLines int) string {
	line := Clip(f.Message, lineLength)
	if f.Path != "" {
		line = f.Location() + ": " + line
	}
	if f.Rule != "" {
		line += " (" + f.Rule + ")"
	}
	if f.Via != "" {
		line += " [file changed while `" + f.Via + "` ran]"
	}
	for _, detail := range f.Detail[:min(len(f.Detail), detailLines)] {
		line += "\n    " + Clip(detail, lineLength)
	}
	return line
}

// Masked returns the finding with credentials taken out of everything that a tool printed.
func (f Finding) Masked() Finding {
	f.Message = secrets.Mask(f.Message)
	if len(f.Detail) > 0 {
		f.Detail = strings.Split(secrets.Mask(strings.Join(f.Detail, "\n")), "\n")
	}
	return f
}

// Clip shortens text to at most limit bytes, on a character boundary.
func Clip(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// Count is "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
