// Package index finds passages in a repository's knowledge, by their words and by their meaning.
// The database is derived from the pages, and every job first brings it up to date.
package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/encoder"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/safefile"
)

// File is where a worktree keeps its index.
const File = ".guardian/index.db"

// Mode says whether the embedding model takes part.
type Mode int

const (
	// Auto uses the model if it is at hand, and never the network.
	Auto Mode = iota
	// Lexical does without the model.
	Lexical
	// Semantic needs the model, and downloads it if it is absent.
	Semantic
)

// Reporter hears what happens on the way. Either field may be nil.
type Reporter struct {
	Note     func(text string)
	Progress func(job Job, done, total int64)
}

// Job is something that takes long.
type Job string

// Downloading counts bytes, and Embedding passages.
const (
	Downloading Job = "Downloading the model"
	Embedding   Job = "Embedding"
)

func (r Reporter) note(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

func (r Reporter) progress(job Job) encoder.Progress {
	return func(done, total int64) {
		if r.Progress != nil {
			r.Progress(job, done, total)
		}
	}
}

// Index is one worktree's index. It keeps the model once it has loaded it, so a server should keep one Index.
// Its methods may be called at the same time, from any number of processes.
type Index struct {
	repo     *gitrepo.Repo
	folder   string
	readOnly bool

	loading sync.Mutex
	model   *encoder.Model
}

// New touches nothing yet. modelFolder may be empty, and repo may be nil if only Model is used.
func New(repo *gitrepo.Repo, modelFolder string) *Index {
	return &Index{repo: repo, folder: modelFolder}
}

// Close releases the model.
func (x *Index) Close() error { return x.model.Close() }

// Model returns the embedding model, or nil where the mode allows doing without.
func (x *Index) Model(ctx context.Context, mode Mode, report Reporter) (*encoder.Model, error) {
	if mode == Lexical || x.readOnly {
		return nil, nil
	}
	x.loading.Lock()
	defer x.loading.Unlock()
	if x.model != nil {
		return x.model, nil
	}
	source := encoder.NewSource(cmp.Or(x.folder, os.Getenv("GUARDIAN_MODEL")))
	remembered := false
	if source.Folder == "" && x.repo != nil {
		settings, err := Local(x.repo).Read()
		if err != nil {
			return nil, err
		}
		source.Folder, remembered = settings.Model, settings.Model != ""
	}
	var err error
	if mode == Semantic {
		err = source.Download(ctx, report.progress(Downloading))
	}
	if err == nil {
		x.model, err = source.Load()
	}
	if err != nil && remembered {
		err = fmt.Errorf("%w\nhint: run guardian index rebuild with another --model, or with --default-model", err)
	}
	if err != nil && mode == Auto && x.folder == "" {
		if !errors.Is(err, encoder.ErrAbsent) {
			report.note("going by words alone: %v", err)
		}
		return nil, nil
	}
	return x.model, err
}

// Settings is what the user chose on this machine. It lies in the git folder, where a clone cannot bring it along.
type Settings struct {
	safefile.Versioned
	Vault string `json:"vault,omitempty"`
	Model string `json:"model,omitempty"`
}

// VaultIn is the vault's folder. One that is part of another worktree stands for its copy in this one.
func (s Settings) VaultIn(repo *gitrepo.Repo) string {
	if s.Vault == "" {
		return ""
	}
	if home := gitrepo.Find(s.Vault); home != nil && home.CommonDir == repo.CommonDir {
		rel, _ := home.Rel(s.Vault)
		own, outside := layout.Confine(repo.Root, rel)
		if info, err := os.Stat(own); outside == nil && err == nil && info.IsDir() {
			return own
		}
	}
	return s.Vault
}

// Local is the settings that a repository's worktrees share.
func Local(repo *gitrepo.Repo) safefile.Document[Settings, *Settings] {
	return safefile.Document[Settings, *Settings]{Path: filepath.Join(repo.CommonDir, "guardrails", "search.json"), Version: 1}
}

// Summary is what a rebuild found and did.
type Summary struct {
	Pages    int       `json:"pages"`
	Passages int       `json:"passages"`
	Added    int       `json:"added"`
	Changed  int       `json:"changed"`
	Removed  int       `json:"removed"`
	Skipped  []Skipped `json:"skipped"`
	// Model is the model's folder, and empty for a lexical rebuild.
	Model    string `json:"model"`
	Embedded int    `json:"embedded"`
}

func (s Summary) String() string {
	embedded := ""
	if s.Model != "" {
		embedded = fmt.Sprintf(", %d embedded", s.Embedded)
	}
	return fmt.Sprintf("%s (%d new, %d changed, %d removed), %s%s",
		feedback.Count(s.Pages, "page"), s.Added, s.Changed, s.Removed, feedback.Count(s.Passages, "passage"), embedded)
}

// Skipped is a file that is left out.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Rebuild brings the words up to date, which searches see at once, and then the vectors.
func (x *Index) Rebuild(ctx context.Context, mode Mode, report Reporter) (summary Summary, err error) {
	err = x.with(ctx, report, func(s *store) error {
		if s.readOnly {
			return fmt.Errorf("%s: cannot be written", File)
		}
		if summary, err = s.refresh(ctx, true); err != nil {
			return err
		}
		if err := s.db.QueryRow("SELECT count(*) FROM passages").Scan(&summary.Passages); err != nil {
			return err
		}
		model, err := s.Model(ctx, mode, report)
		if model == nil {
			return err
		}
		summary.Model = model.Dir
		summary.Embedded, err = s.embedPending(ctx, model, allInTurn)
		return err
	})
	return summary, err
}
