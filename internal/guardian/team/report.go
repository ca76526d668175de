package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/guardian/team/api"
	"guardrails/internal/safefile"
)

const (
	maxQueued   = 1000
	maxRejected = 20
	// After so many failures of the server's own in one run, the fault is not with a report.
	maxFailures = 3
)

// outbox is one file, so that a report is queued and its gate runs are marked as counted by the same rename.
// A report leaves it only after the server's receipt, and the server stores an id once.
type outbox struct {
	safefile.Versioned
	Counted  time.Time    `json:"counted_until,omitzero"`
	Seen     []string     `json:"seen_pages,omitempty"` // sorted
	Queue    []api.Report `json:"queue,omitempty"`
	Rejected []Rejection  `json:"rejected,omitempty"`
}

// Rejection is a report that the server will never take.
type Rejection struct {
	Reason string     `json:"reason"`
	Report api.Report `json:"report"`
}

// outbox is one for each server, so that what was meant for one never reaches another.
func (c *Client) outbox(url string) safefile.Document[outbox, *outbox] {
	return safefile.Document[outbox, *outbox]{Path: filepath.Join(c.stateDir(), "outbox-"+api.Digest(url)[:16]+".json"), Version: 1}
}

// Delivery is what a report did.
type Delivery struct {
	Report    api.Report `json:"report"`
	Delivered int        `json:"delivered"` // with earlier ones
	Queued    int        `json:"queued"`
	// Offline says why some are still queued.
	Offline  string      `json:"offline,omitempty"`
	Rejected []Rejection `json:"rejected,omitempty"`
	// NewPages are the decisions and wiki pages since the last report. Not even their names are sent.
	NewPages []string `json:"new_pages"`
	// Damaged is where an outbox that could not be read was put.
	Damaged string `json:"damaged_outbox,omitempty"`
}

func (o *outbox) add(m measurement) (d Delivery) {
	d.Report, o.Counted = m.count(o.Counted)
	d.NewPages = []string{}
	for _, rel := range m.knowledge {
		if _, seen := slices.BinarySearch(o.Seen, rel); !seen {
			d.NewPages = append(d.NewPages, rel)
		}
	}
	o.Seen = slices.Sorted(slices.Values(append(o.Seen, d.NewPages...)))
	o.Queue = append(o.Queue, d.Report)
	return d
}

// Preview returns the report that would be sent now, and counts those that wait. It needs no connection, and changes nothing.
func (c *Client) Preview(ctx context.Context, actor string) (Delivery, error) {
	b, err := c.binding()
	if err != nil && !errors.Is(err, ErrNotConnected) {
		return Delivery{}, err
	}
	m, err := c.measure(ctx, actor)
	if err != nil {
		return Delivery{}, err
	}
	box, err := c.outbox(b.URL).Read()
	d := box.add(m)
	d.Queued = len(box.Queue) - 1
	return d, err
}

// Report queues a report, and delivers all that are queued. A server that is away is no error.
// With an error from the server, such as a revoked key, the reports stay queued too.
func (c *Client) Report(ctx context.Context, actor string) (d Delivery, err error) {
	b, server, err := c.connected()
	if err != nil {
		return d, err
	}
	m, err := c.measure(ctx, actor)
	if err != nil {
		return d, err
	}
	file := c.outbox(b.URL)
	var queue []api.Report
	var full error
	err = file.Update(ctx, func(box *outbox, rebuilt bool) error {
		if rebuilt { // which runs were counted is lost, and none may count twice
			box.Counted = time.Now()
		}
		if len(box.Queue) < maxQueued {
			d = box.add(m)
		} else {
			full = console.Refusal{
				Reason: fmt.Sprintf("%d reports were waiting, so no new one was made", maxQueued),
				Hint:   "report again once they are delivered; it will count the gate runs since the last",
			}
		}
		if queue = box.Queue; rebuilt {
			d.Damaged = file.Path + ".corrupt"
		}
		return nil
	})
	if err != nil {
		return d, err
	}
	settled, stopped := d.deliver(ctx, server, b.Key, queue)
	err = file.Update(context.WithoutCancel(ctx), func(box *outbox, _ bool) error {
		box.Queue = slices.DeleteFunc(box.Queue, func(r api.Report) bool { return settled[r.ID] })
		box.Rejected = append(box.Rejected, d.Rejected...)
		box.Rejected = box.Rejected[max(0, len(box.Rejected)-maxRejected):]
		d.Queued = len(box.Queue)
		return nil
	})
	if isPassing(stopped) {
		d.Offline, stopped = causeOf(stopped), nil
	}
	return d, cmp.Or(err, stopped, full)
}

// deliver holds no lock: reporters that race may send the same report, which is harmless, and none waits for another's timeout.
// It goes from the newest, so that reports which keep failing end up behind the others.
func (d *Delivery) deliver(ctx context.Context, server *Server, key string, queue []api.Report) (settled map[string]bool, stopped error) {
	settled = map[string]bool{}
	failures := 0
	for _, report := range slices.Backward(queue) {
		switch err := server.report(ctx, key, report); statusOf(err) {
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
			settled[report.ID], d.Rejected = true, append(d.Rejected, Rejection{causeOf(err), report})
		case http.StatusInternalServerError:
			if stopped, failures = err, failures+1; failures == maxFailures {
				return settled, err
			}
		default:
			if err != nil {
				return settled, err
			}
			settled[report.ID] = true
			d.Delivered++
		}
	}
	return settled, stopped
}

func (s *Server) report(ctx context.Context, key string, report api.Report) error {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	receipt, err := Call(ctx, s, api.SendReport, key, "", report)
	if err == nil && receipt.ID != report.ID {
		return Unreachable{s.URL, "what answers there gave no receipt"}
	}
	return err
}
