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
func (s *store) pending(model *encoder.Model) (todo []meaning, err error) {
	var complete bool
	if err := s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM complete WHERE model = ?)", model.ID).Scan(&complete); complete || err != nil {
		return nil, err
	}
	const lacking = `FROM meanings m INDEXED BY meanings_by_page WHERE NOT EXISTS (SELECT 1 FROM vectors v WHERE v.model = ?1 AND v.sha256 = m.sha256)`
	var m meaning
	err = each(s.db, "SELECT sha256, text FROM meanings WHERE rowid IN (SELECT min(m.rowid) "+lacking+" GROUP BY m.sha256) ORDER BY passage > 0, rowid",
		[]any{model.ID}, []any{&m.sha256, &m.text}, func() { todo = append(todo, m) })
	if err == nil && len(todo) == 0 {
		_, _ = s.db.Exec("INSERT OR IGNORE INTO complete SELECT ?1 WHERE NOT EXISTS (SELECT 1 "+lacking+")", model.ID) // without it, the next search looks again
	}
	return todo, err
}

// effort is how much of what is pending a job embeds.
type effort int

const (
	some      effort = iota // onTheWay of them, if they are withinReach
	allIfFree               // unless another process is at it
	allInTurn               // after any other process
)

const (
	// onTheWay is how many passages a search embeds by itself, as after an edit: about half a second's work.
	onTheWay = 16
	// withinReach is the most that searches work off, as after a pull. More would slow too many of them.
	withinReach = 16 * onTheWay
)

func quietly(int64, int64) {}

// embedPending gives passages their vectors. One process does so at a time.
func (s *store) embedPending(ctx context.Context, model *encoder.Model, effort effort) (count int, err error) {
	todo, err := s.pending(model)
	if len(todo) == 0 {
		return 0, err
	}
	lock := s.repo.Abs(File) + ".embedding"
	unlock, err := safefile.TryLock(lock)
	if unlock == nil && err == nil && effort == allInTurn {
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
	progress := s.report.progress(Embedding)
	if effort == some {
		if len(todo) > withinReach {
			return 0, nil
		}
		todo, progress = todo[:min(len(todo), onTheWay)], quietly
	}
	if err := s.embed(ctx, model, todo, progress); err != nil {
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
	var sum, vector []byte
	theirs := map[string][]byte{}
	s.askMain("SELECT sha256, vector FROM vectors WHERE model = ?", []any{model.ID}, []any{&sum, &vector}, func() { theirs[string(sum)] = vector })
	if len(theirs) == 0 {
		return nil
	}
	for i := range todo {
		todo[i].vector = theirs[string(todo[i].sha256)]
	}
	return s.save(ctx, model, todo)
}

// hasVectors is true if this worktree has some, or can borrow some.
func (s *store) hasVectors() (found bool, err error) {
	const query = "SELECT EXISTS (SELECT 1 FROM vectors)"
	if err = s.db.QueryRow(query).Scan(&found); !found {
		s.askMain(query, nil, []any{&found}, func() {})
	}
	return found, err
}

// askMain is each on the main worktree's index, for a linked worktree. What that cannot give is done without.
func (s *store) askMain(query string, args, fields []any, visit func()) {
	if s.repo.GitDir == s.repo.CommonDir {
		return
	}
	if main, err := sql.Open("sqlite3", address(filepath.Join(filepath.Dir(s.repo.CommonDir), File), "mode=ro")); err == nil {
		_ = each(main, query, args, fields, visit)
		_ = main.Close()
	}
}
