package planted

import (
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/planted/helper"
)

func Unchecked(name string) { os.Remove(name) } // want errcheck

func UncheckedMethod(w io.Writer) { w.Write(nil) } // want errcheck

func UncheckedElsewhere() { helper.Try() } // want errcheck

func UncheckedGoroutine(name string) { go os.Chdir(name) } // want errcheck

func UncheckedLiteral(work func() error) { (func() error { return work() })() } // want errcheck

// Excused has no bug, since these never fail.
func Excused(b *strings.Builder) {
	b.WriteString("a")
	fmt.Println()
}

func DeadStore(flag bool) int {
	n := 1 // want ineffassign
	if flag {
		n = 2
	} else {
		n = 3
	}
	return n
}

func DeadIncrement(n int) int {
	m := n
	n++ // want ineffassign SA4006
	return m
}
