package coverage

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/feedback"
	"guardrails/internal/provenance"
)

// Change is what the rules are applied to.
type Change struct {
	Now Profile
	// Origins has a map for each baseline. With none, the whole tree is judged.
	Origins []provenance.Map
	// New lists the packages that the baseline lacks, and Untested those with no tests of their own.
	New, Untested []string
	// LossApproved is set if the user let tests be removed, so that what they covered may go uncovered.
	LossApproved bool
}

// judged is a statement and its part in the change.
type judged struct {
	Statement
	path, dir string
	nth       int // among those that start on its line
	changed   bool
	// excused marks an uncovered statement that the rules let go, and named one that is reported.
	excused, named bool
}

// Judgement collects the rules that a change breaks.
type Judgement struct {
	rules      config.Coverage
	change     Change
	statements []*judged
	byPackage  map[string][]*judged
	broken     []feedback.Finding
}

// Judge applies every rule but the ratchet, which needs the baseline measured.
func Judge(rules config.Coverage, change Change) *Judgement {
	j := &Judgement{rules: rules, change: change, byPackage: map[string][]*judged{}}
	for _, file := range slices.Sorted(maps.Keys(change.Now)) {
		onLine := map[int]int{}
		for _, s := range change.Now[file] {
			old := slices.ContainsFunc(change.Origins, func(m provenance.Map) bool { return !m.Wrote(file, s.Line, max(s.End, s.Line)) })
			statement := &judged{Statement: s, path: file, dir: path.Dir(file), nth: onLine[s.Line], changed: !old}
			j.statements, j.byPackage[statement.dir] = append(j.statements, statement), append(j.byPackage[statement.dir], statement)
			onLine[s.Line]++
		}
	}
	if len(change.Origins) == 0 {
		j.judgeWhole("all statements", slices.Sorted(maps.Keys(j.byPackage)))
		return j
	}
	j.excuse()
	j.require(rules.Changed, "the changed statements", j.statements)
	j.judgeWhole("the new packages", change.New)
	return j
}

func (j *Judgement) excuse() {
	var uncovered []*judged
	for dir, statements := range j.byPackage {
		exempt := !j.rules.Untested && slices.Contains(j.change.Untested, dir) && !slices.Contains(j.change.New, dir)
		for _, s := range statements {
			if s.excused = exempt && s.changed && !s.Covered; s.changed && !s.Covered && !exempt {
				uncovered = append(uncovered, s)
			}
		}
	}
	for _, s := range uncovered {
		s.excused = len(uncovered) <= j.rules.Allowance
	}
}

func (j *Judgement) judgeWhole(what string, dirs []string) {
	var all []*judged
	for _, dir := range dirs {
		j.require(j.rules.Floor, "package "+dir, j.byPackage[dir])
		all = append(all, j.byPackage[dir]...)
	}
	j.require(j.rules.Total, what, all)
}

// require holds the changed ones among some statements to a percentage.
func (j *Judgement) require(percent int, what string, statements []*judged) {
	var ratio Ratio
	for _, s := range statements {
		if s.changed && !s.excused {
			ratio = ratio.count(s.Covered)
		}
	}
	if !ratio.below(Ratio{percent, 100}) {
		return
	}
	j.breaks(what, fmt.Sprintf("tests cover %s of %s, and %d%% is required", ratio, what, percent))
	for _, s := range statements {
		s.named = s.named || s.changed && !s.excused && !s.Covered
	}
}

func (j *Judgement) breaks(subject, message string) {
	j.broken = append(j.broken, finding(subject, message))
}

// MayFall reports whether the ratchet has anything to decide. The sides of a merge give it no one baseline.
func (j *Judgement) MayFall() bool {
	return j.rules.Ratchet && len(j.change.Origins) == 1 && slices.ContainsFunc(j.statements, func(s *judged) bool {
		return !s.Covered && !s.excused && !slices.Contains(j.change.New, s.dir)
	})
}

// Ratchet holds each package to its coverage in the baseline. It reports whether one fell because
// code that has not changed is no longer reached, which chance in a test can cause too.
func (j *Judgement) Ratchet(before Profile) (lost bool) {
	wasCovered := map[provenance.Place][]bool{}
	for file, statements := range before {
		for _, s := range statements {
			at := provenance.Place{Path: file, Line: s.Line}
			wasCovered[at] = append(wasCovered[at], s.Covered)
		}
	}
	packagesBefore := before.Packages()
	for _, dir := range slices.Sorted(maps.Keys(j.byPackage)) {
		// kept is the baseline without what was deleted, and with what was moved in as it was covered there.
		var now, kept Ratio
		var culprits []*judged
		for _, s := range j.byPackage[dir] {
			if s.excused {
				continue
			}
			origin, _ := j.change.Origins[0].Origin(provenance.Place{Path: s.path, Line: s.Line})
			covered, blamed := s.Covered, s.changed
			if was := wasCovered[origin]; !s.changed && s.nth < len(was) {
				kept, blamed, covered = kept.count(was[s.nth]), was[s.nth], covered || was[s.nth] && j.change.LossApproved
			}
			if now = now.count(covered); blamed && !covered {
				culprits = append(culprits, s)
			}
		}
		if len(culprits) == 0 || !now.below(packagesBefore[dir]) || kept.Total > 0 && !now.below(kept) {
			continue
		}
		fell := "fell"
		if packagesBefore[dir].Percent() == now.Percent() {
			fell = "fell a little,"
		}
		j.breaks("ratchet "+dir, fmt.Sprintf("coverage of package %s %s from %s to %s", dir, fell, packagesBefore[dir], now))
		for _, s := range culprits {
			s.named, lost = true, lost || !s.changed
		}
	}
	return lost
}
