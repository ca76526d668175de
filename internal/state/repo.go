package state

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/safefile"
)

// Verdict is how a turn or a gate run ended.
type Verdict string

// The verdicts. Only Passed is a pass.
const (
	Passed      Verdict = "passed"
	Failed      Verdict = "failed"
	NotVerified Verdict = "not verified"
)

// Repo is the record of one worktree.
type Repo struct {
	safefile.Versioned
	Root        string `json:"root"`
	LastSession string `json:"last_session,omitempty"`
	LastGate    *Gate  `json:"last_gate,omitempty"`
	// Coverage has each package as it was last measured.
	Coverage map[string]coverage.Ratio `json:"coverage,omitempty"`
	Flaky    []FlakyTest               `json:"flaky,omitempty"`
}

// FlakyTest has failed and then passed with nothing changed.
type FlakyTest struct {
	Dir   string    `json:"dir"`
	Name  string    `json:"name"`
	Times int       `json:"times"`
	Last  time.Time `json:"last"`
}

// FlakyIndex finds a test in Flaky, or returns -1.
func (r *Repo) FlakyIndex(dir, name string) int {
	return slices.IndexFunc(r.Flaky, func(test FlakyTest) bool { return test.Dir == dir && test.Name == name })
}

// AddFlaky counts a test's failure by chance, and forgets the tests that have long had none.
func (r *Repo) AddFlaky(dir, name string, now time.Time) {
	r.Flaky = slices.DeleteFunc(r.Flaky, func(test FlakyTest) bool { return now.Sub(test.Last) > KeepSessions })
	at := r.FlakyIndex(dir, name)
	if at < 0 {
		at, r.Flaky = len(r.Flaky), append(r.Flaky, FlakyTest{Dir: dir, Name: name})
	}
	r.Flaky[at].Times, r.Flaky[at].Last = r.Flaky[at].Times+1, now
}

// Gate sums up a verdict.
type Gate struct {
	Time    time.Time `json:"time,omitzero"`
	Verdict Verdict   `json:"verdict"`
	Summary string    `json:"summary,omitempty"`
	Report  string    `json:"report,omitempty"` // a path
}

func (s Store) repo(root string) safefile.Document[Repo, *Repo] {
	return safefile.Document[Repo, *Repo]{Path: filepath.Join(s.Dir, "repos", digest(root)+".json"), Version: 1}
}

// Repo reads a worktree's record, which is empty if there is none.
func (s Store) Repo(root string) (*Repo, error) {
	return s.repo(root).Read()
}

// UpdateRepo changes a worktree's record under its lock.
func (s Store) UpdateRepo(ctx context.Context, root string, change func(*Repo)) error {
	return s.repo(root).Update(ctx, func(repo *Repo, rebuilt bool) error {
		if repo.Root = root; rebuilt {
			repo.LastGate = &Gate{Time: time.Now(), Verdict: NotVerified, Summary: "the record of the last verdict was corrupt"}
		}
		change(repo)
		return nil
	})
}

// Trust records that the user trusts some settings in a repository, named by its git common dir.
func (s Store) Trust(commonDir, settingsDigest string) error {
	return safefile.Write(s.trustPath(commonDir, settingsDigest), []byte(commonDir+"\n"), safefile.PrivateFile)
}

// Trusts reports whether Trust was called.
func (s Store) Trusts(commonDir, settingsDigest string) bool {
	_, err := os.Stat(s.trustPath(commonDir, settingsDigest))
	return err == nil
}

// Distrust withdraws all trust in a repository.
func (s Store) Distrust(commonDir string) error {
	return os.RemoveAll(filepath.Dir(s.trustPath(commonDir, "any")))
}

func (s Store) trustPath(commonDir, settingsDigest string) string {
	return filepath.Join(s.Shared, "trust", "v1", digest(commonDir), settingsDigest)
}

// LastGoodConfig returns the text that a config file had when it last loaded.
func (s Store) LastGoodConfig(path string) []byte {
	text, _ := os.ReadFile(s.lastGoodPath(path))
	return text
}

// KeepGoodConfig saves a text for LastGoodConfig.
func (s Store) KeepGoodConfig(path string, text []byte) error {
	if string(s.LastGoodConfig(path)) == string(text) {
		return nil
	}
	return safefile.Write(s.lastGoodPath(path), text, safefile.PrivateFile)
}

func (s Store) lastGoodPath(path string) string {
	return filepath.Join(s.Dir, "configs", digest(path)+".yaml")
}
