package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"guardrails/internal/changes"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
	"guardrails/internal/secrets"
	"guardrails/internal/tree"

	"golang.org/x/text/encoding/charmap"
)

// The kinds of page beside the protocol's own.
const (
	InstructionPage layout.Kind = "instrucao"
	VaultPage       layout.Kind = "obsidian"
)

// MaxPageSize is some 500 printed pages, and takes minutes to embed.
const MaxPageSize = 2 << 20

// source is a file that belongs in the index.
type source struct {
	kind        layout.Kind
	tool, stamp string
}

// sources lists the files by their path from the root. It costs one stat each.
func (s *store) sources(ctx context.Context) (found map[string]source, skipped []Skipped, err error) {
	t := tree.Tree{Root: s.repo.Root}
	l, err := layout.Load(t)
	if err != nil {
		return nil, nil, err
	}
	settings, err := Local(s.repo).Read()
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nhint: remove it, and run guardian obsidian-setup again if you use a vault", err)
	}
	var ruleFiles []string
	listed := make(chan error, 1)
	go func() { // git takes as long as all the rest
		var err error
		ruleFiles, err = instructions.Paths(ctx, s.repo)
		listed <- err
	}()

	found = map[string]source{}
	now := time.Now()
	add := func(rel string, kind layout.Kind, tool string) {
		if info, err := os.Stat(t.Abs(rel)); err == nil && info.Mode().IsRegular() {
			found[rel] = source{kind, tool, stampOf(info, now)}
		}
	}
	skip := func(rel, reason string) { skipped = append(skipped, Skipped{rel, reason}) }
	walk := func(from tree.Tree, place string, files, folders []string, kindOf func(string) layout.Kind) {
		prefix := t.Rel(from.Root)
		usable, links := layout.Walk(from, files, folders)
		for rel, ok := range usable {
			if ok {
				add(path.Join(prefix, rel), kindOf(rel), "")
			} else {
				skip(path.Join(prefix, rel), "it is a symlink that loops, dangles or leads out of the "+place)
			}
		}
		for _, rel := range links {
			if info, err := os.Stat(from.Abs(rel)); err != nil || info.IsDir() {
				skip(path.Join(prefix, rel), "it is a symlink to a folder or to nothing, which is not followed")
			}
		}
	}
	if _, err := os.Stat(settings.Vault); err == nil {
		walk(tree.Tree{Root: settings.Vault}, "vault", nil, []string{"."}, func(string) layout.Kind { return VaultPage })
	} else if settings.Vault != "" {
		skip(t.Rel(settings.Vault), "the vault is not there; see guardian obsidian-setup --help")
	}
	walk(t, "repository", []string{l.Router, l.Board}, l.Folders(), l.KindOf)
	if err := <-listed; err != nil {
		return nil, nil, err
	}
	for _, rel := range ruleFiles {
		if _, err := layout.Confine(t.Root, rel); err != nil {
			skip(rel, "it is a symlink that leads out of the repository")
		} else {
			add(rel, InstructionPage, instructions.ToolOf(rel))
		}
	}
	return found, skipped, nil
}

// stampOf is empty while a file is so new that a further write could leave its times as they are.
func stampOf(info fs.FileInfo, now time.Time) string {
	changed, tick := changes.ChangeTime(info), 50*time.Millisecond
	if changed.Nanosecond()%1e6 == 0 {
		tick = 2 * time.Second // a file system with coarse times
	}
	if now.Sub(changed).Abs() < tick {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
}

// ReadPage returns a file's text as the index holds it: with Unix line ends, and stars in place of credentials.
func ReadPage(file string) (string, error) {
	text, err := ReadText(file)
	return hideCredentials(text), err
}

// ReadText reads a file unless it is binary or over MaxPageSize.
func ReadText(file string) (string, error) {
	info, err := os.Stat(file)
	if err == nil && (info.Size() > MaxPageSize || !info.Mode().IsRegular()) {
		return "", fmt.Errorf("it has %.1f MiB, and a page is a plain file of at most %d MiB", float64(info.Size())/(1<<20), MaxPageSize>>20)
	}
	var data []byte
	opened, err := os.Open(file)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(opened, MaxPageSize))
		err = errors.Join(err, opened.Close())
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("it cannot be read: %w", pathErr.Err)
	}
	if slices.Contains(data, 0) {
		return "", errors.New("it is binary or UTF-16, not UTF-8 text")
	}
	text := page.Text(data)
	if !utf8.ValidString(text) {
		text = fromWindows(text)
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return text, err
}

// fromWindows reads the bytes that are not UTF-8 as Windows-1252, which older editors save Western text in.
func fromWindows(text string) string {
	var out strings.Builder
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], string(r)) {
			r = charmap.Windows1252.DecodeByte(text[at])
		}
		out.WriteRune(r)
	}
	return out.String()
}

// hideCredentials keeps the numbers of the lines.
func hideCredentials(text string) string {
	found := secrets.Find(text)
	slices.SortFunc(found, func(a, b secrets.Credential) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for _, c := range found {
		if c.End > done {
			start := max(c.Start, done)
			out.WriteString(text[done:start] + "***" + strings.Repeat("\n", strings.Count(text[start:c.End], "\n")))
			done = c.End
		}
	}
	return out.String() + text[done:]
}
