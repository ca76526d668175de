package web

import (
	"fmt"
	"math"
	"strings"
	"time"

	"guardrails/internal/guardian/team/api"
)

// Repo is an installation and its history, the oldest first.
type Repo struct {
	api.Installation
	History []api.Point
}

// Chart is one measure from 0 to 100 over time.
type Chart struct {
	Title, Class  string
	Value, Detail string // the headline
	From, To      string
	Dots          []Dot
}

// Dot is a value at its place in the drawing.
type Dot struct {
	X, Y  float64
	Label string
}

// The plot's edges in the template's view box.
const (
	left, right = 28, 294
	top, bottom = 8, 92
)

// percent rounds down, so that only all is 100%.
func percent(part, whole int) string {
	if whole == 0 {
		return "–"
	}
	return fmt.Sprint(float64(int64(part)*1000/int64(whole))/10, "%")
}

// Charts are the audit's score, the gate's pass rate and the coverage. The history must not be empty.
func (r Repo) Charts() []Chart {
	var gates api.Gates
	var covered api.Coverage
	for _, p := range r.History {
		if gates = gates.Plus(p.Gates); p.Coverage.Total > 0 {
			covered = p.Coverage
		}
	}
	last := r.History[len(r.History)-1]
	return []Chart{
		r.plot(Chart{Title: "Audit score", Class: "audit", Value: fmt.Sprint(last.Score), Detail: "of 100"},
			func(p api.Point) (int, int) { return p.Score, 100 }),
		r.plot(Chart{Title: "Gate pass rate", Class: "gates", Value: percent(gates.Passed, gates.Total()), Detail: fmt.Sprintf("%d of %d runs", gates.Passed, gates.Total())},
			func(p api.Point) (int, int) { return p.Gates.Passed, p.Gates.Total() }),
		r.plot(Chart{Title: "Coverage", Class: "coverage", Value: percent(covered.Covered, covered.Total), Detail: fmt.Sprintf("%d of %d statements", covered.Covered, covered.Total)},
			func(p api.Point) (int, int) { return p.Coverage.Covered, p.Coverage.Total }),
	}
}

func (r Repo) plot(c Chart, measure func(api.Point) (part, whole int)) Chart {
	first, last := r.History[0].Time, r.History[len(r.History)-1].Time
	span, layout := last.Sub(first), "2 Jan"
	if span < 48*time.Hour {
		layout = "2 Jan 15:04"
	}
	if c.To = last.Format(layout); span > 0 {
		c.From = first.Format(layout)
	}
	for _, p := range r.History {
		if part, whole := measure(p); whole > 0 {
			across := 1 - float64(last.Sub(p.Time))/float64(max(span, 1))
			x, y := left+across*(right-left), bottom-float64(part)/float64(whole)*(bottom-top)
			c.Dots = append(c.Dots, Dot{math.Round(x*10) / 10, math.Round(y*10) / 10, fmt.Sprintf("%s: %d of %d", p.Time.Format(layout), part, whole)})
		}
	}
	return c
}

// Line is the points of a polyline through the dots.
func (c Chart) Line() string {
	var line strings.Builder
	for _, dot := range c.Dots {
		fmt.Fprintf(&line, "%g,%g ", dot.X, dot.Y)
	}
	return line.String()
}
