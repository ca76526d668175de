package manager

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
)

var repositoriesPage = page{Name: "repositories", Title: "Repositories", Lead: "Choose the repository to look at.", load: loadRepositories}

const (
	maxRecent  = 8
	maxFolders = 300
)

type folder struct {
	Path         string
	IsRepository bool
}

type repositoriesView struct {
	Recent  []string // where agents have worked, the latest first
	In      folder
	Parent  string
	Folders []folder
	Cut     int
}

func loadRepositories(v *visit) (any, error) {
	in := v.m.expand(v.Field("in"))
	if v.Field("in") == "" && v.Repo != nil {
		in = filepath.Dir(v.Repo.Root)
	}
	view, seen := repositoriesView{In: folderAt(in)}, map[string]bool{"": true}
	for _, run := range slices.Backward(v.m.runs()) {
		if !seen[run.Root] && len(view.Recent) < maxRecent && folderAt(run.Root).IsRepository {
			view.Recent = append(view.Recent, run.Root)
		}
		seen[run.Root] = true
	}
	if parent := filepath.Dir(in); parent != in {
		view.Parent = parent
	}
	entries, err := os.ReadDir(in)
	for _, entry := range entries {
		switch path := filepath.Join(in, entry.Name()); {
		case strings.HasPrefix(entry.Name(), ".") || !isFolder(path):
		case len(view.Folders) == maxFolders:
			view.Cut++
		default:
			view.Folders = append(view.Folders, folderAt(path))
		}
	}
	return view, err
}

func folderAt(path string) folder {
	repo := gitrepo.Find(path)
	return folder{path, repo != nil && repo.Root == safefile.Resolve(path)}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
