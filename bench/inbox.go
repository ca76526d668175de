package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"guardrails/e2e/testbed"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
)

// inbox times what acknowledged messages cost whoever reads, sends or makes a tool call after them.
func inbox(r *rig) ([]target, error) {
	if _, err := testbed.Output(r.home, r.env, filepath.Join(filepath.Dir(r.launcher), "guardian"), "--version"); err != nil {
		return nil, err
	}
	var cases []*benchCase
	for _, count := range []int{10, 10_000} {
		if err := errors.Join(r.configure("tools: {install: false}\n"), r.newRepo(100), r.share(0), r.acknowledge(count)); err != nil {
			return nil, err
		}
		guardian, after := []string{r.guardian(), "--root", r.repo, "messages"}, fmt.Sprintf(", after %d acknowledged", count)
		cases = append(cases,
			fixedCase("read the inbox"+after, process{argv: append(guardian[:4:4], "inbox"), want: "still open"}),
			fixedCase("send"+after, process{argv: append(guardian[:4:4], "send", "--to", "other", "hello"), want: "queued"}),
			fixedCase("a hook with nothing due"+after, r.hook("reader", "post-tool-batch", fields{})))
	}
	if err := r.measure(cases, r.runs); err != nil {
		return nil, err
	}
	printCases("messages", cases)
	var targets []target
	for i, what := range []string{"inbox", "send", "hook"} {
		targets = append(targets, target{name: what + " after 10,000 ÷ after 10", limit: 1.1, value: cases[i+3].medianMs() / cases[i].medianMs()})
	}
	return targets, nil
}

// acknowledge has a person acknowledge so many messages, which were all open at once, and leaves five more open.
func (r *rig) acknowledge(count int) error {
	l, err := ledger.Open(gitrepo.Find(r.repo))
	if err != nil {
		return err
	}
	ctx, post := context.Background(), messages.Open(l)
	var ids []string
	send := func(count int, text string) {
		for ; count > 0 && err == nil; count-- {
			var sent messages.Receipt
			if sent, err = post.Send(ctx, ledger.Caller{Name: "other"}, messages.Draft{To: messages.PersonName, Text: text}); err == nil {
				ids = append(ids, sent.ID)
			}
		}
	}
	send(count, "read long ago")
	for _, id := range ids {
		if _, err := post.Ack(ctx, ledger.Caller{}, id); err != nil {
			return err
		}
	}
	send(5, "still open")
	return err
}
