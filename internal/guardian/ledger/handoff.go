package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"guardrails/internal/argv"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/tree"
)

// Handoff passes a piece of work from one actor to another.
type Handoff struct {
	ID       string    `json:"id"`
	File     string    `json:"file"`
	From     string    `json:"from"`
	To       string    `json:"to"`
	WorkItem string    `json:"work_item"`
	Summary  string    `json:"summary"`
	Files    scope.Set `json:"files,omitempty"`
	Status   Status    `json:"status"`
	Created  time.Time `json:"created"`
	Closed   time.Time `json:"closed,omitzero"` // when it was accepted or canceled
	// Session and Receiver are the keys of the sessions that sent and accepted it, if any did.
	Session  string `json:"session,omitempty"`
	Receiver string `json:"receiver,omitempty"`
	Sub      string `json:"sub,omitempty"` // the subagent that sent it, which the file does not say
	// Passed lists the claims that passed with it, as ID@REVISION.
	Passed []string `json:"passed,omitempty"`
	Source Source   `json:"source,omitzero"`
}

const (
	fromLabels     = "from de actor ator"
	toLabels       = "to para"
	workItemLabels = "work_item item task tarefa"
	summaryLabels  = "summary resumo"
)

// ParseHandoff reads a handoff's file. Its summary may be the text below the front matter.
func ParseHandoff(file File) (*Handoff, *Fault) {
	header := file.header()
	h := &Handoff{
		ID: IDOf(file.Path), File: file.Path, Source: file.Source,
		From: page.OneLine(header.Required(fromLabels).Text()), To: page.OneLine(header.Required(toLabels).Text()),
		WorkItem: header.Field(workItemLabels).Text(), Summary: cmp.Or(header.Field(summaryLabels).Text(), strings.TrimSpace(header.Body)),
		Files: file.scopeOf(header, header.Field("files "+scopeLabels)), Closed: header.Time("closed", false),
		Created: cmp.Or(header.Time(createdLabels, false), time.Unix(0, file.Modified).UTC()),
		Session: header.Field("session").Text(), Receiver: header.Field("receiver").Text(), Passed: header.Field("passed").Items,
	}
	status := header.Field(statusLabels)
	switch word := cmp.Or(page.Key(status.Text()), "pending"); {
	case argv.Listed("pending pendente open aberto", word):
		h.Status = Pending
	case argv.Listed("accepted aceito aceita done", word):
		h.Status = Accepted
	case strings.HasPrefix(word, "cancel"):
		h.Status = Canceled
	default:
		header.Fail(status.Line, "the status %.60q is not pending, accepted or canceled", status.Text())
	}
	return h, file.fault(header)
}

func (h *Handoff) fill(header *page.Header) {
	header.Set("version versao", fileVersion)
	header.Set(fromLabels, h.From)
	header.Set(toLabels, h.To)
	header.Set(workItemLabels, h.WorkItem)
	if h.Summary != strings.TrimSpace(header.Body) {
		header.Set(summaryLabels, h.Summary)
	}
	header.Set("files "+scopeLabels, unlessEmpty(h.Files))
	header.Set(statusLabels, h.Status)
	header.Set(createdLabels, h.Created)
	header.Set("closed", unlessZero(h.Closed))
	header.Set("session", unlessZero(h.Session))
	header.Set("receiver", unlessZero(h.Receiver))
	header.Set("passed", unlessEmpty(h.Passed))
}

func unlessEmpty(items []string) any {
	if len(items) == 0 {
		return nil
	}
	return items
}

// importHandoff takes in a copy of a handoff. None opens one again that is closed.
func (s *State) importHandoff(file File) *Fault {
	filed, fault := ParseHandoff(file)
	if fault != nil {
		return fault
	}
	if known := s.Handoff(filed.ID); known == nil {
		s.Handoffs = append(s.Handoffs, filed)
	} else if known.Status == Pending && (filed.Status != Pending || filed.Source.newerThan(known.Source)) {
		filed.Sub = known.Sub
		*known = *filed
	}
	return nil
}

// passClaims gives an accepted handoff's claims to its addressee, unless that has been done.
func (s *State) passClaims(h *Handoff) (passed []*Claim) {
	for _, entry := range h.Passed {
		at := strings.LastIndexByte(entry, '@')
		revision, _ := strconv.Atoi(entry[at+1:]) // 0 passes nothing
		if c := s.Claim(entry[:max(at, 0)]); c != nil && c.Revision < revision && h.Status == Accepted {
			c.Actor, c.Session, c.Revision, c.Live.Sub, c.Live.Lapsed = h.To, h.Receiver, revision, "", 0
			c.extend(h.Closed)
			passed = append(passed, c)
		}
	}
	return passed
}

// Handoff returns the handoff with an id, or nil.
func (s *State) Handoff(id string) *Handoff {
	for _, h := range s.Handoffs {
		if h.ID == id {
			return h
		}
	}
	return nil
}

// FindHandoff is Handoff for an id that was typed.
func (s *State) FindHandoff(id string) (*Handoff, error) {
	if err := faultOf(s.HandoffFaults, id); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(s.Handoffs, func(h *Handoff) bool { return SameName(h.ID, id) }); at >= 0 {
		return cmp.Or(s.Handoff(id), s.Handoffs[at]), nil
	}
	return nil, fmt.Errorf("there is no handoff %.100q\nhint: guardian handoff list shows them", id)
}

// Pending lists the handoffs that wait to be accepted, the oldest first.
func (s *State) Pending() []*Handoff {
	return slices.DeleteFunc(slices.Clone(s.Handoffs), func(h *Handoff) bool { return h.Status != Pending })
}

// FiledHandoffs reads the handoffs as the files of a tree have them.
func (l *Ledger) FiledHandoffs(t tree.Tree) (handoffs []*Handoff, faults []Fault) {
	faults = eachFile(t, l.Layout.Handoffs, func(file File) *Fault {
		h, fault := ParseHandoff(file)
		if fault == nil {
			handoffs = append(handoffs, h)
		}
		return fault
	})
	return handoffs, faults
}

// GaveUp reports whether a path was released or handed off after a moment.
func (s *State) GaveUp(rel string, since time.Time) bool {
	return slices.ContainsFunc(s.Claims, func(c *Claim) bool { return c.Released.After(since) && c.Scope.Covers(rel) }) ||
		slices.ContainsFunc(s.Handoffs, func(h *Handoff) bool { return h.Created.After(since) && h.Status == Accepted && h.Files.Covers(rel) })
}
