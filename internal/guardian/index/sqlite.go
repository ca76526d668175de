//go:build sqlite_fts5 && cgo

package index

import (
	"errors"

	"github.com/mattn/go-sqlite3"
)

const hasSQLite = true

func classify(err error) failure {
	cause, _ := errors.AsType[sqlite3.Error](err)
	switch {
	// Our statements are fixed and a query's terms are quoted, so a plain error means that a table is not as we made it.
	case cause.Code == sqlite3.ErrCorrupt, cause.Code == sqlite3.ErrNotADB, cause.Code == sqlite3.ErrError, cause.Code == sqlite3.ErrConstraint:
		return damaged
	case cause.ExtendedCode == sqlite3.ErrReadonlyDbMoved, cause.Code == sqlite3.ErrIoErr:
		return replaced
	case cause.Code == sqlite3.ErrReadonly, cause.Code == sqlite3.ErrCantOpen:
		return unwritable
	}
	return other
}
