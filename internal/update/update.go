// Package update replaces a plugin that came as a release archive, with all its programs, by a newer one.
package update

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aead.dev/minisign"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/safefile"
	"guardrails/internal/state"
	"guardrails/internal/update/schedule"
)

// Updater updates one copy of the plugin for one user.
type Updater struct {
	// Progress, if set, is told of each step of an update once the journal has it.
	Progress func(Step)

	root     string // "" if the program is no part of a plugin
	store    state.Store
	schedule schedule.Schedule
}

// Open finds the plugin of the running program. Call it before any update, which moves the program's file.
func Open() (*Updater, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return New(pluginOf(self), state.Open(safefile.Resolve(home), os.Getenv)), nil
}

// New returns the updater of a plugin's folder.
func New(root string, store state.Store) *Updater {
	return &Updater{root: root, store: store, schedule: schedule.Of(store)}
}

// record is what the user has set, and what the last check found.
type record struct {
	safefile.Versioned
	Source    string    `json:"source,omitempty"`
	PublicKey string    `json:"public_key,omitempty"`
	Checked   time.Time `json:"checked,omitzero"`
	Offered   []string  `json:"offered,omitempty"` // the source's stable versions for this platform
	Last      *Result   `json:"last,omitempty"`
}

func (u *Updater) record() safefile.Document[record, *record] {
	return safefile.Document[record, *record]{Path: filepath.Join(u.schedule.Dir, "state.json"), Version: 1}
}

// readRecord does not take a damaged record for an empty one, which would drop the public key.
func (u *Updater) readRecord() (*record, error) {
	r, err := u.record().Read()
	if err != nil {
		err = fmt.Errorf("%w\nhint: delete the file, then name the source and its key again", err)
	}
	return r, err
}

func (u *Updater) change(ctx context.Context, change func(*record)) error {
	if _, err := u.readRecord(); err != nil {
		return err
	}
	return u.record().Update(context.WithoutCancel(ctx), func(r *record, _ bool) error {
		change(r)
		return nil
	})
}

// Status is the installed version, the policy and the last result.
type Status struct {
	Version string `json:"version"`
	Origin  Origin `json:"origin"`
	// Manual says how to update a copy that cannot update itself.
	Manual    string    `json:"manual,omitempty"`
	Enabled   bool      `json:"enabled"`
	Source    string    `json:"source,omitempty"` // without its credentials
	Signed    bool      `json:"signed"`
	Available string    `json:"available,omitempty"`
	Checked   time.Time `json:"checked,omitzero"`
	Sessions  int       `json:"active_sessions"`
	Journal   string    `json:"journal,omitempty"` // a path
	Last      *Result   `json:"last,omitempty"`
}

// Status uses no network.
func (u *Updater) Status() (Status, error) {
	status := Status{Version: console.Version, Sessions: u.store.ActiveSessions()}
	if status.Origin, status.Manual = u.origin(); status.Manual != "" {
		return status, nil
	}
	r, err := u.readRecord()
	if err != nil {
		return status, err
	}
	status.Version, status.Enabled = versionAt(u.root), u.schedule.Plugin() == u.root
	status.Signed, status.Checked, status.Last = r.PublicKey != "", r.Checked, r.Last
	status.Available, _ = choose(status.Version, r.Offered)
	if address, err := parseSource(r.Source); err == nil {
		status.Source = shown(address)
	}
	if j := u.readJournal(); j != nil {
		status.Journal = u.journalFile().Path
		if open := u.unsettled(j); open != nil {
			status.Last = open
		}
	}
	return status, nil
}

// Configure sets the release source and the minisign key that its checksums must be signed with. Nil keeps a value.
func (u *Updater) Configure(ctx context.Context, source, publicKey *string) error {
	if err := u.refuseManual(); err != nil || source == nil && publicKey == nil {
		return err
	}
	if source != nil {
		if _, err := parseSource(*source); err != nil {
			return err
		}
	}
	if publicKey != nil && *publicKey != "" {
		if _, err := parseKey(*publicKey); err != nil {
			return err
		}
	}
	return u.change(ctx, func(r *record) {
		if r.Checked, r.Offered = (time.Time{}), nil; source != nil {
			r.Source = *source
		}
		if publicKey != nil {
			r.PublicKey = *publicKey
		}
	})
}

func parseKey(text string) (key minisign.PublicKey, err error) {
	if err = key.UnmarshalText([]byte(strings.TrimSpace(text))); err != nil {
		err = fmt.Errorf("the public key: %w\nhint: give the last line of minisign.pub", err)
	}
	return key, err
}

// Enable has sessions look for updates as they start and end. Unless confirmed, it refuses while a git hook runs another copy of guardian.
func (u *Updater) Enable(ctx context.Context, confirmLegacy bool) error {
	if _, err := u.configured(); err != nil {
		return err
	}
	if legacy := u.legacyHooks(ctx); len(legacy) > 0 && !confirmLegacy {
		return LegacyHooks(legacy)
	}
	return u.schedule.Enable(u.root)
}

// LegacyHooks is the refusal that a confirmation overcomes. It lists repositories.
type LegacyHooks []string

func (l LegacyHooks) Error() string { return l.Unwrap().Error() }

func (l LegacyHooks) Unwrap() error {
	return console.Refusal{
		Reason: "updates would not reach the other copy of guardian that git's hook runs in " + strings.Join(l, ", "),
		Hint:   "run guardian hook install there, or pass --confirm-legacy-migrated",
	}
}

func (u *Updater) legacyHooks(ctx context.Context) (roots []string) {
	for _, footprint := range u.store.Footprints() {
		repo := gitrepo.Find(footprint.Root)
		if repo == nil {
			continue
		}
		program, err := filepath.EvalSymlinks(precommit.Remembered(repo))
		if err != nil || !filepath.IsAbs(program) || filepath.Dir(filepath.Dir(program)) == u.root {
			continue
		}
		if installed, _ := precommit.Installed(ctx, repo); installed {
			roots = append(roots, repo.Root)
		}
	}
	return roots
}

// Disable keeps the source, for updates by hand.
func (u *Updater) Disable() error { return u.schedule.Disable() }

// configured returns the record of a copy that can update itself and knows from where.
func (u *Updater) configured() (*record, error) {
	if err := u.refuseManual(); err != nil {
		return nil, err
	}
	r, err := u.readRecord()
	if err == nil && r.Source == "" {
		err = console.Refusal{Reason: "no release source is set", Hint: "pass --source URL, the address of a folder that holds checksums.txt and the archives"}
	}
	return r, err
}
