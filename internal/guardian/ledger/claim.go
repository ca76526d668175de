package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"guardrails/internal/argv"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/tree"
)

// The length of a claim's lease, in minutes.
const (
	DefaultMinutes = 60
	MaxMinutes     = 30 * 24 * 60
)

// Status is where a claim or handoff stands.
type Status string

// A claim has Lapsed when its session has ended, and comes back if that is resumed in time.
const (
	Active   Status = "active"
	Released Status = "released"
	Expired  Status = "expired"
	Lapsed   Status = "lapsed"
	Pending  Status = "pending"
	Accepted Status = "accepted"
	Canceled Status = "canceled"
)

// Claim reserves some files for one actor.
type Claim struct {
	ID      string    `json:"id"`
	File    string    `json:"file"`
	Actor   string    `json:"actor"`
	Task    string    `json:"task,omitempty"`
	Scope   scope.Set `json:"scope"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"` // with renewals
	Minutes float64   `json:"minutes"`
	// Session is the key of the session that holds the claim, and empty if it was made outside any.
	Session  string    `json:"session,omitempty"`
	Released time.Time `json:"released,omitzero"`
	// Revision counts the commands that have changed the file, and so tells an old copy from an edit.
	Revision int  `json:"revision,omitempty"`
	Live     Live `json:"live,omitzero"`
}

// Live is what the ledger knows of a claim and its file does not.
type Live struct {
	Source
	Sub    string `json:"sub,omitempty"`    // the subagent that holds it
	Lapsed int64  `json:"lapsed,omitempty"` // when its session ended. Times here are Unix milliseconds
	// Filed is the expiry in the file, and Latest the latest in any copy, before which a release must not be forgotten.
	Filed  int64 `json:"filed,omitempty"`
	Latest int64 `json:"latest,omitempty"`
}

// Status says where the claim stands at a moment.
func (c *Claim) Status(now time.Time) Status {
	switch {
	case !c.Released.IsZero():
		return Released
	case !c.Expires.After(now):
		return Expired
	case c.Live.Lapsed != 0:
		return Lapsed
	}
	return Active
}

func (c *Claim) forgettable(now time.Time) bool {
	return now.Add(-afterlife).UnixMilli() > max(c.Expires.UnixMilli(), c.Live.Latest)
}

func (c *Claim) lease() time.Duration { return time.Duration(c.Minutes * float64(time.Minute)) }

// extend starts a new lease, unless the claim has longer to run.
func (c *Claim) extend(now time.Time) {
	if until := now.Add(c.lease()); until.After(c.Expires) {
		c.Expires = until
	}
}

// earlier orders claims by which of two in conflict holds.
func earlier(a, b *Claim) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) }

// Describe says who holds the claim, for what and until when.
func (c *Claim) Describe(now time.Time) string {
	task := ""
	if c.Task != "" {
		task = fmt.Sprintf(" for %q", feedback.Clip(page.OneLine(c.Task), 80))
	}
	return fmt.Sprintf("claimed by %q%s until %s (%s)", c.Actor, task, Clock(c.Expires, now), page.OneLine(c.ID))
}

// Clock is a moment as short as it can be said.
func Clock(moment, now time.Time) string {
	if moment.UTC().Format(time.DateOnly) == now.UTC().Format(time.DateOnly) {
		return moment.UTC().Format("15:04 UTC")
	}
	return moment.UTC().Format("2006-01-02 15:04 UTC")
}

// The labels that a field may have. The first is the one that is written.
const (
	actorLabels    = "actor ator owner dono"
	taskLabels     = "task tarefa"
	scopeLabels    = "scope scopes escopo escopos paths files arquivos"
	createdLabels  = "created created_at criado criado_em date data"
	expiresLabels  = "expires expires_at expiry until expira expira_em expiracao valido_ate ate"
	minutesLabels  = "minutes minutos"
	statusLabels   = "status situacao estado"
	releasedLabels = "released released_at"
)

func parseClaim(file File) (*Claim, *Fault) {
	h := file.header()
	c := &Claim{
		ID: IDOf(file.Path), File: file.Path, Actor: page.OneLine(h.Required(actorLabels).Text()), Task: h.Field(taskLabels).Text(),
		Scope: file.scopeOf(h, h.Required(scopeLabels)), Created: h.Time(createdLabels, false), Expires: h.Time(expiresLabels, true),
		Minutes: min(h.Number(minutesLabels), MaxMinutes), Session: h.Field("session").Text(), Revision: int(h.Number("revision")),
	}
	if c.Expires.IsZero() {
		if c.Expires = c.Created.Add(c.lease()); c.Created.IsZero() || c.Minutes == 0 {
			h.Required(expiresLabels)
		}
	}
	modified := time.Unix(0, file.Modified).UTC()
	c.Created, c.Minutes = cmp.Or(c.Created, modified), cmp.Or(c.Minutes, DefaultMinutes)
	switch status := h.Field(statusLabels); {
	case argv.Listed("released liberado liberada expired expirado expirada done closed encerrado encerrada", page.Key(status.Text())):
		c.Released = cmp.Or(h.Time(releasedLabels, false), modified)
	case !argv.Listed("active ativo ativa open", cmp.Or(page.Key(status.Text()), "active")):
		h.Fail(status.Line, "the status %.60q is neither active nor released", status.Text())
	}
	c.Live = Live{Source: file.Source, Filed: c.Expires.UnixMilli(), Latest: c.Expires.UnixMilli()}
	return c, file.fault(h)
}

