// Package plan is what guardrails and "guardrails-go mutate" say to each other, as JSON on stdin and stdout.
package plan

// Request asks for the mutants of one package that is known to compile.
type Request struct {
	ImportPath string `json:"import_path"`
	GoVersion  string `json:"go_version"`
	Files      []File `json:"files"`
	// Exports maps the import path of each dependency to its export data.
	Exports map[string]string `json:"exports"`
	// Probe is the import path of the package that tells the code which mutant is active.
	Probe string `json:"probe"`
}

// File is a source file of the package.
type File struct {
	Path    string `json:"path"`
	Content []byte `json:"content"`
	// Functions names the declarations to mutate, by the offset at which each starts.
	Functions map[int]string `json:"functions"`
}

// Plan is the answer.
type Plan struct {
	Mutants []Planned `json:"mutants"`
	// Files has the source with all its mutants built in, by path. Lines keep their numbers.
	Files map[string][]byte `json:"files"`
}

// Planned is a mutant and how to switch it on. Its number is its place in the plan, from 1.
type Planned struct {
	Mutant
	// Site numbers the statement or expression that the mutant stands in for, from 1.
	Site int `json:"site"`
	// Declaration is its key in File.Functions.
	Declaration int `json:"declaration"`
}

// Mutant is one small fault.
type Mutant struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Function string `json:"function"`
	Operator string `json:"operator"`
	// Original and Mutated show the change on one line. Mutated is empty for a removal.
	Original string `json:"original"`
	Mutated  string `json:"mutated"`
	// Missing is what the tests lack if the mutant survives.
	Missing string `json:"missing"`
	Edit    Edit   `json:"edit"`
}

// Edit replaces a range of bytes, and gives a file that compiles with this mutant alone.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// Apply returns source, which starts at offset base of its file, with the edit made.
func (e Edit) Apply(source string, base int) string {
	return source[:e.Start-base] + e.Text + source[e.End-base:]
}
