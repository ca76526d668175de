// Package layout says where a repository keeps the protocol's files, as its guardian.json has it.
package layout

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"guardrails/internal/guardian/page"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// FileName marks the root of a repository that uses the protocol.
const FileName = "guardian.json"

const formatVersion = 1

// ErrNone means that a tree has no guardian.json.
var ErrNone = errors.New("this repository does not use the protocol: it has no " + FileName + "\nhint: run guardian init")

// Layout is guardian.json. Its paths are slash-separated and from the root.
type Layout struct {
	Version int `json:"version"`
	// Fallback applies while the router declares no mode.
	Fallback   Mode   `json:"mode"`
	Language   string `json:"lang"`
	Router     string `json:"router"`
	Board      string `json:"quadro"`
	Wiki       string `json:"wiki"`
	Decisions  string `json:"decisoes"`
	Work       string `json:"trabalho"`
	Claims     string `json:"claims"`
	Handoffs   string `json:"handoffs"`
	BoardLines int    `json:"quadro_max_linhas"`
	PlanLines  int    `json:"plan_max_linhas"`
}

// Default is the layout that init writes when it is given no flags.
func Default() Layout {
	return Layout{
		Version: formatVersion, Fallback: Shared, Language: "en", Router: "router.md", Board: "quadro.md",
		Wiki: "wiki", Decisions: "decisoes", Work: "trabalho", Claims: "claims", Handoffs: "handoffs",
		BoardLines: 20, PlanLines: 200,
	}
}

// Rules is the page that holds the working rules.
func (l Layout) Rules() string { return path.Join(l.Wiki, "como-trabalhar.md") }

// Folders lists the protocol's folders.
func (l Layout) Folders() []string {
	return []string{l.Wiki, l.Decisions, l.Work, l.Claims, l.Handoffs}
}

// IsRecord reports whether a path lies among the claims or handoffs, which no scope covers.
func (l Layout) IsRecord(rel string) bool { return Below(rel, l.Claims) || Below(rel, l.Handoffs) }

// Below reports whether a path from the root lies in a folder.
func Below(rel, dir string) bool {
	return dir == "." || len(rel) > len(dir) && rel[len(dir)] == '/' && rel[:len(dir)] == dir
}

// Load reads a tree's layout. With any error it returns the default one.
func Load(t tree.Tree) (Layout, error) {
	data, err := t.ReadFile(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return Default(), ErrNone
	}
	l := Default()
	if err == nil {
		err = l.decode([]byte(page.Text(data)))
	}
	if err == nil {
		err = l.Clean()
	}
	if err != nil {
		return Default(), fmt.Errorf("%s: %w", FileName, err)
	}
	return l, nil
}

func (l *Layout) decode(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("line %d: %w", bytes.Count(data[:syntax.Offset], []byte("\n"))+1, err)
		}
		return errors.New("it must hold a JSON object")
	}
	fields := map[string]any{
		"schema": new(string), "version": &l.Version, "mode": &l.Fallback, "modo": &l.Fallback, "lang": &l.Language,
		"router": &l.Router, "quadro": &l.Board, "board": &l.Board, "wiki": &l.Wiki, "decisoes": &l.Decisions, "decisions": &l.Decisions,
		"trabalho": &l.Work, "work": &l.Work, "claims": &l.Claims, "handoffs": &l.Handoffs,
		"quadromaxlinhas": &l.BoardLines, "boardmaxlines": &l.BoardLines, "planmaxlinhas": &l.PlanLines, "planmaxlines": &l.PlanLines,
	}
	given := map[any]string{}
	for key, value := range values {
		field, known := fields[page.Key(key)]
		switch {
		case !known:
			return fmt.Errorf("unknown key %q; the keys are version, mode, lang, router, quadro, wiki, decisoes, trabalho, "+
				"claims, handoffs, quadro_max_linhas and plan_max_linhas", key)
		case given[field] != "":
			return fmt.Errorf("%q and %q set the same thing", min(key, given[field]), max(key, given[field]))
		case json.Unmarshal(value, field) != nil:
			return fmt.Errorf("%q cannot be %s", key, value)
		}
		given[field] = key
	}
	return nil
}

// Clean puts the paths into their plain form, and refuses a layout that cannot work.
func (l *Layout) Clean() error {
	if l.Version != formatVersion {
		return fmt.Errorf("format version %d, and this guardian reads version %d", l.Version, formatVersion)
	}
	mode, known := parseMode(string(l.Fallback))
	if !known {
		return fmt.Errorf("the mode %q is neither shared nor branches", l.Fallback)
	}
	if l.Fallback = mode; l.BoardLines < 1 || l.PlanLines < 1 {
		return errors.New("a budget of lines must be at least 1")
	}
	paths := []*string{&l.Router, &l.Board, &l.Wiki, &l.Decisions, &l.Work, &l.Claims, &l.Handoffs}
	for _, p := range paths {
		clean := path.Clean(strings.ReplaceAll(*p, `\`, "/"))
		if first, _, _ := strings.Cut(clean, "/"); *p == "" || !filepath.IsLocal(clean) || strings.EqualFold(first, ".git") || page.OneLine(clean) != clean {
			return fmt.Errorf("%q is not a path inside the repository", *p)
		}
		*p = clean
	}
	// Every page in these two folders is read as a record, and the router and the board are files.
	for _, own := range []*string{&l.Router, &l.Board, &l.Claims, &l.Handoffs} {
		for _, other := range paths {
			if own != other && (*own == *other || Below(*other, *own)) || *own == FileName {
				return fmt.Errorf("%q needs a place of its own, apart from %q", *own, *other)
			}
		}
	}
	return nil
}

// Confine returns where a path from the root lies on disk, unless a symlink leads it out of the repository.
func Confine(root, rel string) (string, error) {
	abs := safefile.Resolve(filepath.Join(root, filepath.FromSlash(rel)))
	if inside, err := filepath.Rel(root, abs); err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s: leads out of the repository, to %s", rel, abs)
	}
	return abs, nil
}
