package server_test

import (
	"fmt"

	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

func pageOf(slug, title, text string) api.Page {
	return api.Page{Slug: slug, Title: title, SHA256: api.Digest(text), Embedding: api.Hashed(title + "\n" + text)}
}

func (s *serverSuite) TestASyncGetsTheApprovedPatternsThatRelate() {
	s.start()
	ann, bob := s.user("ann@example.com"), s.user("bob@example.com")
	const locks = "A schema migration that locks a table must run in small batches, so that the database stays up."
	add := func(c api.Contribution) string { return must(s, api.Propose, ann.Key, "", c).ID }
	pattern := add(api.Contribution{Title: "Small steps", Text: locks, Model: "m", Embedding: []float32{3, 0}})
	must(s, api.Approve, admin, pattern, api.Approval{Tags: []string{"sql"}})
	must(s, api.Approve, admin, add(api.Contribution{Title: "Cache headers", Text: "Give the static assets that a browser loads a long lifetime."}), api.Approval{})
	add(api.Contribution{Title: "Not approved", Text: locks + " Really."})
	related := func(model string, page api.Page) (found []string) {
		for _, match := range must(s, api.Sync, bob.Key, "", api.Pages{Model: model, Pages: []api.Page{pageOf("holidays", "Holidays", "Book them in the calendar."), page}}) {
			found = append(found, fmt.Sprint(match.Slug, match.Tags, " ", match.RelatedTo, " ", match.Text == locks))
		}
		return found
	}
	before := s.everything()
	db := pageOf("db", "Postgres", "We run each migration of the schema in batches, since the database locks the table.")
	s.Equal([]string{"small-steps[sql] db true"}, related(api.Hashing, db))
	s.Empty(related(api.Hashing, pageOf("copy", "Copy", locks)), "the repository has that very page")

	db.Embedding = []float32{0.1, 0.05}
	s.Equal([]string{"small-steps[sql] db true"}, related("m", db))
	s.Empty(related("another model", db))
	db.Embedding = []float32{0, 1}
	s.Empty(related("m", db))
	db.Title = "Caching: the cache header"
	s.Equal([]string{"cache-headers[] db false"}, related("another model", db))
	s.Equal(before, s.everything(), "nothing of a sync is kept")

	must(s, api.Reject, admin, pattern, api.Rejection{Reason: "outdated"})
	db.Title, db.Embedding = "Postgres", []float32{1, 0}
	s.Empty(related("m", db))
}

func (s *serverSuite) TestAProposalIsDecidedOnceAndASlugGivenOnce() {
	replicas := []*team.Server{s.start(), s.start()}
	ann := s.user("ann@example.com")
	var ids []string
	for i := range 100 {
		ids = append(ids, must(s, api.Propose, ann.Key, "", api.Contribution{Title: "Migrações", Text: fmt.Sprint("text ", i)}).ID)
	}
	s.is(try(s, api.Propose, ann.Key, "", api.Contribution{Title: "One more", Text: "more"}), 409, "100 proposals")
	s.Equal(map[int]int{200: 1, 409: 5}, race(6, replicas, func(i int, at *team.Server) answer {
		return s.sendTo(at, api.Endpoint(api.Approve), admin, ids[i/2], api.Approval{})
	}))
	s.is(try(s, api.Approve, admin, ids[9], api.Approval{}), 409, `the slug \"migracoes\" is taken`)
	s.Len(must(s, api.ListProposals, admin, api.Pending, none), 99)

	must(s, api.Reject, admin, ids[9], api.Rejection{Reason: "covered"})
	s.is(try(s, api.Reject, admin, ids[9], api.Rejection{}), 409, "already rejected")
	s.is(try(s, api.Approve, admin, ids[9], api.Approval{Slug: "free"}), 409, "already rejected")
	s.is(try(s, api.Propose, ann.Key, "", api.Contribution{Title: "Again", Text: "text 9"}), 200, ids[9], "covered")
	s.is(try(s, api.Approve, admin, "p-none", api.Approval{}), 404)
	s.is(try(s, api.Reject, admin, "p-none", api.Rejection{}), 404)
}
