// Package precommit is guardian's git hook: putting it in place, and what it checks.
package precommit

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/safefile"
	"guardrails/internal/state"
)

// script holds no path of this machine, since a hook may be a tracked file.
//
//go:embed hook.sh
var script string

const (
	shebang = "#!/bin/sh\n"
	// displaced ends the name of a hook in another language, which ours then runs.
	displaced = ".before-guardian"
)

var markers = page.Markers{Begin: "# >>> guardian >>>", End: "# <<< guardian <<<"}

// Path is the file that git runs before a commit.
func Path(ctx context.Context, repo *gitrepo.Repo) (string, error) {
	dir, err := repo.HooksDir(ctx)
	// Husky writes that folder anew at each install, and keeps the user's hooks above it.
	if strings.HasSuffix(filepath.ToSlash(dir), "/.husky/_") {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, "pre-commit"), err
}

// hook is the file, taken apart around our block.
type hook struct {
	path, before, after string
	exists, ours        bool
}

func readHook(ctx context.Context, repo *gitrepo.Repo) (h hook, err error) {
	if h.path, err = Path(ctx, repo); err != nil {
		return h, err
	}
	data, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	if h.exists = true; err == nil {
		h.before, h.after, h.ours, err = markers.Cut(string(data))
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", h.path, err)
	}
	return h, err
}

// runs reports whether git runs the file. Husky gives its hooks to a shell, whatever their mode.
func (h hook) runs() bool {
	info, err := os.Stat(h.path)
	return err == nil && (info.Mode()&0o100 != 0 || filepath.Base(filepath.Dir(h.path)) == ".husky" || filepath.Separator != '/')
}

// Installed reports whether commits in a repository are checked.
func Installed(ctx context.Context, repo *gitrepo.Repo) (bool, error) {
	h, err := readHook(ctx, repo)
	return h.ours && h.runs(), err
}

// Install puts our block first in the hook, where no exit or exec can come before it. It returns the hook's path.
func Install(ctx context.Context, repo *gitrepo.Repo, maxFiles int) (string, error) {
	h, err := readHook(ctx, repo)
	if err != nil {
		return "", err
	}
	if h.exists && !h.runs() && !h.ours {
		return "", fmt.Errorf("%s: is not executable, and to install into it would turn it on\nhint: make it executable, or remove it", h.path)
	}
	if h.exists && !h.ours && !isShell(h.before) {
		if _, err := os.Lstat(h.path + displaced); err == nil {
			return "", fmt.Errorf("%s: is in the way\nhint: remove it if the hook beside it has replaced it", h.path+displaced)
		}
		if err := os.Rename(h.path, h.path+displaced); err != nil {
			return "", err
		}
		h = hook{path: h.path}
	}
	switch first, rest, _ := strings.Cut(h.before, "\n"); {
	case !h.exists:
		h.before = shebang
	case h.ours:
	case strings.HasPrefix(first, "#!"):
		h.before, h.after = first+"\n", rest
	default:
		h.before, h.after = "", h.before
	}
	block := script
	if maxFiles != DefaultMaxFiles {
		block = strings.Replace(block, "run pre-commit", fmt.Sprint("run pre-commit --max-files ", maxFiles), 1)
	}
	if _, err := os.Lstat(h.path + displaced); err == nil {
		block += `"$0` + displaced + `" "$@" || exit` + "\n"
	}
	file := safefile.Resolve(h.path)
	if err := safefile.WriteInTree(file, []byte(h.before+markers.Wrap(block)+h.after)); err != nil || h.runs() {
		return h.path, err
	}
	return h.path, os.Chmod(file, 0o755)
}

func isShell(content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	interpreter, named := strings.CutPrefix(first, "#!")
	if !named {
		return !strings.Contains(content, "\x00")
	}
	return slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool { return argv.Listed("sh bash dash ash ksh", path.Base(word)) })
}

// Uninstall leaves the hook as it was before Install. It returns its path, and whether there was anything to remove.
func Uninstall(ctx context.Context, repo *gitrepo.Repo) (path string, removed bool, err error) {
	h, err := readHook(ctx, repo)
	if err != nil || !h.ours {
		return h.path, false, err
	}
	if file := safefile.Resolve(h.path); h.before+h.after != shebang || file != filepath.Join(safefile.Resolve(filepath.Dir(h.path)), "pre-commit") {
		return h.path, true, safefile.WriteInTree(file, []byte(h.before+h.after))
	}
	if _, err := os.Lstat(h.path + displaced); err == nil {
		return h.path, true, os.Rename(h.path+displaced, h.path)
	}
	return h.path, true, os.Remove(h.path)
}

// Track notes where the hook is installed, for guardrails uninstall. A linked worktree may be gone by then, and the main one not.
func Track(ctx context.Context, repo *gitrepo.Repo, store state.Store) error {
	err := store.AddFootprint(ctx, repo.Root)
	if filepath.Base(repo.CommonDir) == ".git" {
		err = errors.Join(err, store.AddFootprint(ctx, filepath.Dir(repo.CommonDir)))
	}
	return err
}

func pathRecord(repo *gitrepo.Repo) string { return filepath.Join(ledger.Dir(repo), "guardian-path") }

// Remembered is the guardian that the hook runs, or "" for the one on PATH.
func Remembered(repo *gitrepo.Repo) string {
	known, _ := os.ReadFile(pathRecord(repo))
	return string(known)
}

// Remember records for the hook where guardian is: beside the launcher that started this program, or beside the program.
func Remember(repo *gitrepo.Repo) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, beside := range []string{os.Getenv("GUARDRAILS_LAUNCHER"), self} {
		program := filepath.Join(filepath.Dir(beside), "guardian")
		if _, err := os.Stat(program); err != nil || !filepath.IsAbs(program) {
			continue
		}
		if Remembered(repo) == program {
			return nil
		}
		return safefile.Write(pathRecord(repo), []byte(program), safefile.PrivateFile)
	}
	return nil
}
