//go:build sqlite_fts5 && unix

package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/encoder/tiny"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type fixture struct {
	*testing.T
	*Index
	notes  []string
	report Reporter
}

func newFixture(t *testing.T, pages ...string) *fixture {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GUARDIAN_MODEL", "")
	root := filepath.Join(t.TempDir(), "a b?#%20")
	require.NoError(t, exec.Command("git", "init", "-q", root).Run())
	f := &fixture{T: t, Index: New(gitrepo.Find(root), "")}
	f.report.Note = func(text string) { f.notes = append(f.notes, text) }
	f.write(append(pages, "guardian.json", "{}")...)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

func (f *fixture) useModel() {
	f.Setenv("GUARDIAN_MODEL", tiny.Write(f.T, "car automobile carro", "dog hound"))
}

func (f *fixture) write(pages ...string) {
	for pair := range slices.Chunk(pages, 2) {
		require.NoError(f, safefile.WriteInTree(f.repo.Abs(pair[0]), []byte(pair[1])))
	}
}

func (f *fixture) writeMany(count int) {
	for i := range count {
		f.write(fmt.Sprintf("wiki/%d.md", i), fmt.Sprint("filler number", i))
	}
}

func (f *fixture) rebuild() Summary {
	summary, err := f.Rebuild(f.Context(), Auto, f.report)
	require.NoError(f, err)
	return summary
}

// settle waits until the stamps are trusted, and lets the index take them.
func (f *fixture) settle() {
	time.Sleep(60 * time.Millisecond)
	f.rebuild()
}

func (f *fixture) hits(text string) []Hit {
	results, err := f.Search(f.Context(), Query{Text: text, Limit: 5}, f.report)
	require.NoError(f, err, text)
	return results.Hits
}

func (f *fixture) paths(text string) (paths []string) {
	for _, hit := range f.hits(text) {
		paths = append(paths, hit.Path)
	}
	return paths
}

func TestSearchIsNeverStale(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "alpha", "wiki/b.md", "beta")
	time.Sleep(60 * time.Millisecond) // until the stamps are trusted
	assert.Equal(t, []string{"wiki/a.md"}, f.paths("alpha"))
	before, _ := os.Stat(f.repo.Abs("wiki/a.md"))
	require.NoError(t, os.WriteFile(f.repo.Abs("wiki/a.md"), []byte("gamma"), 0o644))
	require.NoError(t, os.Chtimes(f.repo.Abs("wiki/a.md"), before.ModTime(), before.ModTime()))
	require.NoError(t, os.Remove(f.repo.Abs("wiki/b.md")))
	f.write("api/AGENTS.md", "delta")
	assert.Empty(t, f.paths("alpha beta"))
	assert.ElementsMatch(t, []string{"wiki/a.md", "api/AGENTS.md"}, f.paths("gamma delta"))
}

func TestNoChangeWritesNothing(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "alpha")
	time.Sleep(60 * time.Millisecond)
	assert.Equal(t, 1, f.rebuild().Added)
	f.settle()
	before, _ := os.ReadFile(f.repo.Abs(File))
	assert.Equal(t, Summary{Pages: 1, Passages: 1, Skipped: []Skipped{}}, f.rebuild())
	after, _ := os.ReadFile(f.repo.Abs(File))
	assert.Equal(t, before, after)
	f.write("wiki/a.md", "alpha")
	assert.Zero(t, f.rebuild().Changed, "the same bytes are no change")
}

func TestAnyTextIsAQuery(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "near the body")
	for _, text := range []string{"", `"`, "*", "a AND", "NOT", "-x", "(", "body:", "^", "\x00\xff", "'; DROP TABLE pages; --", "🙂", strings.Repeat("w9 x-y ", 1e5)} {
		f.hits(text)
	}
	assert.Equal(t, []string{"wiki/a.md"}, f.paths(`NEAR("body" OR`))
	assert.Empty(t, f.notes)
}

