// Package coverage judges how well tests cover a change, in any language.
package coverage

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
