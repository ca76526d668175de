// Package scaffold writes the files that a repository starts the protocol with.
package scaffold

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/safefile"
)

//go:embed templates
var templates embed.FS

// Step is one file or folder that Init saw to.
type Step struct {
	Path    string `json:"path"`
	Created bool   `json:"created"`
}

func (s Step) String() string {
	return map[bool]string{true: "created ", false: "kept    "}[s.Created] + s.Path
}

// Init creates what a layout lacks, and changes no file that exists. guardian.json comes last,
// since it is what turns the protocol on.
func Init(root string, l layout.Layout) ([]Step, error) {
	if err := l.Clean(); err != nil {
		return nil, err
	}
	language := "en"
	if l.Language == "pt" {
		language = "pt"
	}
	config, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return nil, err
	}
	type part struct{ path, content string } // a folder has no content
	parts := []part{
		{l.Router, fill(l, l.Router, language+"/router.md")},
		{l.Board, fill(l, l.Board, language+"/board.md")},
		{l.Rules(), fill(l, l.Rules(), language+"/rules.md", language+"/"+string(l.Fallback)+".md")},
		{l.Decisions, ""},
		{l.Work, ""},
		{l.Claims, ""},
		{l.Handoffs, ""},
		{layout.FileName, string(config) + "\n"},
	}
	for _, p := range parts {
		if err := checkPlace(root, p.path, p.content == ""); err != nil {
			return nil, err
		}
	}
	var steps []Step
	for _, p := range parts {
		step, file := Step{Path: p.path}, filepath.Join(root, p.path)
		if p.content == "" {
			// Git keeps no empty folder.
			if entries, _ := os.ReadDir(file); len(entries) == 0 {
				file = filepath.Join(file, ".gitkeep")
			}
			step.Path += "/"
		}
		if _, err := os.Lstat(file); err != nil {
			if err := safefile.WriteInTree(file, []byte(p.content)); err != nil {
				return steps, err
			}
			step.Created = true
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func checkPlace(root, rel string, folder bool) error {
	abs, err := layout.Confine(root, rel)
	if err != nil {
		return err
	}
	switch info, err := os.Stat(abs); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case folder && !info.IsDir():
		return fmt.Errorf("%s: is a file, where a folder is needed", rel)
	case !folder && info.IsDir():
		return fmt.Errorf("%s: is a folder, where a file is needed", rel)
	}
	return nil
}

// fill joins templates for the page at from. In them, {wiki} is a path from the root and {>wiki} a link to it.
func fill(l layout.Layout, from string, names ...string) string {
	pairs := []string{"{mode}", string(l.Fallback), "{lines}", fmt.Sprint(l.BoardLines)}
	for name, target := range map[string]string{
		"router": l.Router, "board": l.Board, "rules": l.Rules(), "wiki": l.Wiki,
		"decisions": l.Decisions, "work": l.Work, "claims": l.Claims, "handoffs": l.Handoffs,
	} {
		link, _ := filepath.Rel(path.Dir(from), target) // both lie in the repository
		pairs = append(pairs, "{"+name+"}", target, "{>"+name+"}", (&url.URL{Path: filepath.ToSlash(link)}).String())
	}
	var text []byte
	for _, name := range names {
		template, _ := templates.ReadFile("templates/" + name) // embedded
		text = append(text, template...)
	}
	return strings.NewReplacer(pairs...).Replace(string(text))
}
