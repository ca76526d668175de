// Package store keeps the team server's data in SQLite or PostgreSQL, with one set of queries and migrations.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/safefile"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3" // the driver
	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// ErrNotFound is also the answer for what exists and is another account's.
var ErrNotFound = errors.New("not found")

// poolSize lets five replicas share PostgreSQL's default of 100 connections.
const poolSize = 16

// Store is safe for concurrent use, and any number of processes can share its database.
type Store struct {
	queries
	db *sql.DB
	// DefaultQuota applies to accounts without one of their own. 0 is none.
	DefaultQuota int
}

// Open connects to a postgres:// address or to the SQLite file at a path, and brings the schema up to date.
func Open(ctx context.Context, address string) (*Store, error) {
	open := openSQLite
	if scheme, _, isURL := strings.Cut(address, "://"); scheme == "postgres" || scheme == "postgresql" {
		open = openPostgres
	} else if isURL || strings.Contains(address, "=") {
		return nil, errors.New("the database must be a postgres:// address, or the path of an SQLite file")
	}
	s := &Store{}
	// Of replicas that start together, one migrates while the others wait.
	unlock, err := open(ctx, s, address)
	if err == nil {
		s.runner = s.db
		err = s.migrate(ctx)
		unlock()
	}
	if err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return s, nil
}

func openSQLite(ctx context.Context, s *Store, file string) (unlock func(), err error) {
	if unlock, err = safefile.Lock(ctx, file+".lock"); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all.
	if created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL, safefile.PrivateFile); err == nil {
		_ = created.Close()
	}
	path := (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath()
	if s.db, err = sql.Open("sqlite3", "file:"+path+"?_journal=WAL&_sync=FULL&_fk=1&_txlock=immediate&_busy_timeout=10000"); err != nil {
		unlock()
		return nil, err
	}
	s.db.SetMaxOpenConns(1) // SQLite has one writer, and waiting here is fairer than its polling
	s.dialect = goose.DialectSQLite3
	return unlock, nil
}

func openPostgres(ctx context.Context, s *Store, address string) (unlock func(), err error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	s.db, s.dialect = stdlib.OpenDB(*config), goose.DialectPostgres
	s.db.SetMaxOpenConns(poolSize)
	s.db.SetMaxIdleConns(poolSize)
	holder, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = holder.Rollback() }
	if _, err := holder.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('guardian migrations'))"); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.dialect, s.db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("its schema is version %d, and this guardian knows up to %d\nhint: update guardian", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close waits for the queries that have begun.
func (s *Store) Close() error { return s.db.Close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.db.PingContext(ctx) }

// queries runs statements on the pool or in a transaction.
type queries struct {
	runner interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	dialect goose.Dialect
}

// spelled is the one difference between the databases: SQLite numbers $1 and $2 by where they first stand.
func (q queries) spelled(query string) string {
	if q.dialect == goose.DialectSQLite3 {
		return strings.ReplaceAll(query, "$", "?")
	}
	return query
}

func (q queries) exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	result, err := q.runner.ExecContext(ctx, q.spelled(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// change is exec for a statement that must find its row.
func (q queries) change(ctx context.Context, query string, args ...any) error {
	changed, err := q.exec(ctx, query, args...)
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}

// each scans every row into fields, and calls visit.
func (q queries) each(ctx context.Context, query string, args, fields []any, visit func()) error {
	rows, err := q.runner.QueryContext(ctx, q.spelled(query), args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// one is each for a query that must find its row.
func (q queries) one(ctx context.Context, query string, args []any, fields ...any) error {
	missing := ErrNotFound
	if err := q.each(ctx, query, args, fields, func() { missing = nil }); err != nil {
		return err
	}
	return missing
}

func (s *Store) atomically(ctx context.Context, change func(queries) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(queries{tx, s.dialect}); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

func newID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:16]) }

func now() int64 { return time.Now().UnixMicro() }

// moment scans a stored time.
type moment struct{ *time.Time }

func (m moment) Scan(stored any) error {
	*m.Time = time.Time{}
	if micros, _ := stored.(int64); micros != 0 {
		*m.Time = time.UnixMicro(micros).UTC()
	}
	return nil
}
