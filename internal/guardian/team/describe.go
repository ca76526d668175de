package team

import (
	"fmt"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/team/api"
)

// Moment is how a time is shown to a person.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func (c Connection) String() string {
	if c.Installation == "" {
		return "connected to " + c.URL
	}
	return fmt.Sprintf("connected to %s as %q (%s) of %s", c.URL, c.Repo, c.Installation, c.Email)
}

func (d Delivery) String() string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if r := d.Report; r.ID != "" {
		say("audit %d/100, %d of %s passed", r.Audit.Score, r.Gates.Passed, feedback.Count(r.Gates.Total(), "gate run"))
	}
	if d.Damaged != "" {
		say("the queue could not be read, and is kept as %s", d.Damaged)
	}
	for _, rejected := range d.Rejected {
		say("the report of %s was rejected, and is set aside: %s", Moment(rejected.Report.Time), rejected.Reason)
	}
	if d.Delivered > 0 {
		say("%s delivered", feedback.Count(d.Delivered, "report"))
	}
	if d.Queued > 0 {
		say("%s queued for the next guardian report%s", feedback.Count(d.Queued, "report"), strings.TrimSuffix(": "+d.Offline, ": "))
	}
	if len(d.NewPages) > 0 {
		const named = 5
		say("new since the last report, and not sent: %s", page.OneLine(strings.Join(d.NewPages[:min(len(d.NewPages), named)], ", ")))
		if more := len(d.NewPages) - named; more > 0 {
			lines[len(lines)-1] += fmt.Sprintf(" and %d more", more)
		}
		say("hint: guardian contribute FILE proposes one to the team's library")
	}
	return strings.Join(lines, "\n")
}

func (l License) String() string {
	var text string
	switch l.Status {
	case Refused:
		text = "the key is wrong, revoked or expired; run guardian login for a new one"
	case Unverified:
		text = l.Offline
	default:
		text = fmt.Sprintf("%q of %s on %s\nrepositories: %d, with no quota", l.Installation.Repo, l.Email, l.URL, l.Repositories)
		if l.Quota > 0 {
			text = strings.TrimSuffix(text, "no quota") + fmt.Sprint("a quota of ", l.Quota)
		}
		if expires := l.Installation.KeyExpires; !expires.IsZero() {
			text += "\nthe key lasts until " + Moment(expires)
		}
	}
	if !l.Checked.IsZero() {
		text += "\nchecked " + Moment(l.Checked)
	}
	if !l.GraceUntil.IsZero() {
		text += fmt.Sprintf(", with offline grace until %s: %s", Moment(l.GraceUntil), l.Offline)
	} else if l.Cached {
		text += " (cached)"
	}
	if l.Status != api.Active {
		text += "\nevery local feature goes on working"
	}
	return strings.ReplaceAll(string(l.Status), "_", " ") + ": " + text
}
