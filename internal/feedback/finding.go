// Package feedback holds findings: telling new from old, and rendering them for a model within a cap.
package feedback

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Severity orders the groups of a report, worst first.
type Severity int

// The severities.
const (
	Broken Severity = iota // the code does not build
	Failing
	Goalpost
	Unclean
	Uncovered
)

// Rules of failed tests that the runner treats apart.
const (
	Race    = "race"
	Timeout = "timeout" // it was still running when the gate's time ran out
)

// Span is some lines of a file.
type Span struct {
	Path        string
	First, Last int
}

// Finding is one thing wrong, from any tool in any language.
type Finding struct {
	Check    string   `json:"check"` // the group in a report
	Rule     string   `json:"rule,omitempty"`
	Severity Severity `json:"severity"`
	Path     string   `json:"path,omitempty"` // from the root
	Line     int      `json:"line,omitempty"`
	Message  string   `json:"message"`
	Detail   []string `json:"detail,omitempty"`
	Hint     string   `json:"hint,omitempty"`
	// Subject identifies a finding that no line of source does, such as a failed test by its name.
	Subject string `json:"subject,omitempty"`
	// Via is the command during which the file changed, when the agent did not name the file.
	Via string `json:"via,omitempty"`
	// Unfinished marks what is normal between edits, such as an import with no use yet. Only the gate reports it.
	Unfinished bool `json:"unfinished,omitempty"`
	// Elsewhere marks what is likely to be mended outside the repository, such as by a newer toolchain.
	Elsewhere bool `json:"elsewhere,omitempty"`

	// Code is a failed test's own lines, and any others that are surely at fault.
	Code []Span `json:"-"`
	// Source is the finding's line and Around the lines beside it, both squeezed.
	Source string `json:"-"`
	Around string `json:"-"`
}

// Squeeze drops white space, so that reformatting a line does not make its findings new.
func Squeeze(line string) string {
	return strings.Join(strings.Fields(line), "")
}

// Location is file:line, as far as it is known.
func (f Finding) Location() string {
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d", f.Path, f.Line)
	}
	return f.Path
}

// identity is the same for a finding wherever its code moves.
func (f Finding) identity() string {
	what := f.Message
	if f.Subject != "" {
		what = f.Subject
	} else if f.Source != "" {
		what = f.Source
	}
	return f.Check + "\x00" + f.Rule + "\x00" + what
}

// Fingerprint stays the same until the finding itself changes. Of the numbers in its message only
// small whole ones count, since addresses, ports, times and temporary names differ from run to run.
func (f Finding) Fingerprint() string {
	words := strings.FieldsFunc(f.Message, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".:-/", r)
	})
	hash := sha256.New()
	hash.Write([]byte(f.identity() + "\x00" + f.Path))
	for _, word := range words {
		number, err := strconv.Atoi(strings.TrimRight(word, ".:"))
		if err == nil && max(number, -number) < 1000 || !strings.ContainsFunc(word, unicode.IsDigit) {
			hash.Write([]byte(" " + word))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

// Split separates the findings that the baseline has too. Each baseline finding excuses one finding,
// and the closest match first, so that of two equal lines the added one is reported.
func Split(findings, baseline []Finding) (fresh, old []Finding) {
	partners := Pair(findings, baseline,
		func(f Finding) string { return f.identity() + "\x00" + f.Path + "\x00" + f.Around },
		func(f Finding) string { return f.identity() + "\x00" + f.Around },
		func(f Finding) string { return f.identity() + "\x00" + f.Path },
		Finding.identity)
	for i, f := range findings {
		if partners[i] >= 0 {
			old = append(old, f)
		} else {
			fresh = append(fresh, f)
		}
	}
	return fresh, old
}

// Pair gives each item the index of its partner in the pool, or -1. Partners have an equal key, and
// earlier keys are tried first. None is taken twice.
func Pair[T any](items, pool []T, keys ...func(T) string) []int {
	partners, taken := slices.Repeat([]int{-1}, len(items)), make([]bool, len(pool))
	for _, key := range keys {
		free := map[string][]int{}
		for i, candidate := range pool {
			if !taken[i] {
				k := key(candidate)
				free[k] = append(free[k], i)
			}
		}
		for i, item := range items {
			if partners[i] >= 0 {
				continue
			}
			if k := key(item); len(free[k]) > 0 {
				partners[i], taken[free[k][0]], free[k] = free[k][0], true, free[k][1:]
			}
		}
	}
	return partners
}
