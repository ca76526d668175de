// Package helper has what only facts can tell its importers.
package helper

import (
	"fmt"
	"os"
	"strings"
)

func Logf(format string, args ...any) { fmt.Printf(format, args...) }

func Die() { os.Exit(1) }

func Double(n int) int { return n * 2 }

// Deprecated: use Double.
func Twice(n int) int { return Double(n) }

//go:fix inline
func Doubled(n int) int { return Double(n) }

type Failure struct {
	// Deprecated: nobody reads it.
	Code int
}

func (*Failure) Error() string { return "failure" }

func Try() error {
	var failure *Failure
	return failure
}

func Pairs(words ...string) string {
	if len(words)%2 != 0 {
		panic("odd")
	}
	return strings.Join(words, "")
}

type Point struct{ X, Y int }