func TestIdentifiersAccentsAndScripts(t *testing.T) {
	f := newFixture(t,
		"wiki/prose.md", "# User id\nThe user id, the user id. A b, a b c. Lib tasks.",
		"wiki/code.md", "# Other\n\nFirst.\n\n## Names\nIntro.\nSet `user_id` in a/b.c with A::B or IpSpoofError.",
		"wiki/pt.md", "MIGRAÇÃO", "wiki/plural.md", "Mensagens disponíveis", "wiki/zh.md", "我们使用数据库迁移工具", "wiki/tag.md", "---\ntags: [user]\n---\nText.")
	for text, want := range map[string]string{
		"the user id: USER_ID": "code", "a/b.c": "code", "A::B": "code", "spoof": "code", "migracao": "pt", "migrações": "pt", "mensagem disponível": "plural", "如何迁移数据库": "zh", "#user id": "tag", "user id": "prose",
	} {
		assert.Equal(t, "wiki/"+want+".md", f.paths(text)[0], text)
	}
	hit := f.hits("user_id")[0]
	assert.Equal(t, "wiki/code.md:7  Other > Names\n  Set `user_id` in a/b.c with A::B or IpSpoofError.\n", hit.String())
}

func TestASnippetShowsAMatchLateInALine(t *testing.T) {
	f := newFixture(t, "wiki/a.md", strings.Repeat("açaí ", 60)+"needle")
	assert.Regexp(t, "^…açaí.* needle$", f.hits("needle")[0].Snippet)
}

func TestASnippetLeavesOutFencesAndRules(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "Run needle:\n```sh\nmake\n```\n| a |\n|---|\n| b |")
	assert.Equal(t, "Run needle: make | a | | b |", f.hits("needle")[0].Snippet)
}

func TestASnippetShowsAnAddressOnlyIfItIsWhatWasFound(t *testing.T) {
	const prose = "Use [app_config](https://a.example/setup_guide), see [b](b.md), and much else that is said at length."
	f := newFixture(t, "wiki/a.md", prose+"\n\n[b]: https://a.example/b\n\n"+strings.Repeat("[app_config]: https://a.example/app_config\n", 34))
	for _, text := range []string{"app_config", "app config"} {
		assert.Equal(t, "Use [app_config](…), see [b](b.md), and much else that is said at length.", f.hits(text)[0].Snippet, text)
	}
	for _, text := range []string{"guide", "see setup_guide"} {
		assert.Contains(t, f.hits(text)[0].Snippet, "a.example/setup_guide", text)
	}
}

func TestPagesAsPeopleSaveThem(t *testing.T) {
	const clean = "---\ntitle: Ação\n---\n\n## Parte\n\nA migração.\n"
	f := newFixture(t, "wiki/a.md", clean)
	want := f.hits("migração")
	require.Len(t, want, 1)
	wide := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	for _, saved := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "çã", "\xe7\xe3"), strings.TrimSpace(clean),
		wide(unicode.LittleEndian), wide(unicode.BigEndian),
	} {
		f.write("wiki/a.md", saved)
		assert.Equal(t, want, f.hits("migração"))
	}
}

func TestCredentialsStayOut(t *testing.T) {
	token := "ghp_" + "x9Kq2LmZ7vB4nR8tY1cW6hJ3dF5gS0aPeU2i"
	f := newFixture(t, "wiki/a.md", "Deploy with "+token+" today.")
	assert.Equal(t, "Deploy with *** today.", f.hits("deploy")[0].Snippet)
	stored, _ := os.ReadFile(f.repo.Abs(File))
	assert.NotContains(t, strings.ToLower(string(stored)), strings.ToLower(token[4:]))
}

func TestOddFilesAreNamedAndLeftOut(t *testing.T) {
	f := newFixture(t, "wiki/good.md", "word", "wiki/binary.md", "word\x00", "wiki/huge.md", "word", "../outside/secret.md", "word")
	require.NoError(t, os.Truncate(f.repo.Abs("wiki/huge.md"), 50<<20))
	require.NoError(t, syscall.Mkfifo(f.repo.Abs("wiki/pipe.md"), 0o600))
	for name, target := range map[string]string{
		"wiki/loop.md": "loop.md", "wiki/out.md": "../../outside/secret.md", "wiki/self": ".", "wiki/away": "../../outside", "CLAUDE.md": "../outside/secret.md",
	} {
		require.NoError(t, os.Symlink(target, f.repo.Abs(name)))
	}
	assert.Equal(t, []string{"wiki/good.md"}, f.paths("word"))
	assert.Len(t, f.notes, 2)
	reasons := map[string]string{}
	for _, skipped := range f.rebuild().Skipped {
		reasons[skipped.Path] = skipped.Reason
	}
	for rel, want := range map[string]string{
		"wiki/binary.md": "binary", "wiki/huge.md": "50.0 MiB", "wiki/loop.md": "loops", "wiki/out.md": "out of the repository",
		"wiki/self": "not followed", "wiki/away": "not followed", "CLAUDE.md": "out of the repository",
	} {
		assert.Contains(t, reasons[rel], want, rel)
	}
}

