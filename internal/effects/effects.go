package effects

// Env is what a call's meaning depends on, besides the file system.
type Env struct {
	Home   string
	Getenv func(name string) string
}

// Effects is the prediction for one call. Every path is absolute and clean, with symlinks resolved
// as far as the operation itself follows them.
type Effects struct {
	Writes  []Write
	Deletes []Delete
	Runs    []Run
	// ReadOnly is set when the call is known to change no file in any worktree.
	ReadOnly bool
}

// Write creates or changes a file.
type Write struct {
	Path string
	// Tree means some files below Path, as with a formatter run on a folder.
	Tree bool
	// Content predicts the whole file after the call, and is nil when that is unknown. It may read the file.
	Content func() (after []byte, known bool)
	// Added is text known to go into the file when Content cannot tell where.
	Added string
	// Generated means that a tool derives the content itself, as a package manager does its lockfile.
	Generated bool
}

// Delete removes a file or, with Tree, a folder and all below it.
type Delete struct {
	Path string
	Tree bool
	// MovedTo is the new path when the deletion is one half of a move.
	MovedTo string
}

// Run starts a program, with wrappers such as sudo, env and bash -c seen through.
type Run struct {
	Program string   // base name
	Args    []string // expanded; a part that cannot be resolved keeps its source text
	Dir     string
	Env     map[string]string // variables that the command sets for it
}

// Of predicts the effects of a call.
func Of(call Call, env Env) Effects {
	return Effects{}
}
