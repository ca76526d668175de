//go:build !sqlite_fts5 || !cgo

package index

const hasSQLite = false

func classify(error) failure { return other }
