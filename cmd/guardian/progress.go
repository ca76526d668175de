package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/guardian/index"
)

func (a *app) reporter() index.Reporter {
	bar := &progressBar{to: a.stderr, redraw: console.IsTerminal(a.stderr)}
	return index.Reporter{Note: func(text string) { fmt.Fprintln(a.stderr, text) }, Progress: bar.show}
}

// progressBar redraws one line on a terminal. Elsewhere, where a model may be reading, it writes a line for each tenth.
type progressBar struct {
	to      io.Writer
	redraw  bool
	job     index.Job
	started time.Time
	first   int64 // what was done at the start
	step    int64
}

func (b *progressBar) show(job index.Job, done, total int64) {
	const width = 20
	step := done * 10 / total
	if b.redraw {
		step = done * 500 / total
	}
	if job != b.job {
		b.job, b.started, b.first = job, time.Now(), done
	} else if step == b.step {
		return
	}
	b.step = step
	count := fmt.Sprintf("%d/%d", done, total)
	if job == index.Downloading {
		count = fmt.Sprintf("%d/%d MiB", done>>20, total>>20)
	}
	line := fmt.Sprintf("%s [%-*s] %s", job, width, strings.Repeat("#", int(done*width/total)), count)
	if done > b.first && done < total {
		left := time.Duration(float64(time.Since(b.started)) * float64(total-done) / float64(done-b.first))
		line += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	if b.redraw {
		line = "\r" + line + "\x1b[K"
	}
	if done == total {
		b.job = ""
	}
	if fmt.Fprint(b.to, line); !b.redraw || done == total {
		fmt.Fprintln(b.to)
	}
}
