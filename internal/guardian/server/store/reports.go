package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"guardrails/internal/guardian/team/api"
)

// HistoryDays is how far back a history goes, and the most reports that it shows one by one.
const HistoryDays = 90

// AddReport is one statement, so a report is stored whole and once, or not at all. One from a fast clock counts as made now.
func (s *Store) AddReport(ctx context.Context, key Key, r api.Report) (api.Receipt, error) {
	payload, err := json.Marshal(r)
	if err != nil {
		return api.Receipt{}, err
	}
	added, err := s.exec(ctx, `INSERT INTO reports
		(account_id, id, installation_id, made, received, score, passed, failed, not_verified, covered, statements, payload)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING`,
		key.Account.ID, r.ID, key.InstallationID, min(r.Time.UnixMicro(), now()), now(), r.Audit.Score,
		r.Gates.Passed, r.Gates.Failed, r.Gates.NotVerified, r.Coverage.Covered, r.Coverage.Total, string(payload))
	return api.Receipt{ID: r.ID, Duplicate: added == 0}, err
}

// History has a point for each report of one of an account's installations or, if they are many, for each day in UTC.
func (s *Store) History(ctx context.Context, accountID, id string) ([]api.Point, error) {
	if _, err := s.installation(ctx, accountID, id); err != nil {
		return nil, err
	}
	const day = 24 * time.Hour
	p := api.Point{Reports: 1}
	singly, daily := []api.Point{}, []api.Point{}
	err := s.each(ctx, `SELECT made, score, passed, failed, not_verified, covered, statements FROM reports
		WHERE installation_id = $1 AND made > $2 ORDER BY made, received`, []any{id, time.Now().Add(-HistoryDays * day).UnixMicro()},
		[]any{moment{&p.Time}, &p.Score, &p.Gates.Passed, &p.Gates.Failed, &p.Gates.NotVerified, &p.Coverage.Covered, &p.Coverage.Total}, func() {
			if len(singly) <= HistoryDays {
				singly = append(singly, p)
			}
			if len(daily) == 0 || !daily[len(daily)-1].Time.Truncate(day).Equal(p.Time.Truncate(day)) {
				daily = append(daily, api.Point{})
			}
			sum := &daily[len(daily)-1]
			*sum = api.Point{Time: p.Time, Reports: sum.Reports + 1, Score: p.Score, Gates: sum.Gates.Plus(p.Gates), Coverage: cmp.Or(p.Coverage, sum.Coverage)}
		})
	if len(singly) > HistoryDays {
		return daily, err
	}
	return singly, err
}
