package safefile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Versioned is embedded in every stored format.
type Versioned struct {
	Version int `json:"version"`
}

func (v *Versioned) version() *int { return &v.Version }

// Format is a pointer to a struct that embeds Versioned.
type Format interface{ version() *int }

// ErrCorrupt marks a document that exists and cannot be understood.
var ErrCorrupt = errors.New("unreadable state")

// ErrNewer marks a document that a later release wrote and may still use, so it is never replaced.
var ErrNewer = errors.New("written by a newer version of Guardrails")

// Document is a JSON file that several processes share.
type Document[T any, P interface {
	*T
	Format
}] struct {
	Path    string
	Version int
}

// Read returns the stored value, or an empty one if there is none. It needs no lock.
func (d Document[T, P]) Read() (P, error) {
	value, _, err := d.read()
	return value, err
}

func (d Document[T, P]) read() (value P, raw []byte, err error) {
	raw, err = os.ReadFile(d.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return new(T), nil, nil
	}
	if err != nil {
		return new(T), nil, err
	}
	value = new(T)
	err = json.Unmarshal(raw, value)
	if *value.version() > d.Version {
		return new(T), nil, fmt.Errorf("%s: %w (format %d); update this one, or restart the session", d.Path, ErrNewer, *value.version())
	}
	if err == nil && *value.version() != d.Version {
		err = fmt.Errorf("format version %d, not %d", *value.version(), d.Version)
	}
	if err != nil {
		return new(T), nil, fmt.Errorf("%s: %w: %w", d.Path, ErrCorrupt, err)
	}
	return value, raw, nil
}

// Update runs change on the stored value under the document's lock and saves the result.
// A corrupt file is kept as PATH.corrupt, and change starts from an empty value with rebuilt set.
func (d Document[T, P]) Update(ctx context.Context, change func(value P, rebuilt bool) error) error {
	unlock, err := Lock(ctx, d.Path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	value, before, err := d.read()
	rebuilt := errors.Is(err, ErrCorrupt)
	if err != nil && !rebuilt {
		return err
	}
	if err := change(value, rebuilt); err != nil {
		return err
	}
	*value.version() = d.Version
	after, err := json.Marshal(value)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	if rebuilt {
		if err := os.Rename(d.Path, d.Path+".corrupt"); err != nil {
			return err
		}
	}
	return Write(d.Path, after, PrivateFile)
}
