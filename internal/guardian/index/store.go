package index

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/safefile"
)

// formatVersion changes with the schema, and with how pages are split or words are folded.
const formatVersion = 4

//go:embed schema.sql
var schema string

// ErrNoSQLite is what every use of the index ends in when the program was built without it.
var ErrNoSQLite = errors.New("this guardian was built without SQLite, which the index needs\n" +
	"hint: build it with a C compiler at hand: CGO_ENABLED=1 go build -tags sqlite_fts5 ./cmd/guardian")

var errVersion = errors.New("it is of another version")

type failure int

const (
	other failure = iota
	damaged
	replaced // by another process, while we had it open
	unwritable
)

// store is one connection, for the length of one job. Holding none between jobs lets anyone delete the file.
type store struct {
	*Index
	db     *sql.DB
	report Reporter
}

// with runs a job, and once more on a new index if the old one turns out to be of no use.
func (x *Index) with(ctx context.Context, report Reporter, job func(*store) error) error {
	if !hasSQLite {
		return ErrNoSQLite
	}
	file, err := x.file()
	for tries := 0; ; tries++ {
		var opened fs.FileInfo
		if err == nil {
			opened, _ = os.Stat(file)
			err = x.attempt(ctx, file, report, job)
		}
		switch kind := classify(err); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("interrupted; what was done is kept: %w", context.Cause(ctx))
		case kind == unwritable, errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
			report.note("%s cannot be written, so the pages were indexed in memory, without vectors", File)
			return x.attempt(ctx, "", report, job)
		case tries == 2 || kind == other && !errors.Is(err, errVersion):
			return err
		case kind == replaced:
			err = nil
		default:
			report.note("%s is being built anew: %v\nhint: if you search by meaning, run guardian index rebuild", File, err)
			err = discard(ctx, file, opened)
		}
	}
}

// file prepares the index's file.
func (x *Index) file() (string, error) {
	file, err := layout.LocalFile(x.repo.Root, File)
	if err != nil {
		return "", err
	}
	// Closing a file drops this process's locks on it, so one that exists must not be opened here.
	if created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, safefile.PrivateFile); err == nil {
		return file, created.Close()
	}
	return file, nil
}

// discard removes the index, unless another process has replaced it already.
func discard(ctx context.Context, file string, opened fs.FileInfo) error {
	unlock, err := safefile.Lock(ctx, file+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if now, err := os.Stat(file); err != nil || opened == nil || !os.SameFile(now, opened) {
		return nil
	}
	return errors.Join(os.RemoveAll(file+"-journal"), safefile.Write(file, nil, safefile.PrivateFile))
}

func address(file, options string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() + "?_busy_timeout=60000&" + options
}

func (x *Index) attempt(ctx context.Context, file string, report Reporter, job func(*store) error) error {
	name := address(file, "_txlock=immediate")
	if file == "" {
		name = ":memory:"
	}
	db, err := sql.Open("sqlite3", name)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1)
	s := &store{x, db, report}
	if file == "" {
		s.Index = &Index{repo: x.repo, readOnly: true}
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	return job(s)
}

func (s *store) prepare(ctx context.Context) error {
	var version int
	if err := s.db.QueryRow("PRAGMA mmap_size = 1073741824; PRAGMA user_version").Scan(&version); err != nil || version == formatVersion {
		return err
	}
	return s.write(ctx, func(tx *batch) error {
		// The vectors outlive a change of version, since they took minutes and depend only on their model and text.
		var drops string
		err := tx.QueryRow(`SELECT user_version, (SELECT ifnull(group_concat(format('DROP TABLE "%w";', name), ''), '') FROM pragma_table_list
			WHERE type IN ('table', 'virtual') AND name != 'vectors' AND name NOT LIKE 'sqlite%') FROM pragma_user_version`).Scan(&version, &drops)
		if err != nil || version == formatVersion {
			return err
		}
		if drops != "" {
			s.report.note("%s is being built anew: %v", File, errVersion)
		}
		_, err = tx.Exec(fmt.Sprint(drops, schema, "PRAGMA user_version = ", formatVersion))
		return err
	})
}

// batch is a transaction that prepares each statement once, and remembers its first error.
type batch struct {
	*sql.Tx
	statements map[string]*sql.Stmt
	err        error
}

// run executes a statement, and returns the id of the row that it inserted.
func (b *batch) run(query string, args ...any) (id int64) {
	if b.err == nil && b.statements[query] == nil {
		b.statements[query], b.err = b.Prepare(query)
	}
	if b.err != nil {
		return 0
	}
	var result sql.Result
	if result, b.err = b.statements[query].Exec(args...); b.err == nil {
		id, b.err = result.LastInsertId()
	}
	return id
}

// write makes all of a change or none of it. Writers take turns.
func (s *store) write(ctx context.Context, change func(*batch) error) error {
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	b := &batch{Tx: tx, statements: map[string]*sql.Stmt{}}
	if err := change(b); err != nil || b.err != nil {
		_ = tx.Rollback()
		return cmp.Or(b.err, err)
	}
	return tx.Commit()
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// each scans every row of a query into fields, and calls visit.
func each(from querier, query string, args, fields []any, visit func()) error {
	rows, err := from.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return fmt.Errorf("%w: %w", errVersion, err)
		}
		visit()
	}
	return rows.Err()
}