func TestADamagedIndexIsBuiltAnew(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "alpha")
	file := f.repo.Abs(File)
	run := func(statement string) func() error {
		return func() error {
			db, _ := sql.Open("sqlite3", address(file, ""))
			defer func() { _ = db.Close() }()
			_, err := db.Exec(statement)
			return err
		}
	}
	for i, damage := range []func() error{
		func() error { return os.WriteFile(file, []byte(strings.Repeat("junk", 999)), 0o600) },
		func() error { return os.Truncate(file, 9000) },
		run("PRAGMA user_version = 99"), run("DROP TABLE passages"), run("UPDATE pages SET labels = '['"), run("UPDATE passages SET line = 'x'"),
	} {
		f.rebuild()
		require.NoError(t, damage())
		assert.Equal(t, []string{"wiki/a.md"}, f.paths("alpha"))
		require.Len(t, f.notes, i+1)
		assert.Contains(t, f.notes[i], "built anew")
	}
}

func TestTheIndexIsNeverWrittenThroughASymlink(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "alpha", ".guardian/.gitignore", "*")
	require.NoError(t, os.Symlink("../wiki/a.md", f.repo.Abs(File)))
	_, err := f.Rebuild(t.Context(), Auto, f.report)
	require.ErrorContains(t, err, "not a plain file")
	require.NoError(t, os.RemoveAll(f.repo.Abs(".guardian")))
	require.NoError(t, os.Symlink(t.TempDir(), f.repo.Abs(".guardian")))
	_, err = f.Rebuild(t.Context(), Auto, f.report)
	require.ErrorContains(t, err, "leads out of the repository")
}

func TestSearchWorksWhereTheIndexCannotBeWritten(t *testing.T) {
	f := newFixture(t)
	f.rebuild()
	// SQLite only reads a file whose header names a later format for writing. Unlike permissions, that holds for root too.
	data, _ := os.ReadFile(f.repo.Abs(File))
	data[18] = 3
	f.write(File, string(data), "wiki/a.md", "alpha")
	assert.Equal(t, []string{"wiki/a.md"}, f.paths("alpha"))
	assert.Contains(t, f.notes[0], "in memory")
	_, err := f.Rebuild(t.Context(), Auto, f.report)
	assert.ErrorContains(t, err, "cannot be written")
}

func TestMeaningFindsWhatWordsMiss(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "# A\n\n## One\nthe hound\n\n## Two\nthe hound", "wiki/b.md", "# B\n\n## One\nnothing\n\n## Two\nthe automobile", "wiki/c.md", "`my_flag`")
	f.useModel()
	assert.Empty(t, f.paths("carro"), "a search does not start embedding by itself")
	assert.Equal(t, 10, f.rebuild().Embedded)
	assert.Equal(t, "wiki/b.md:7  B > Two\n  the automobile\n", f.hits("carro")[0].String())
	assert.Equal(t, "wiki/c.md", f.paths("car automobile my_flag")[0], "an identifier beats meaning")
	assert.Empty(t, f.paths(" "))

	f.write("wiki/a.md", "# A\n\nNew.\n\n## One\nthe hound\n\n## Two\nthe hound")
	assert.Equal(t, 2, f.rebuild().Embedded, "only the new passage, and the page's opening")
	require.NoError(t, os.Rename(f.repo.Abs("wiki/a.md"), f.repo.Abs("wiki/moved.md")))
	assert.Zero(t, f.rebuild().Embedded)
	f.write("wiki/new.md", "car")
	assert.Contains(t, f.paths("carro")[:2], "wiki/new.md", "a search embeds a small change")
	assert.Empty(t, f.notes)
}

func TestAPageAboutTheQuestionBeatsOneThatMentionsIt(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "## One\nhound hound\n\n## Two\nautomobile", "wiki/b.md", "## One\nautomobile")
	f.useModel()
	f.rebuild()
	assert.Equal(t, []string{"wiki/b.md", "wiki/a.md"}, f.paths("carro"))
}

func TestEmbeddingResumesAndSearchWorksMeanwhile(t *testing.T) {
	f := newFixture(t)
	f.useModel()
	f.writeMany(50)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // which sets how often vectors are saved
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := f.Rebuild(ctx, Semantic, Reporter{Progress: func(_ Job, done, _ int64) {
		if done == 64 {
			results, err := f.Search(ctx, Query{Text: "number49", Limit: 1, Mode: Semantic}, f.report)
			require.NoError(t, err)
			assert.Equal(t, "wiki/49.md", results.Hits[0].Path)
			interrupt()
		}
	}})
	require.ErrorContains(t, err, "interrupted")
	assert.Contains(t, f.notes[0], "36 passages can only be found by their words")
	assert.Equal(t, 36, f.rebuild().Embedded)
}

