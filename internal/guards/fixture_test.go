package guards

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

// fixture is a real repository beside a home folder. On main, src/app.go has uncommitted work, notes.txt is
// untracked and .env is ignored. There is one stash, the unmerged branch feature/login and the merged chore/done.
type fixture struct {
	t          *testing.T
	Repo, Home string
	Config     config.Config
	Env        map[string]string
	// Originals is what the session changed, by path from Repo. A nil content is a file that it made.
	Originals map[string][]byte
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	root := safefile.Resolve(t.TempDir())
	f := &fixture{
		t: t, Repo: filepath.Join(root, "repo"), Home: filepath.Join(root, "home"),
		Config: config.Default(config.Catalog{}), Env: map[string]string{}, Originals: map[string][]byte{},
	}
	t.Setenv("HOME", f.Home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(f.Home, ".config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	archive, err := txtar.ParseFile("testdata/fixture.txtar")
	require.NoError(t, err)
	unpack := func(prefix, dir string) {
		for _, file := range archive.Files {
			if name, ok := strings.CutPrefix(file.Name, prefix); ok {
				f.write(filepath.Join(dir, name), string(file.Data))
			}
		}
	}
	unpack("home/", f.Home)
	f.importHistory(archive)
	unpack("later/", f.Repo)
	f.extend("src/app.go", "\n// Mul is uncommitted work.\nfunc Mul(a, b int) int {\n\treturn a * b\n}\n")
	return f
}

// importHistory makes the commits, the branches and the stash with few processes, since nearly every test pays for them.
func (f *fixture) importHistory(archive *txtar.Archive) {
	var stream strings.Builder
	files, count := map[string]string{}, 0
	commit := func(ref, message string, parents ...int) {
		count++
		fmt.Fprintf(&stream, "commit %s\nmark :%d\ncommitter Fixture <fixture@example.invalid> now\ndata %d\n%s\n", ref, count, len(message), message)
		for i, parent := range parents {
			fmt.Fprintf(&stream, "%s :%d\n", []string{"from", "merge"}[i], parent)
		}
	}
	put := func(name, content string) {
		fmt.Fprintf(&stream, "M 100755 inline %s\ndata %d\n%s\n", name, len(content), content)
	}
	commit("refs/heads/chore/done", "Initial commit")
	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, "repo/"); ok {
			files[name] = string(file.Data)
			put(name, files[name])
		}
	}
	commit("refs/heads/main", "Turn on staticcheck", 1)
	put(".golangci.yml", files[".golangci.yml"]+"    - staticcheck\n")
	commit("refs/heads/feature/login", "Start login", 2)
	put("README.md", files["README.md"]+"Login is in progress.\n")
	commit("refs/stash", "index on main", 2)
	commit("refs/stash", "WIP on main", 2, 4)
	put("README.md", files["README.md"]+"A stashed idea.\n")
	stream.WriteString("reset refs/remotes/origin/main\nfrom :2\n")

	require.NoError(f.t, os.Mkdir(f.Repo, 0o700))
	f.git("init", "-q", "-b", "main", "--template=")
	f.gitWithInput(stream.String(), "-c", "core.logAllRefUpdates=always", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--date-format=now")
	f.git("reset", "-q", "--hard")
	f.write(".git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/main\n")
	f.extend(".git/config", `[remote "origin"]
url = https://git.example.invalid/demo.git
fetch = +refs/heads/*:refs/remotes/origin/*
[branch "main"]
remote = origin
merge = refs/heads/main
`)
}

// path makes a name from the repository's root absolute.
func (f *fixture) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Repo, name)
}

func (f *fixture) write(name, content string) {
	f.t.Helper()
	require.NoError(f.t, safefile.Write(f.path(name), []byte(content), 0o755))
}

func (f *fixture) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	require.NoError(f.t, err)
	return string(content)
}

func (f *fixture) extend(name, more string) { f.write(name, f.read(name)+more) }

func (f *fixture) git(args ...string) {
	f.t.Helper()
	f.gitWithInput("", args...)
}

func (f *fixture) gitWithInput(input string, args ...string) {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Fixture", "-c", "user.email=fixture@example.invalid"}, args...)...)
	cmd.Dir, cmd.Stdin = f.Repo, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.Home, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	require.NoError(f.t, err, string(out))
}

func (f *fixture) commit(message string) {
	f.git("add", "-A")
	f.git("commit", "-q", "-m", message)
}

// input is what the guards see of a call, made in the repository's root unless it says otherwise.
func (f *fixture) input(call effects.Call) *Input {
	if call.Dir == "" {
		call.Dir = f.Repo
	}
	getenv := func(name string) string { return f.Env[name] }
	return &Input{
		Effects: effects.Of(call, effects.Env{Home: f.Home, Getenv: getenv}),
		Dir:     call.Dir, Repo: gitrepo.Find(call.Dir), Home: f.Home, Getenv: getenv, Config: f.Config,
		Visitor: &ledger.Visitor{Session: "ours", Client: "claude"},
		Own: func() []string {
			return []string{filepath.Join(f.Home, ".config", "guardrails"), filepath.Join(f.Home, ".local", "share", "guardrails")}
		},
		Original: func(path string) ([]byte, bool, bool) {
			rel, _ := filepath.Rel(f.Repo, path)
			content, known := f.Originals[filepath.ToSlash(rel)]
			return content, content != nil, known
		},
	}
}

func (f *fixture) judge(call effects.Call) []Verdict { return Judge(f.t.Context(), f.input(call)) }

// shell judges a command, in which {repo} and {home} stand for the two folders.
func (f *fixture) shell(command string) []Verdict {
	command = strings.NewReplacer("{repo}", f.Repo, "{home}", f.Home).Replace(command)
	return f.judge(effects.Call{Kind: effects.Shell, Text: command})
}

// strictest is the action that a call's verdicts come to.
func strictest(verdicts []Verdict) Action {
	if len(verdicts) == 0 {
		return Pass
	}
	return verdicts[0].Action
}
