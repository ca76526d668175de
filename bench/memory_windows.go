package main

import (
	"math"
	"os"
)

// peakMB is unknown, which meets no target.
func peakMB(*os.ProcessState) float64 { return math.NaN() }
