package manager

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"guardrails/internal/coverage"
	"guardrails/internal/state"
)

const maxPoints = 40

// chart is a worktree's coverage, gate run by gate run. Its places are percentages of the plot, from the top left.
type chart struct {
	Points      []point // the oldest first
	First, Last point
	Ticks       []tick
}

type point struct {
	state.Run
	X, Y float64
}

type tick struct{ Value, Y float64 }

func percent(r coverage.Ratio) float64 { return 100 * float64(r.Covered) / float64(max(r.Total, 1)) }

// chartOf takes runs with the latest first, and returns nil if none has measured anything.
func chartOf(runs iter.Seq[state.Run], root string) *chart {
	c, low, high := &chart{}, 100.0, 0.0
	for run := range runs {
		if len(c.Points) == maxPoints {
			break
		}
		if run.Root == root && run.Coverage.Total > 0 {
			c.Points = append(c.Points, point{Run: run})
			low, high = min(low, percent(run.Coverage)), max(high, percent(run.Coverage))
		}
	}
	if len(c.Points) == 0 {
		return nil
	}
	slices.Reverse(c.Points)

	// The axis spans a multiple of ten points, so that its middle is a round number and noise looks like noise.
	bottom := min(math.Floor(low/10)*10, 90)
	top := max(math.Ceil(high/10)*10, bottom+10)
	place := func(value float64) float64 { return round(100 * (top - value) / (top - bottom)) }
	for _, value := range []float64{top, (top + bottom) / 2, bottom} {
		c.Ticks = append(c.Ticks, tick{value, place(value)})
	}
	for i := range c.Points {
		c.Points[i].X, c.Points[i].Y = 50, place(percent(c.Points[i].Coverage))
		if len(c.Points) > 1 {
			c.Points[i].X = round(100 * float64(i) / float64(len(c.Points)-1))
		}
	}
	c.First, c.Last = c.Points[0], c.Points[len(c.Points)-1]
	return c
}

func round(place float64) float64 { return math.Round(place*100) / 100 }

// Line is the points of a polyline.
func (c *chart) Line() string {
	var line strings.Builder
	for _, p := range c.Points {
		fmt.Fprintf(&line, "%g,%g ", p.X, p.Y)
	}
	return line.String()
}
