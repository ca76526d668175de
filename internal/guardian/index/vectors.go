package index

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"guardrails/internal/guardian/encoder"
	"guardrails/internal/safefile"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/i8"
)

// pack stores a vector as its scale and one byte a dimension. That moves a cosine by about 0.001, and quarters what a search reads.
func pack(vector []float32) []byte {
	scale := max(f32.MaxAbs(vector), math.SmallestNonzeroFloat32*math.MaxInt8) / math.MaxInt8
	packed := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(vector)), math.Float32bits(scale))
	for _, value := range vector {
		packed = append(packed, byte(int8(math.Round(float64(value/scale)))))
	}
	return packed
}

func cosine(a, b []byte) float64 {
	if len(a) != len(b) {
		return 0
	}
	scale := func(v []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(v))) }
	values := func(v []byte) []int8 { return unsafe.Slice((*int8)(unsafe.Pointer(&v[4])), len(v)-4) }
	return scale(a) * scale(b) * float64(i8.DotProduct(values(a), values(b)))
}

// meaning is a text that has no vector yet.
type meaning struct {
	sha256, vector []byte
	text           string
}

// pending lists them with the titles and openings first, since those give the most for their cost.
func (s *store) pending(model *encoder.Model) (all []meaning, err error) {
	var complete bool
	if err := s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM complete WHERE model = ?)", model.ID).Scan(&complete); complete || err != nil {
		return nil, err
	}
	const lacking = `FROM meanings m INDEXED BY meanings_by_page WHERE NOT EXISTS (SELECT 1 FROM vectors v WHERE v.model = ?1 AND v.sha256 = m.sha256)`
	var m meaning
	err = each(s.db, "SELECT sha256, text FROM meanings WHERE rowid IN (SELECT min(m.rowid) "+lacking+" GROUP BY m.sha256) ORDER BY passage > 0, rowid",
		[]any{model.ID}, []any{&m.sha256, &m.text}, func() { all = append(all, m) })
	if err == nil && len(all) == 0 {
		_, _ = s.db.Exec("INSERT OR IGNORE INTO complete SELECT ?1 WHERE NOT EXISTS (SELECT 1 "+lacking+")", model.ID) // without it, the next search looks again
	}
	return all, err
}

// embedAll gives every passage its vector. One process does so at a time; without wait, the others go on at once.
func (s *store) embedAll(ctx context.Context, model *encoder.Model, wait bool) (count int, err error) {
	todo, err := s.pending(model)
	if len(todo) == 0 {
		return 0, err
	}
	lock := s.repo.Abs(File) + ".embedding"
	unlock, err := safefile.TryLock(lock)
	if unlock == nil && err == nil && wait {
		s.report.note("another process is embedding; waiting for it")
		unlock, err = safefile.Lock(ctx, lock)
	}
	if unlock == nil || err != nil {
		return 0, err
	}
	defer unlock()
	if err := s.borrow(ctx, model, todo); err != nil {
		return 0, err
	}
	if todo, err = s.pending(model); err != nil {
		return 0, err
	}
	if err := s.embed(ctx, model, todo, s.report.progress(Embedding)); err != nil {
		return 0, err
	}
	// Spare vectors make a return to another branch free, so they go only once they outnumber those in use.
	_, err = s.db.Exec(`DELETE FROM vectors WHERE (SELECT count(*) FROM vectors) > 2 * (SELECT count(*) FROM meanings)
		AND (model != ? OR sha256 NOT IN (SELECT sha256 FROM meanings)); DELETE FROM complete`, model.ID)
	return len(todo), err
}

// embed saves after every few passages, so that an interrupt loses little.
func (s *store) embed(ctx context.Context, model *encoder.Model, todo []meaning, progress encoder.Progress) error {
	workers, done := runtime.GOMAXPROCS(0), 0
	for part := range slices.Chunk(todo, 16*workers) {
		progress(int64(done), int64(len(todo)))
		var group sync.WaitGroup
		var next atomic.Int64
		for range workers {
			group.Go(func() {
				for i := int(next.Add(1)) - 1; i < len(part) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
					part[i].vector = pack(model.Embed(part[i].text))
				}
			})
		}
		group.Wait()
		if err := cmp.Or(s.save(ctx, model, part), ctx.Err()); err != nil {
			return err
		}
		if done += len(part); done == len(todo) {
			progress(int64(done), int64(done))
		}
	}
	return nil
}

func (s *store) save(ctx context.Context, model *encoder.Model, meanings []meaning) error {
	return s.write(ctx, func(tx *batch) error {
		for _, m := range meanings {
			if m.vector != nil {
				tx.run("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", model.ID, m.sha256, m.vector)
			}
		}
		return nil
	})
}

// borrow copies the vectors that the main worktree has, so that a new worktree need not compute them again.
func (s *store) borrow(ctx context.Context, model *encoder.Model, todo []meaning) error {
	if s.repo.GitDir == s.repo.CommonDir {
		return nil
	}
	main, err := sql.Open("sqlite3", address(filepath.Join(filepath.Dir(s.repo.CommonDir), File), "mode=ro"))
	if err != nil {
		return err
	}
	defer func() { _ = main.Close() }()
	var sum, vector []byte
	theirs := map[string][]byte{}
	// What it lacks, or cannot give, is computed.
	_ = each(main, "SELECT sha256, vector FROM vectors WHERE model = ?", []any{model.ID}, []any{&sum, &vector}, func() { theirs[string(sum)] = vector })
	for i := range todo {
		todo[i].vector = theirs[string(todo[i].sha256)]
	}
	return s.save(ctx, model, todo)
}
