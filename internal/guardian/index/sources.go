package index

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	"golang.org/x/text/encoding/unicode"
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
	go func() { // this can take as long as all the rest
		var err error
		ruleFiles, err = s.ruleFiles(ctx)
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
		fromRoot := func(rel string) string {
			if from.Root == t.Root {
				return rel
			}
			return t.Rel(from.Abs(rel)) // a vault may hold the repository
		}
		usable, links := layout.Walk(from, files, folders)
		for rel, ok := range usable {
			if ok {
				add(fromRoot(rel), kindOf(rel), "")
			} else {
				skip(fromRoot(rel), "it is a symlink that loops, dangles or leads out of the "+place)
			}
		}
		for _, rel := range links {
			if info, err := os.Stat(from.Abs(rel)); err != nil || info.IsDir() {
				skip(fromRoot(rel), "it is a symlink to a folder or to nothing, which is not followed")
			}
		}
	}
	vault := settings.VaultIn(s.repo)
	if _, err := os.Stat(vault); err == nil {
		walk(tree.Tree{Root: vault}, "vault", nil, []string{"."}, func(string) layout.Kind { return VaultPage })
		s.dropOtherWorktrees(found, vault)
	} else if vault != "" {
		skip(t.Rel(vault), "the vault is not there; see guardian obsidian-setup --help")
	}
	walk(t, "repository", nil, []string{PatternDir}, func(string) layout.Kind { return PatternPage })
	walk(t, "repository", []string{l.Router, l.Board}, l.Folders(), l.KindOf)
	if err := <-listed; err != nil {
		return nil, nil, err
	}
	for _, rel := range append(ruleFiles, instructions.ClaudeFolderFile) {
		if _, err := layout.Confine(t.Root, rel); err == nil {
			add(rel, InstructionPage, instructions.ToolOf(rel))
		} else if _, err := os.Lstat(t.Abs(rel)); err == nil {
			skip(rel, "it is a symlink that leads out of the repository")
		}
	}
	return found, skipped, nil
}

// dropOtherWorktrees keeps a vault that holds several worktrees from repeating each page.
func (s *store) dropOtherWorktrees(found map[string]source, vault string) {
	inside := func(file, dir string) bool { return layout.Below(filepath.ToSlash(file), filepath.ToSlash(dir)) }
	for _, other := range s.repo.Worktrees()[1:] {
		if inside(other, vault) && !inside(s.repo.Root, other) {
			maps.DeleteFunc(found, func(rel string, _ source) bool { return inside(s.repo.Abs(rel), other) })
		}
	}
}

// stampOf is empty while a file is so new that a further write could leave its times as they are.
func stampOf(info fs.FileInfo, now time.Time) string {
	changed, tick := changes.ChangeTime(info), 50*time.Millisecond
	if changed.Nanosecond()%1e6 == 0 {
		tick = 2 * time.Second // a file system with coarse times
	}
	// A time far ahead is another machine's clock, and would otherwise never be trusted.
	if age := now.Sub(changed); age < tick && age > -time.Minute {
		return ""
	}
	return strconv.FormatInt(info.Size(), 36) + " " + strconv.FormatInt(info.ModTime().UnixNano(), 36) + " " + strconv.FormatInt(changed.UnixNano(), 36)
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
	text := Decode(data)
	if strings.Contains(text, "\x00") {
		return "", errors.New("it is binary, not text")
	}
	return text, err
}

// Decode reads a text in the encodings that editors and shells save in, and gives it Unix line ends.
func Decode(data []byte) string {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data) // what is broken becomes U+FFFD
	}
	text := page.Text(data)
	if !utf8.ValidString(text) {
		return fromWindows(text)
	}
	return text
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
