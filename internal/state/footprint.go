package state

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"guardrails/internal/safefile"
)

// Footprint is a folder whose git hook or client settings one of our commands has changed. Uninstalling goes back there.
type Footprint struct {
	safefile.Versioned
	Root string `json:"root"`
	// Rules are the deny rules that we added, as opposed to those that the user had.
	Rules []string `json:"rules,omitempty"`
}

func (s Store) footprint(name string) safefile.Document[Footprint, *Footprint] {
	return safefile.Document[Footprint, *Footprint]{Path: filepath.Join(s.Shared, "footprints", name), Version: 1}
}

// AddFootprint records a folder, and adds to its rules.
func (s Store) AddFootprint(ctx context.Context, root string, rules ...string) error {
	return s.footprint(digest(root)+".json").Update(ctx, func(f *Footprint, _ bool) error {
		f.Root, f.Rules = root, slices.Compact(slices.Sorted(slices.Values(append(f.Rules, rules...))))
		return nil
	})
}

// Footprints lists those that can be read.
func (s Store) Footprints() (footprints []Footprint) {
	files, _ := os.ReadDir(s.footprint("").Path)
	for _, file := range files {
		if f, _ := s.footprint(file.Name()).Read(); f.Root != "" && filepath.Ext(file.Name()) == ".json" {
			footprints = append(footprints, *f)
		}
	}
	return footprints
}

// ForgetFootprints is for when nothing of ours is left.
func (s Store) ForgetFootprints() error { return os.RemoveAll(s.footprint("").Path) }
