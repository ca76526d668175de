// Package coverage judges how well tests cover a change, in any language.
package coverage

import (
	"fmt"
	"maps"
	"path"
	"slices"
)

// Statement is the unit that is counted.
type Statement struct {
	// Line and End bound the statement's own text, which for a compound statement is its header.
	Line    int    `json:"line"`
	End     int    `json:"end"`
	Column  int    `json:"col,omitempty"` // tells apart statements on one line
	Covered bool   `json:"covered,omitempty"`
	Func    string `json:"func,omitempty"`
}

// Profile maps a source file, by its path from the root, to its statements. A file's folder is its package.
type Profile map[string][]Statement

// With returns the profile with what another run of the same code has covered too.
func (p Profile) With(other Profile) Profile {
	return p.combine(other, func(a, b bool) bool { return a || b })
}

// Agreed returns the profile with only what another run of the same code has covered as well.
func (p Profile) Agreed(other Profile) Profile {
	return p.combine(other, func(a, b bool) bool { return a && b })
}

func (p Profile) combine(other Profile, covered func(a, b bool) bool) Profile {
	combined := Profile{}
	maps.Copy(combined, other)
	for file, statements := range p {
		theirs := map[[2]int]bool{}
		for _, s := range other[file] {
			theirs[[2]int{s.Line, s.Column}] = s.Covered
		}
		combined[file] = slices.Clone(statements)
		for i, s := range statements {
			if alsoCovered, found := theirs[[2]int{s.Line, s.Column}]; found {
				combined[file][i].Covered = covered(s.Covered, alsoCovered)
			}
		}
	}
	return combined
}

// Packages counts the statements of each folder that has any.
func (p Profile) Packages() map[string]Ratio {
	packages := map[string]Ratio{}
	for file, statements := range p {
		for _, s := range statements {
			packages[path.Dir(file)] = packages[path.Dir(file)].count(s.Covered)
		}
	}
	return packages
}

// Ratio is a count of statements.
type Ratio struct {
	Covered int `json:"covered"`
	Total   int `json:"total"`
}

// Sum adds up the packages.
func Sum(packages map[string]Ratio) (sum Ratio) {
	for _, ratio := range packages {
		sum = Ratio{sum.Covered + ratio.Covered, sum.Total + ratio.Total}
	}
	return sum
}

func (r Ratio) count(covered bool) Ratio {
	if r.Total++; covered {
		r.Covered++
	}
	return r
}

// below is false if either side has no statements.
func (r Ratio) below(other Ratio) bool { return r.Covered*other.Total < other.Covered*r.Total }

// Percent rounds down, so that a near miss never reads as the target.
func (r Ratio) Percent() string {
	return fmt.Sprintf("%g%%", float64(r.Covered*1000/max(r.Total, 1))/10)
}

func (r Ratio) String() string { return fmt.Sprintf("%s (%d of %d)", r.Percent(), r.Covered, r.Total) }