func (c *Claim) fill(h *page.Header) {
	status := Active
	if !c.Released.IsZero() {
		status = Released
	}
	h.Set("version versao", fileVersion)
	h.Set(actorLabels, c.Actor)
	h.Set(taskLabels, unlessZero(c.Task))
	h.Set(scopeLabels, c.Scope)
	h.Set(statusLabels, status)
	h.Set(createdLabels, c.Created)
	h.Set(expiresLabels, c.Expires)
	h.Set(releasedLabels, unlessZero(c.Released))
	h.Set(minutesLabels, c.Minutes)
	h.Set("session", unlessZero(c.Session))
	h.Set("revision", c.Revision)
	c.Live.Filed, c.Live.Latest = c.Expires.UnixMilli(), max(c.Live.Latest, c.Expires.UnixMilli())
}

// importClaim takes in a copy of a claim, which may be older or newer than what the ledger knows.
func (s *State) importClaim(file File) *Fault {
	filed, fault := parseClaim(file)
	if fault != nil {
		return fault
	}
	known := s.Claim(filed.ID)
	if known == nil {
		if !filed.forgettable(s.Now) {
			s.Claims = append(s.Claims, filed)
		}
		return nil
	}
	latest := max(known.Live.Latest, filed.Live.Latest)
	edited := filed.Revision == known.Revision && filed.Live.newerThan(known.Live.Source)
	switch {
	case !filed.Released.IsZero():
		known.Released = cmp.Or(known.Released, filed.Released)
	case !known.Released.IsZero():
		// No old copy has a later expiry, so a person has taken up the file again.
		if (edited || filed.Revision == 0) && filed.Live.Filed > known.Live.Latest {
			*known = *filed
		}
	case filed.Revision > known.Revision || edited:
		if filed.Session == known.Session {
			filed.Live.Sub, filed.Live.Lapsed = known.Live.Sub, known.Live.Lapsed
		}
		if filed.Live.Filed == known.Live.Filed {
			filed.Expires = known.Expires
		}
		if edited && filed.Created.UnixNano() == file.Modified { // the file does not say
			filed.Created = known.Created
		}
		*known = *filed
	}
	known.Live.Latest = latest
	return nil
}

// Claim returns the claim with an id, or nil.
func (s *State) Claim(id string) *Claim {
	for _, c := range s.Claims {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// Active lists the claims in force, the earliest first.
func (s *State) Active() []*Claim {
	return slices.DeleteFunc(slices.Clone(s.Claims), func(c *Claim) bool { return c.Status(s.Now) != Active })
}

// Faults lists this worktree's claim files that cannot be read. While there is one, any file may be claimed.
func (s *State) Faults() []Fault { return s.Folders[s.root].Faults }

// FiledClaims reads the claims as the files of a tree have them, however old they are.
func (l *Ledger) FiledClaims(t tree.Tree) (claims []*Claim, faults []Fault) {
	faults = eachFile(t, l.Layout.Claims, func(file File) *Fault {
		c, fault := parseClaim(file)
		if fault == nil {
			claims = append(claims, c)
		}
		return fault
	})
	return claims, faults
}

// AllClaims adds to the ledger's claims those that ended long ago and still have a file here.
func (l *Ledger) AllClaims(s *State) []*Claim {
	filed, _ := l.FiledClaims(l.Tree()) // the state has the faults
	all := append(slices.DeleteFunc(filed, func(c *Claim) bool { return s.Claim(c.ID) != nil }), s.Claims...)
	slices.SortFunc(all, earlier)
	return all
}

// Conflict is two claims in force, of different actors, that can cover one file. The earlier one holds.
type Conflict struct {
	Earlier, Later           *Claim
	EarlierScope, LaterScope string
}

// Conflicts finds what a merge or a hand-typed file has brought about, since a command refuses to.
func (s *State) Conflicts() (conflicts []Conflict) {
	active := s.Active()
	compiled := make([]scope.Compiled, len(active))
	for i, later := range active {
		compiled[i] = later.Scope.Compile()
		for j, first := range active[:i] {
			if ours, theirs, overlap := compiled[j].Overlap(compiled[i]); overlap && !s.allied(first, later) {
				conflicts = append(conflicts, Conflict{first, later, ours, theirs})
			}
		}
	}
	return conflicts
}

// allied reports whether two claims are those of one actor, or of one session.
func (s *State) allied(a, b *Claim) bool {
	return a.Session != "" && a.Session == b.Session || s.holderOf(a).Owns(b) || s.holderOf(b).Owns(a)
}
