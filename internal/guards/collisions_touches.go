package guards

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
)

// touch is a write or a deletion in a worktree.
type touch struct {
	repo    *gitrepo.Repo
	rel, by string
	tree    bool // some files below rel
	deletes bool
	swept   bool // found by a listing, not named
	derived bool // by a formatter or a package manager
}

func (in *Input) touches() []touch {
	var touches []touch
	add := func(abs string, t touch) {
		dir := abs
		if !t.tree {
			dir = filepath.Dir(abs)
		}
		if t.repo = in.repoAt(dir); t.repo == nil {
			return
		}
		if t.rel, _ = t.repo.Rel(abs); !strings.HasPrefix(t.rel+"/", ".git/") {
			touches = append(touches, t)
		}
	}
	for _, write := range in.Effects.Writes {
		add(write.Path, touch{by: write.By, tree: write.Tree, derived: write.Generated})
	}
	for _, del := range in.Effects.Deletes {
		add(del.Path, touch{by: del.By, tree: del.Tree, deletes: true, swept: del.Swept != ""})
	}
	return touches
}

// filesOf lists what a touch of a folder reaches. What an archive or a copy puts there is unknown, so that is the folder itself.
func (in *Input) filesOf(ctx context.Context, t touch) []string {
	var files []string
	switch {
	case !t.tree:
		return []string{t.rel}
	case t.by == "git checkout" || t.by == "git restore":
		for _, file := range in.worktree(ctx, t.repo).unsaved {
			if !file.Untracked && !file.Ignored {
				files = append(files, file.Path)
			}
		}
	case t.deletes || t.derived:
		files, _ = t.repo.Files(ctx) // if git cannot tell, the journal still sees what changes
	default:
		return []string{t.rel}
	}
	return slices.DeleteFunc(files, func(rel string) bool {
		if !layout.Below(rel, t.rel) || t.derived && !formats(t.by, rel) {
			return true
		}
		_, err := os.Lstat(t.repo.Abs(rel))
		return err != nil && t.deletes
	})
}

// formats reports whether a formatter that is run on a folder would rewrite a file in it.
func formats(program, rel string) bool {
	const scripts = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"
	for _, tool := range [][2]string{
		{"go gofmt gofumpt goimports", ".go"},
		{"ruff black isort autopep8 yapf autoflake", ".py .pyi .ipynb"},
		{"eslint", scripts},
		{"biome", scripts + " .json .jsonc .css"},
		{"prettier", scripts + " .json .jsonc .css .scss .less .html .md .mdx .yaml .yml .graphql"},
		{"stylelint", ".css .scss .less"},
		{"markdownlint", ".md"},
		{"shfmt", ".sh .bash"},
		{"rustfmt", ".rs"},
		{"yamlfmt", ".yaml .yml"},
		{"terraform tofu", ".tf .tfvars"},
	} {
		if argv.Listed(tool[0], program) {
			return argv.Listed(tool[1], path.Ext(rel))
		}
	}
	return true
}
