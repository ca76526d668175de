// Package instructions lets each family of coding tools see the rules that were written for the others.
package instructions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
)

// Family is the tools that read one kind of file.
type Family struct{ Tool, File string }

// Families lists them all.
func Families() []Family {
	return []Family{{"claude", "CLAUDE.md"}, {"agents", "AGENTS.md"}, {"gemini", "GEMINI.md"}, {"cursor", ".cursorrules"}}
}

var markers = page.Markers{Begin: "<!-- guardian:pointers -->", End: "<!-- /guardian:pointers -->"}

// File is one family's file in one folder.
type File struct {
	Tool   string `json:"tool"`
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
	// Lines counts the lines of its own rules, without pointers, imports and blanks.
	Lines  int    `json:"lines"`
	LinkTo string `json:"link_to,omitempty"`
	// Sees and Misses divide the folder's files that have rules, by whether this family gets to read them.
	Sees   []string `json:"sees"`
	Misses []string `json:"misses"`
	// Problem says why the file cannot be read or given pointers.
	Problem string `json:"problem,omitempty"`

	real          string // from the root, with symlinks followed
	before, after string // around the block
	content       string
}

// Folder is a folder that has instructions.
type Folder struct {
	Path  string  `json:"path"`
	Files []*File `json:"files"`
}

// Survey reads every folder that has an instruction file, for the given tools or else for all.
func Survey(ctx context.Context, repo *gitrepo.Repo, tools []string) ([]Folder, error) {
	files, err := Paths(ctx, repo)
	if err != nil {
		return nil, err
	}
	return SurveyOf(repo, files, tools), nil
}

// SurveyOf is Survey for one who has the result of Paths already.
func SurveyOf(repo *gitrepo.Repo, files, tools []string) []Folder {
	dirs := map[string]bool{}
	for _, rel := range files {
		dirs[path.Dir(rel)] = true
	}
	folders := []Folder{}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		folders = append(folders, readFolder(repo, dir, tools))
	}
	return folders
}

// Paths lists the instruction files, without reading them.
func Paths(ctx context.Context, repo *gitrepo.Repo) ([]string, error) {
	files, err := repo.Files(ctx)
	return Among(repo, files), err
}

// Among is Paths for one who has git's list of files already.
func Among(repo *gitrepo.Repo, files []string) []string {
	files = slices.DeleteFunc(slices.Clone(files), func(rel string) bool {
		return ToolOf(rel) == "" || slices.ContainsFunc(strings.Split(rel, "/")[:strings.Count(rel, "/")], IsForeign)
	})
	for _, family := range Families() {
		if _, err := os.Lstat(repo.Abs(family.File)); err == nil && !slices.Contains(files, family.File) { // which git may ignore
			files = append(files, family.File)
		}
	}
	return files
}

// ClaudeFolderFile is a second place for the root's CLAUDE.md. It gets no pointers, so Paths leaves it out.
const ClaudeFolderFile = ".claude/CLAUDE.md"

// ToolOf names the family that reads a file, and is empty for any other file.
func ToolOf(rel string) string {
	for _, family := range Families() {
		if family.File == path.Base(rel) {
			return family.Tool
		}
	}
	return ""
}

// WithoutPointers leaves blank lines where Sync wrote its block.
func WithoutPointers(text string) string {
	before, after, _, _ := markers.Cut(text) // a block that is not whole stays
	return before + strings.Repeat("\n", strings.Count(text[len(before):len(text)-len(after)], "\n")) + after
}

// IsForeign is true of the folders that belong to one tool, or to another project.
func IsForeign(name string) bool {
	return argv.Listed(".claude .codex .cursor .gemini vendor node_modules testdata", name)
}

func readFolder(repo *gitrepo.Repo, dir string, tools []string) Folder {
	folder := Folder{Path: dir}
	for _, family := range Families() {
		file := readFile(repo, family.Tool, path.Join(dir, family.File))
		// Cursor reads its file at the root only.
		if file.Exists || (len(tools) == 0 || slices.Contains(tools, family.Tool)) && (family.Tool != "cursor" || dir == ".") {
			folder.Files = append(folder.Files, file)
		}
	}
	for _, file := range folder.Files {
		file.Sees, file.Misses = folder.divide(reach(repo, file.real, file.content))
	}
	return folder
}

func readFile(repo *gitrepo.Repo, tool, rel string) *File {
	file := &File{Tool: tool, Path: rel, real: rel}
	if _, err := os.Lstat(repo.Abs(rel)); errors.Is(err, fs.ErrNotExist) {
		return file
	}
	file.Exists = true
	abs, err := layout.Confine(repo.Root, rel)
	var data []byte
	if err == nil {
		if file.real, _ = repo.Rel(abs); file.real != rel {
			file.LinkTo = file.real
		}
		data, err = os.ReadFile(abs)
	}
	if file.content = string(data); err == nil && slices.Contains(data, 0) {
		err = errors.New("it is not UTF-8 text")
	}
	if err == nil {
		file.before, file.after, _, err = markers.Cut(file.content)
	}
	if err != nil {
		file.Problem = fmt.Sprintf("%s: %s", rel, strings.TrimPrefix(err.Error(), rel+": "))
		file.before = file.content
	}
	for line := range strings.Lines(page.Text([]byte(file.before + file.after))) {
		words := strings.Fields(strings.TrimPrefix(line, "- "))
		if len(words) > 1 || len(words) == 1 && !slices.ContainsFunc(Families(), func(f Family) bool { return strings.Replace(words[0], "@./", "@", 1) == "@"+f.File }) {
			file.Lines++
		}
	}
	return file
}

// divide sorts the names of the files that have rules by whether they are reached. A symlink stands for its target.
func (f Folder) divide(reached map[string]bool) (sees, misses []string) {
	sees, misses = []string{}, []string{}
	for _, file := range f.Files {
		switch {
		case file.Lines == 0 || f.owner(file.real) != file:
		case reached[file.real]:
			sees = append(sees, path.Base(file.Path))
		default:
			misses = append(misses, path.Base(file.Path))
		}
	}
	return sees, misses
}

// owner is the file that lies at a real path, or else the first link to it.
func (f Folder) owner(realPath string) *File {
	at := slices.IndexFunc(f.Files, func(file *File) bool { return file.Path == realPath })
	if at < 0 {
		at = slices.IndexFunc(f.Files, func(file *File) bool { return file.real == realPath })
	}
	return f.Files[at]
}

// reach returns the real paths of a file and of all that it imports. It does not follow other files' pointers,
// so that each block stands by itself and a second sync finds what the first did.
func reach(repo *gitrepo.Repo, rel, content string) map[string]bool {
	reached := map[string]bool{rel: true}
	var follow func(from, content string)
	follow = func(from, content string) {
		for _, name := range imports(content) {
			abs, err := layout.Confine(repo.Root, path.Join(path.Dir(from), name))
			if target, _ := repo.Rel(abs); err == nil && !reached[target] {
				reached[target] = true
				data, _ := os.ReadFile(abs) // not every @word is a file
				before, after, _, _ := markers.Cut(string(data))
				follow(target, before+after)
			}
		}
	}
	follow(rel, content)
	return reached
}

// imports lists the paths written as @path, outside code.
func imports(content string) (names []string) {
	for _, line := range page.Prose(page.Text([]byte(content))) {
		for i, part := range strings.Split(line, "`") {
			for word := range strings.FieldsSeq(part) {
				if name, isImport := strings.CutPrefix(word, "@"); isImport && i%2 == 0 {
					names = append(names, strings.TrimRight(name, ".,;:)"))
				}
			}
		}
	}
	return names
}
