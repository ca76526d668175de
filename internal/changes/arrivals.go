package changes

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"guardrails/internal/gitrepo"
	"guardrails/internal/tree"
)

type moveKind int

const (
	byCommit   moveKind = iota // the agent's own work: commit, amend, cherry-pick, revert
	byCheckout                 // checkout, switch, pull, merge or rebase
	byReset                    // which touches the files only with --hard
)

// headMove is a run of like steps that HEAD took. A rebase is one move, so that the
// commits it replays are not taken for someone else's.
type headMove struct {
	kind     moveKind
	from, to string
}

func (m headMove) arrives() bool { return m.kind != byCommit }

func kindOfMove(action string) moveKind {
	verb, _, _ := strings.Cut(action, " ")
	switch {
	case verb == "reset":
		return byReset
	case action == "commit (merge)":
		return byCheckout
	case slices.Contains([]string{"checkout", "merge", "pull", "rebase", "clone", "initial"}, verb):
		return byCheckout
	default:
		return byCommit
	}
}

// headMoves reads from the reflog how HEAD got from one snapshot to the next, oldest move first.
func (u *update) headMoves(ctx context.Context, before, now snapshot) []headMove {
	log, _ := u.Repo.HeadMoves(ctx)
	if len(log) == 0 || log[0].To != now.Head { // there is no reflog
		if before.Branch == now.Branch {
			return []headMove{{byCommit, before.Head, now.Head}}
		}
		return []headMove{{byCheckout, before.Head, now.Head}}
	}
	if start := slices.IndexFunc(log, func(step gitrepo.HeadMove) bool { return step.To == before.Head }); start >= 0 {
		log = log[:start]
	}
	var moves []headMove
	at := before.Head
	for _, step := range slices.Backward(log) {
		kind := kindOfMove(step.Action)
		if last := len(moves) - 1; last >= 0 && moves[last].kind == kind {
			moves[last].to = step.To
		} else if step.To != at {
			moves = append(moves, headMove{kind, at, step.To})
		}
		at = step.To
	}
	return moves
}

// followArrivals turns each expected version into what the file would hold had only git's moves happened.
func (u *update) followArrivals(ctx context.Context, moves []headMove, paths []string,
	expected map[string]version, actual map[string]sighting,
) error {
	for _, move := range moves {
		if !move.arrives() {
			continue
		}
		from, err := u.committed(ctx, move.from, paths)
		if err != nil {
			return err
		}
		to, err := u.committed(ctx, move.to, paths)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if move.kind == byCheckout || to[path] == actual[path].Version {
				expected[path] = u.applyChange(ctx, expected[path], from[path], to[path])
			}
		}
	}
	return nil
}

// committed returns the versions of files in a commit, and saves them so that no git gc can take them away.
func (u *update) committed(ctx context.Context, commit string, paths []string) (map[string]version, error) {
	blobs, err := u.Repo.Blobs(ctx, commit, paths)
	versions := make(map[string]version, len(blobs))
	for path, blob := range blobs {
		if len(blob.Data) > maxSavedSize || u.IsSecret(path) {
			versions[path] = version(kindOpaque)
		} else if versions[path], err = u.saveLikeDisk(path, blob.Data, blob.Mode); err != nil {
			break
		}
	}
	return versions, err
}

// saveLikeDisk saves content that git or the client may have normalised, with the line ends that
// the file has on disk. A mode of 0 is the file's own.
func (u *update) saveLikeDisk(path string, data []byte, mode fs.FileMode) (version, error) {
	info, err := os.Lstat(u.abs(path))
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSavedSize {
		return u.save(data, mode)
	}
	if onDisk, _ := os.ReadFile(u.abs(path)); tree.UsesCRLF(onDisk) && !bytes.ContainsRune(data, '\r') {
		data = tree.ToCRLF(data)
	}
	if mode == 0 {
		mode = info.Mode()
	}
	return u.save(data, mode)
}
