// Package goalposts judges whether a change to files loosens the checks in place of meeting them.
// It reads no file, so the guards can ask about a predicted change and the gate about a real one.
package goalposts

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
)

// MaxFileSize is the size above which a file is taken for data and not scanned.
const MaxFileSize = 4 << 20

// Change is one file before and after.
type Change struct {
	Path            string // slash-separated, from the root
	Before, After   []byte
	Existed, Exists bool
	// Direct is set when an edit tool made the change or a command named the file,
	// as opposed to the change appearing while a command ran.
	Direct bool
	// Command is the text of the command, and empty for an edit tool.
	Command string
	// Unknown is set for a prediction that cannot tell the result. After then holds Before and any text known to be added.
	Unknown bool
}

// Finding is one moved goalpost.
type Finding struct {
	Path string
	Line int
	// What stays the same while the violation does, wherever its line goes.
	What string
	Hint string
	// Debatable means that a person may well want the change.
	Debatable bool
	// HarmlessIf, when set, reports whether the project's other files explain the change, as they do half of a move.
	HarmlessIf func(others Others) bool
	// Provisional means that HarmlessIf excuses a step on the way, and not the end result.
	Provisional bool
}

// Others yields the path and content of the project's other files in the same language.
type Others func(yield func(path string, content []byte) bool)

// Reason is the finding with its location in front.
func (f Finding) Reason() string {
	return fmt.Sprintf("%s:%d: %s", f.Path, max(f.Line, 1), f.What)
}

// changed reports whether the content may differ by more than a BOM and line ends.
func (c Change) changed() bool {
	return c.Unknown || c.Existed != c.Exists || source.Clean(c.Before) != source.Clean(c.After)
}

// firstChangedLine returns the line at which the two versions part.
func (c Change) firstChangedLine() int {
	before, after := source.Clean(c.Before), source.Clean(c.After)
	i := 0
	for !c.Unknown && i < len(before) && i < len(after) && before[i] == after[i] {
		i++
	}
	return strings.Count(after[:i], "\n") + 1
}

// IsForeign reports whether a path holds other people's code or a test's sample data.
func IsForeign(file string) bool {
	return inFolder(file, "vendor", "node_modules", "third_party", "site-packages", ".venv", ".yarn",
		"testdata", "fixtures", "__fixtures__")
}

func inFolder(file string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(part string) bool {
		return slices.Contains(names, part)
	})
}

// scanned is a change to hand-written source.
type scanned struct {
	Change
	before, after *source.File
}

func scanHandWritten(changes []Change) []scanned {
	var files []scanned
	for _, c := range changes {
		if IsForeign(c.Path) || max(len(c.Before), len(c.After)) > MaxFileSize || bytes.IndexByte(c.After, 0) >= 0 ||
			c.isGeneratorOutput() {
			continue
		}
		if file := (scanned{c, source.Scan(c.Path, c.Before), source.Scan(c.Path, c.After)}); file.before.Language|file.after.Language != 0 {
			files = append(files, file)
		}
	}
	return files
}
