package audit

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/tree"
)

// Serve is Introduced for the Stop hook, which cannot link a markdown parser without slowing every tool call.
// It reads the baselines of a worktree as JSON, and prints the findings.
func Serve(in io.Reader, out io.Writer) error {
	var baselines []tree.Tree
	if err := json.NewDecoder(in).Decode(&baselines); err != nil {
		return err
	}
	if len(baselines) == 0 {
		return errors.New("no baseline was given")
	}
	repo := gitrepo.Find(baselines[0].Root)
	if repo == nil {
		return errors.New(baselines[0].Root + ": not in a git repository")
	}
	l, err := ledger.Open(repo)
	if l == nil {
		return err
	}
	return json.NewEncoder(out).Encode(Introduced(context.Background(), l, baselines))
}
