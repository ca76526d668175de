package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/tokens"
)

type section struct {
	heading string
	items   *[]Item
	quoted  bool // its items are a page's own lines
}

// sections are in the order of their claim to the budget.
func (b *Brief) sections() []section {
	return []section{
		{"Claims in force", &b.Claims, false},
		{"Pending handoffs", &b.Handoffs, false},
		{"Best passages", &b.Passages, true},
		{strings.TrimSuffix("Rules for "+b.Tool, " for "), &b.Rules, true},
		{"Related decisions and work", &b.Related, false},
	}
}

func (s section) head() string { return "\n## " + s.heading + "\n\n" }

// render keeps a page's text inside a quotation, where its headings and open fences cannot pass for the brief's own.
func (s section) render(item Item) string {
	head := strings.TrimSpace(fmt.Sprintf("- `%s:%d` %s", page.OneLine(item.Path), item.Line, item.Title))
	switch {
	case item.Text == "":
		return head + "\n"
	case s.quoted:
		return head + "\n" + strings.ReplaceAll("  > "+strings.ReplaceAll(page.Printable(item.Text), "\n", "\n  > ")+"\n", "  > \n", "  >\n")
	}
	return head + ": " + item.Text + "\n"
}

func (b *Brief) frame() (top, bottom string) {
	if b.Omitted > 0 {
		bottom = fmt.Sprintf("\nLeft out to fit the budget: %s.\n", feedback.Count(b.Omitted, "item"))
	}
	return "# Brief: " + b.Task + "\n", bottom
}

// fit lets the sections take one item each in turn, so that no long one crowds out the rest.
func (b *Brief) fit(budget int, count tokens.Counter) Brief {
	offered := b.sections()
	kept := Brief{Task: b.Task, Tool: b.Tool}
	rounds := 0
	for i, s := range kept.sections() {
		*s.items, rounds = []Item{}, max(rounds, len(*offered[i].items))
		kept.Omitted += len(*offered[i].items)
	}
	top, bottom := kept.frame()
	left := budget - count(top) - count(bottom)
	for round := range rounds {
		for i, s := range kept.sections() {
			if round >= len(*offered[i].items) {
				continue
			}
			item, head := (*offered[i].items)[round], ""
			if len(*s.items) == 0 {
				head = s.head()
			}
			for _, item.Text = range []string{item.Text, item.short} {
				// A passage is cut to its snippet sooner than take most of what is left. Half a rule would mislead.
				cost := count(head + s.render(item))
				if cost <= left && (item.Text != "" || !s.quoted) && (item.short == "" || item.Text == item.short || cost <= left/2) {
					*s.items, left = append(*s.items, item), left-cost
					kept.Omitted--
					break
				}
			}
		}
	}
	slices.SortFunc(kept.Rules, func(a, b Item) int {
		return cmp.Or(strings.Count(a.Path, "/")-strings.Count(b.Path, "/"), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	kept.Markdown = kept.markdown()
	kept.Tokens = count(kept.Markdown)
	return kept
}

// everything is all the text that fit may count.
func (b *Brief) everything() string {
	all := *b
	all.Omitted, all.Passages = 2, slices.Clone(b.Passages)
	for _, item := range b.Passages {
		item.Text = item.short
		all.Passages = append(all.Passages, item)
	}
	return all.markdown() + nothing
}

const nothing = "\nNothing that is written down bears on this task.\n"

func (b *Brief) markdown() string {
	var body strings.Builder
	for _, s := range b.sections() {
		if len(*s.items) > 0 {
			body.WriteString(s.head())
		}
		for _, item := range *s.items {
			body.WriteString(s.render(item))
		}
	}
	if body.Len() == 0 && b.Omitted == 0 {
		body.WriteString(nothing)
	}
	top, bottom := b.frame()
	return top + body.String() + bottom
}
