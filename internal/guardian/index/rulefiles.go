package index

import (
	"context"
	"database/sql"
	"errors"
	"hash/fnv"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"guardrails/internal/guardian/instructions"
	"guardrails/internal/tree"
)

// listing is the instruction files, and what must stay as it is for there to be no others. Git has to read every folder
// of the repository to name them, which in a large one takes ten times as long as a search; a listing costs a stat a folder.
type listing struct {
	files []string
	// witnesses holds a path, its stamp and the outline of its entries, for each folder and each file that decides what git lists.
	witnesses []string
}

// RuleFiles is instructions.Paths, but asks git only if they may have changed.
func (x *Index) RuleFiles(ctx context.Context) (files []string, err error) {
	err = x.with(ctx, Reporter{}, func(s *store) (err error) {
		files, err = s.ruleFiles(ctx)
		return err
	})
	return files, err
}

func (s *store) ruleFiles(ctx context.Context) ([]string, error) {
	var files, witnesses string
	if err := s.db.QueryRow("SELECT files, witnesses FROM listing").Scan(&files, &witnesses); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	t := tree.Tree{Root: s.repo.Root}
	if kept := (listing{strings.Split(files, "\x00"), strings.Split(witnesses, "\x00")}); kept.holds(t) {
		return slices.DeleteFunc(kept.files, func(rel string) bool { return instructions.ToolOf(rel) == "" }), nil
	}
	l, err := s.list(ctx, t)
	if err == nil { // if it cannot be saved, the next search asks again
		_, _ = s.db.Exec("REPLACE INTO listing VALUES (1, ?, ?)", []byte(strings.Join(l.files, "\x00")), []byte(strings.Join(l.witnesses, "\x00")))
	}
	return l.files, err
}

func (l listing) holds(t tree.Tree) bool {
	now, patience := time.Now(), 50+len(l.witnesses)/24 // for folders that changed in other ways, which each search must read
	for witness := range slices.Chunk(l.witnesses, 3) {
		if len(witness) < 3 {
			return false
		}
		if stampAt(t.Abs(witness[0]), now) == witness[1] && witness[1] != "" {
			continue
		}
		if patience--; patience < 0 || witness[2] == "" || outline(notableEntries(t.Abs(witness[0]))) != witness[2] {
			return false
		}
	}
	return true
}

func (s *store) list(ctx context.Context, t tree.Tree) (l listing, err error) {
	start := time.Now()
	all, err := s.repo.Files(ctx)
	l.files = instructions.Among(s.repo, all)
	inGit := map[string]bool{".": true}
	for _, rel := range all {
		for dir := path.Dir(rel); !inGit[dir]; dir = path.Dir(dir) {
			inGit[dir] = true
		}
	}
	watch := func(rel string) { l.witnesses = append(l.witnesses, rel, stampAt(t.Abs(rel), start), "") }
	watch(t.Rel(filepath.Join(s.repo.CommonDir, "info", "exclude")))

	var unknown []string // folders in which git lists nothing: they are ignored, or as good as empty
	var visit func(dir string)
	visit = func(dir string) {
		// The stamp comes second, and is empty if the folder changed since git read it. Its outline is then of no use either.
		names := notableEntries(t.Abs(dir))
		if watch(dir); l.witnesses[len(l.witnesses)-2] != "" {
			l.witnesses[len(l.witnesses)-1] = outline(names)
		}
		if dir != "." && slices.Contains(names, ".git") {
			return
		}
		for _, name := range names {
			switch rel := path.Join(dir, name); {
			case name == ".git":
			case name == ".gitignore":
				watch(rel)
			case instructions.ToolOf(name) != "":
				if !slices.Contains(l.files, rel) { // it is ignored, until someone adds it by force
					watch(t.Rel(filepath.Join(s.repo.GitDir, "index")))
				}
			case inGit[rel]:
				visit(rel)
			default:
				unknown = append(unknown, rel)
			}
		}
	}
	for visit("."); len(unknown) > 0 && err == nil; {
		var dirs, ignored []string
		dirs, unknown = unknown, nil
		ignored, err = s.repo.Ignored(ctx, dirs)
		slices.Sort(ignored)
		for _, dir := range dirs {
			if _, found := slices.BinarySearch(ignored, dir); !found {
				visit(dir)
			}
		}
	}
	return l, err
}

// notableEntries names what in a folder bears on the instruction files in and below it.
func notableEntries(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // git finds nothing there either
	for _, entry := range entries {
		name := entry.Name()
		if name == ".git" || name == ".gitignore" || instructions.ToolOf(name) != "" || entry.IsDir() && !instructions.IsForeign(name) && name != path.Dir(File) {
			names = append(names, name)
		}
	}
	return names
}

func outline(names []string) string {
	sum := fnv.New64a()
	sum.Write([]byte(strings.Join(names, "/")))
	return strconv.FormatUint(sum.Sum64(), 36)
}

func stampAt(file string, now time.Time) string {
	info, err := os.Stat(file)
	if err != nil {
		return "absent"
	}
	return stampOf(info, now)
}
