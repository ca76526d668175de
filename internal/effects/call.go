// Package effects turns a tool call into what it reads, writes, deletes and runs, without running any of it.
package effects

// Kind is the sort of tool that was called, whatever the client names it.
type Kind int

// The kinds of call. Other has no effects that we know of.
const (
	Other        Kind = iota
	Shell             // Text is a POSIX shell or bash command
	PowerShell        // Text is a PowerShell command
	WriteFile         // Text is the new content of Path
	EditFile          // Edits apply to Path, in order
	EditNotebook      // Text is the new source of one cell of Path
	Patch             // Text is a multi-file patch in the apply_patch format
	ReadFile          // Path is shown to the model
	SearchFiles       // Search runs below Path, or below Dir when Path is empty
	Foreign           // Text names another program's tool, which may write anything
)

// IsCommand reports whether the call can change more than the files that it names.
func (k Kind) IsCommand() bool { return k == Shell || k == PowerShell || k == Foreign }

// Call is a tool call in no client's format.
type Call struct {
	Kind   Kind
	Dir    string // absolute working directory
	Path   string // absolute, or relative to Dir
	Text   string
	Edits  []Edit
	Search Search
}

// Edit replaces Old with New, once or everywhere.
type Edit struct {
	Old, New string
	All      bool
}

// Search is a recursive search with ripgrep's syntax.
type Search struct {
	Pattern     string
	Glob        string
	Type        string
	IgnoreCase  bool
	Multiline   bool
	PrintsLines bool // as opposed to names or counts
}