func TestAnotherModelGetsItsOwnVectors(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "hound", "wiki/b.md", "automobile")
	f.useModel()
	f.rebuild()
	require.NoError(t, f.Close())
	f.Index = New(f.repo, tiny.Write(t, "car hound", "automobile"))
	assert.Equal(t, 4, f.rebuild().Embedded)
	assert.Equal(t, "wiki/a.md", f.paths("car")[0])
}

func TestVectorsOutliveAChangeOfVersion(t *testing.T) {
	f := newFixture(t, "wiki/a.md", "hound", "wiki/b.md", "automobile")
	f.useModel()
	f.rebuild()
	db, _ := sql.Open("sqlite3", address(f.repo.Abs(File), ""))
	_, err := db.Exec(`PRAGMA user_version = 99; CREATE TABLE "odd ""name" (a); ALTER TABLE pages DROP COLUMN title`)
	require.NoError(t, errors.Join(err, db.Close()))
	assert.Equal(t, "wiki/b.md", f.paths("car")[0])
	assert.Equal(t, []string{File + " is being built anew: it is of another version"}, f.notes)
}

// moveToAWorktree commits the pages, and goes on in a new worktree beside the first.
func (f *fixture) moveToAWorktree() {
	other := filepath.Join(filepath.Dir(f.repo.Root), "other")
	git := exec.Command("sh", "-ec", `git add -A; git -c user.name=t -c user.email=t@example.invalid commit -qm a; git worktree add -q "$0"`, other)
	git.Dir = f.repo.Root
	require.NoError(f, git.Run())
	assert.NoFileExists(f, filepath.Join(other, File), "git ignores the index")
	require.NoError(f, f.Close())
	f.Index = New(gitrepo.Find(other), "")
}

func TestAWorktreeSearchesByMeaningAtOnce(t *testing.T) {
	f := newFixture(t, "wiki/b.md", "automobile")
	f.useModel()
	f.writeMany(2 * onTheWay)
	f.rebuild()
	f.moveToAWorktree()
	assert.Equal(t, "wiki/b.md", f.paths("car")[0])
	assert.Empty(t, f.notes)
	assert.Zero(t, f.rebuild().Embedded)
}

func TestAWorktreeFindsItsOwnCopyOfANote(t *testing.T) {
	for vault, want := range map[string][]string{"docs": {"docs/n.md"}, ".": {"docs/n.md"}, "..": {"../outer.md", "docs/n.md"}} {
		f := newFixture(t, "docs/n.md", "note", "../outer.md", "note")
		require.NoError(t, Local(f.repo).Update(t.Context(), func(s *Settings, _ bool) error {
			s.Vault = f.repo.Abs(vault)
			return nil
		}))
		f.moveToAWorktree()
		assert.ElementsMatch(t, want, f.paths("note"), vault)
	}
}

func TestSearchesWorkOffASmallBacklog(t *testing.T) {
	f := newFixture(t, "wiki/b.md", "automobile")
	f.useModel()
	f.rebuild()
	f.writeMany(onTheWay) // each has a title and a text
	f.write("claims/c.md", "a claim needs no vector")
	f.hits("car")
	f.hits("car")
	require.Len(t, f.notes, 1)
	assert.Contains(t, f.notes[0], "16 passages can only be found by their words")
	assert.Zero(t, f.rebuild().Embedded)

	f.writeMany(onTheWay + withinReach/2 + 1)
	f.hits("car")
	assert.Equal(t, withinReach+2, f.rebuild().Embedded, "a large one would slow too many searches")
}

func TestOneIndexServesManyCallers(t *testing.T) {
	f := newFixture(t, File, "damaged, and long enough for SQLite to say so"+strings.Repeat(".", 200))
	f.useModel()
	f.writeMany(40)
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			summary, err := f.Rebuild(t.Context(), Auto, Reporter{})
			assert.NoError(t, err)
			assert.Equal(t, 40, summary.Passages)
		})
		callers.Go(func() {
			results, err := f.Search(t.Context(), Query{Text: "filler", Limit: 99}, Reporter{})
			assert.NoError(t, err)
			assert.Len(t, results.Hits, 40)
		})
	}
	callers.Wait()
	assert.Zero(t, f.rebuild().Embedded)
}
