package manager

import (
	"fmt"
	"html/template"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/secrets"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"base": filepath.Base, "count": feedback.Count, "clip": feedback.Clip,
		"ago": ago, "left": left, "took": took, "tone": tone, "explain": explain,
		"list": func(items ...any) []any { return items },
	}
}

// printable spells out the characters with which anyone's text could hide or reorder what a page shows.
// It spares what a form posts back. The templates have escaped each bracket, so no text can pass for that.
func printable(html string) string {
	var page strings.Builder
	for tag := range strings.SplitAfterSeq(html, "<") {
		switch {
		case strings.HasPrefix(tag, "textarea"):
			page.WriteString(tag)
		case strings.HasPrefix(tag, "input"):
			attributes, after, _ := strings.Cut(tag, ">")
			page.WriteString(attributes + ">" + messages.Printable(after))
		default:
			page.WriteString(messages.Printable(tag))
		}
	}
	return page.String()
}

// span is a length of time in the one or two units that matter.
func span(d time.Duration) string {
	switch minutes := int(d.Minutes()); {
	case minutes < 1:
		return "under a minute"
	case minutes < 60:
		return fmt.Sprint(minutes, " min")
	case minutes < 10*60 && minutes%60 > 0:
		return fmt.Sprint(minutes/60, " h ", minutes%60, " min")
	case minutes < 48*60:
		return fmt.Sprint(minutes/60, " h")
	default:
		return fmt.Sprint(minutes/(24*60), " days")
	}
}

func ago(moment time.Time) string {
	switch since := time.Since(moment); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return span(since) + " ago"
	default:
		return span(since.Truncate(time.Hour)) + " ago"
	}
}

func left(until time.Time) string { return span(time.Until(until)) }

func took(milliseconds int64) string {
	if milliseconds < 1000 {
		return fmt.Sprint(milliseconds, " ms")
	}
	return fmt.Sprintf("%.1f s", float64(milliseconds)/1000)
}

// tone is the colour of a state's badge.
func tone(state any) string {
	switch fmt.Sprint(state) {
	case "passed", "accepted", "acknowledged", "done", "enabled", "up_to_date", "updated":
		return "good"
	case "failed", "error", "deny", "rollback_required", "rollback_failed":
		return "bad"
	case "not verified", "warning", "warn", "ask", "uncertain", "deferred", "offline", "check_failed", "journal_failed", "rolled_back", "interrupted":
		return "warn"
	case "pending", "queued", "submitted", "running", "available":
		return "info"
	}
	return "plain"
}

type explanation struct{ Cause, Hint string }

func explain(err error) explanation {
	cause, hint, _ := strings.Cut(secrets.Mask(err.Error()), "\nhint: ")
	return explanation{cause, hint}
}
