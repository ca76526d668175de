package instructions

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// Change is what Sync did to a file.
type Change struct {
	Path   string `json:"path"`
	Action string `json:"action"` // created, updated or removed
}

// Sync gives each file a block that points to the rules it does not reach by itself. It copies none of them.
// A file that it cannot serve is an error, and keeps it from no other.
func Sync(repo *gitrepo.Repo, folders []Folder) (changes []Change, err error) {
	changes = []Change{}
	for _, folder := range folders {
		for _, file := range folder.Files {
			action, failure := folder.sync(repo, file)
			if err = errors.Join(err, failure); action != "" && failure == nil {
				changes = append(changes, Change{file.Path, action})
			}
		}
	}
	return changes, err
}

func (f Folder) sync(repo *gitrepo.Repo, file *File) (action string, err error) {
	switch {
	case file.Problem != "":
		return "", errors.New(file.Problem)
	case f.owner(file.real) != file:
		return "", nil
	case path.Dir(file.real) != f.Path && len(file.Misses) > 0:
		return "", fmt.Errorf("%s: is a link to %s, where pointers would lead elsewhere\nhint: replace it with a file that imports that one", file.Path, file.real)
	case path.Dir(file.real) != f.Path:
		return "", nil
	}
	_, missing := f.divide(reach(repo, file.real, file.before+file.after))
	content := file.withPointers(missing)
	linked := slices.ContainsFunc(f.Files, func(other *File) bool { return other.LinkTo == file.real })
	switch {
	case content == file.content:
		return "", nil
	case len(missing) > 0 && !slices.Contains(imports(content), "./"+missing[0]):
		return "", fmt.Errorf("%s: has a code block that is never closed, in which pointers would be ignored\nhint: close it", file.Path)
	case content == "" && !linked:
		return "removed", os.Remove(repo.Abs(file.real))
	case !file.Exists:
		action = "created"
	default:
		action = "updated"
	}
	return action, safefile.WriteInTree(repo.Abs(file.real), []byte(content))
}

// withPointers is the file with a block for the names, or with none. Claude Code and Gemini load an @path
// by themselves, and the other tools' models are told to.
func (file *File) withPointers(names []string) string {
	if len(names) == 0 {
		return file.before + file.after
	}
	block := markers.Wrap("The rules in these files apply here too. Read them before you start.\n\n- @./" + strings.Join(names, "\n- @./") + "\n")
	if hadBlock := file.before+file.after != file.content; !hadBlock && file.before != "" {
		if !strings.HasSuffix(file.before, "\n") {
			block = "\n" + block
		}
		block = "\n" + block
	}
	if tree.UsesCRLF([]byte(file.content)) {
		block = string(tree.ToCRLF([]byte(block)))
	}
	return file.before + block + file.after
}
