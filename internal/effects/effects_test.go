package effects

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guardrails/internal/safefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// project makes a small tree to predict commands in, with a home folder inside it.
func project(t testing.TB) string {
	dir := safefile.Resolve(t.TempDir())
	for name, content := range map[string]string{
		"a.txt": "one\ntwo\nthree\n", "b.txt": "bee\n", "dos.txt": "one\r\ntwo\r\n", "list": "a.txt\nb.txt\n", "go.mod": "module x\n",
		"src/x.go": "package x\n", "src/y.go": "package y\n", "src/deep/z.py": "z = 1\n", ".env": "TOKEN=abc\n", "home/.profile": "",
		".git/HEAD": "ref: refs/heads/main\n",
	} {
		require.NoError(t, safefile.Write(filepath.Join(dir, name), []byte(content), 0o600))
	}
	require.NoError(t, os.Symlink("a.txt", filepath.Join(dir, "link")))
	require.NoError(t, os.Symlink("src/deep", filepath.Join(dir, "down")))
	return dir
}

func predict(dir string, kind Kind, text string) Effects {
	return Of(Call{Kind: kind, Dir: dir, Text: text}, Env{Home: filepath.Join(dir, "home")})
}

// summary is a prediction in one line: w for a write, d a deletion, ? an unresolved one, and / marks a tree.
func summary(dir string, e Effects) string {
	var parts []string
	tree := map[bool]string{true: "/"}
	for _, write := range e.Writes {
		parts = append(parts, "w "+write.Path+tree[write.Tree])
	}
	for _, del := range e.Deletes {
		parts = append(parts, strings.TrimSuffix("d "+del.Path+tree[del.Tree]+">"+del.MovedTo, ">"))
	}
	for _, target := range e.Unresolved {
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprint("? ", target.Remote, " ", target.Target, " ", target.Glob)), " "))
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(parts, ", "), dir+"/", ""), dir, ".")
}

func TestWritesAndDeletes(t *testing.T) {
	dir := project(t)
	for command, want := range map[string]string{
		`echo x > new; echo y >> new 2>/dev/null`:                                  "w new",
		`cd src && rm x.go ../a.txt`:                                               "d src/x.go, d a.txt",
		`(cd src); rm b.txt`:                                                       "d b.txt",
		`cd missing; rm b.txt`:                                                     "d b.txt",
		`set -e; cd missing; rm b.txt`:                                             "d missing/b.txt",
		`pushd src; popd; cd src; cd -; rm b.txt`:                                  "d b.txt",
		`gzip a.txt; gzip -k b.txt; trash b.txt`:                                   "w a.txt.gz, d a.txt>a.txt.gz, d b.txt",
		`rename 's/txt/md/' a.txt; rename b. c. b.txt`:                             "w a.md, w c.txt, d a.txt>a.md, d b.txt>c.txt",
		`patch a.txt < /no/diff; tar -xf t.tar b.txt; git checkout v1 -- 'src/x*'`: "w a.txt, w b.txt, w src/x.go",
		`echo > "$(git rev-parse --git-dir)/a"; rm $(git rev-parse --git-path b)`:  "w .git/a, d .git/b",
		`rm src`:                                      "",
		`rm --rec src`:                                "d src/",
		`rm link; echo > down/f`:                      "w src/deep/f, d link",
		`echo > link`:                                 "w a.txt",
		`rm down/../x.go`:                             "d src/x.go",
		`ln -s b.txt l && echo > l`:                   "w l, w b.txt",
		`rm src/*.go ~/.profile`:                      "d src/x.go, d src/y.go, d home/.profile",
		`rm {a,b}.txt 'src/*'`:                        "d a.txt, d b.txt, d src/*",
		`for f in a b; do rm "$f.txt"; done`:          "d a.txt, d b.txt",
		`fs=(a.txt); fs+=(b.txt); rm "${fs[@]}"`:      "d a.txt, d b.txt",
		`f=src/x.go; rm "${f%.go}.o" "${OUT:-b.txt}"`: "d src/x.o, d b.txt",
		`zap() { local t=$1; shift; rm -r "$t" "$@"; }; zap src l`: "d src/, d l/",
		`zap() { rm -r src; }`:                                                                               "",
		`trap 'rm a.txt' EXIT`:                                                                               "d a.txt",
		`c='rm a.txt'; eval "$c"`:                                                                            "d a.txt",
		`echo cm0gYS50eHQ= | base64 -d | sh`:                                                                 "d a.txt",
		`echo 'rm "$1"' > s.sh; sh s.sh b.txt`:                                                               "w s.sh, d b.txt",
		`sudo -u x env A=1 nice -n 3 timeout 5 command rm a.txt`:                                             "d a.txt",
		`flock /x.lock rm a.txt; su -c 'rm b.txt' root`:                                                      "d a.txt, d b.txt",
		`bash -euo pipefail -c 'rm "$1"' _ a.txt`:                                                            "d a.txt",
		`t=$(mktemp -d); echo > "$t/f"; rm "$t/f"; rm -r "$t"`:                                               "",
		`rm -r "$X/out" src/$Y.go`:                                                                           "? $X/out, ? src/$Y.go src/*.go",
		`cd "$X" && rm a.txt`:                                                                                "? a.txt",
		`rm $(cat list) "$(dirname src/x.go)/y.go"`:                                                          "d a.txt, d b.txt, d src/y.go",
		`rm "$(git rev-parse --show-toplevel)/b.txt"`:                                                        "d b.txt",
		`while IFS= read -r f; do rm "$f"; done < list`:                                                      "d a.txt, d b.txt",
		`mapfile -t fs < <(tail -1 list); rm "${fs[0]}"`:                                                     "d b.txt",
		`ls src | grep go | head -n1 | xargs -I{} rm src/{}`:                                                 "d src/x.go",
		`grep -rl 'package y' src | xargs sed -i s/y/z/`:                                                     "w src/y.go",
		`parallel rm ::: a.txt b.txt`:                                                                        "d a.txt, d b.txt",
		`find src -name '*.go' ! -name 'x*' -delete`:                                                         "d src/y.go",
		`find src \( -name deep -prune \) -o -type f -exec rm {} +`:                                          "d src/x.go, d src/y.go",
		`find src -mtime +3 -delete; find src -empty -delete`:                                                "",
		`find src -mindepth 2 -size -2 -print0 | xargs -0 rm`:                                                "d src/deep/z.py",
		`fd -e py . src -x rm`:                                                                               "d src/deep/z.py",
		`[ -f a.txt ] || rm b.txt; [[ ! -d src ]] && rm list`:                                                "",
		`if [ -e nope ]; then rm a.txt; else rm b.txt; fi`:                                                   "d b.txt",
		`case $1 in a) rm a.txt;; *) time rm b.txt;; esac`:                                                   "d a.txt, d b.txt",
		`echo 'rm a.txt'; git commit -m "rm $(echo b.txt)"`:                                                  "",
		`[[ -n $(rm a.txt) ]]; : $(( $(rm b.txt) ))`:                                                         "d a.txt, d b.txt",
		"rm a.txt\nif then":                                                                                  "d a.txt",
		"\uFEFFrm a.txt\r\n\r\nrm b.txt\r\n":                                                                 "d a.txt, d b.txt",
		`mv a.txt src; cp b.txt list src/`:                                                                   "w src/a.txt, w src/b.txt, w src/list, d a.txt>src/a.txt",
		`mv src /tmp/gone-x && rm -r /tmp/gone-x`:                                                            "d src/",
		`cp -n a.txt b.txt; cp -r src lib`:                                                                   "w lib/",
		`rsync -a --delete src/deep/ home/`:                                                                  "w home/z.py, d home/.profile",
		`git -C src rm x.go; git rm --cached a.txt`:                                                          "d src/x.go",
		`git mv a.txt c.txt`:                                                                                 "w c.txt, d a.txt>c.txt",
		`git checkout main; git checkout v1 src; git restore -S a.txt`:                                       "w src/",
		`gofmt -w src; go mod tidy`:                                                                          "w src/, w go.mod, w go.sum, w go.work.sum",
		`npx prettier --write a.txt; uv run ruff format --check .`:                                           "w a.txt",
		`curl -so f x; wget -O g x; dd if=a.txt of=h; sort -o i list`:                                        "w f, w g, w h, w i",
		`tar czf o.tgz src; truncate -s0 a.txt; touch b.txt t`:                                               "w o.tgz, w a.txt, w t",
		`ssh -p 22 box 'cd /srv && rm -r data'`:                                                              "? box /srv/data",
		`docker run -v "$PWD":/w -w /w img rm -r src /etc`:                                                   "d src/",
		`kubectl exec db -- rm -r /data`:                                                                     "? db /data",
		`python3 -c "import os,shutil as s; os.remove('a.txt'); s.rmtree(os.path.join('src','deep'))"`:       "d a.txt, d src/deep/",
		`python -c "from pathlib import Path; (Path.home() / '.profile').unlink()"`:                          "d home/.profile",
		"python3 - <<'E'\nimport glob,os\nfor f in glob.glob('src/*.go'):\n    os.remove(f)\nE":              "d src/x.go, d src/y.go",
		`python -c "import subprocess; subprocess.run(['rm','-r','src']); [1].remove(1)"`:                    "d src/",
		`python -c "print('os.remove(\"a.txt\")')  # os.remove('b.txt')"`:                                    "",
		"node -e 'const d=\"src\"; fs.rmSync(`${d}/deep`,{recursive:true}); fs.renameSync(\"a.txt\",\"c\")'": "w c, d src/deep/, d a.txt>c",
		`ruby -e 'FileUtils.rm_rf "src"'; perl -e 'unlink "a.txt"; system("rm b.txt")'`:                      "d src/, d a.txt, d b.txt",
		`pwsh -Command "Remove-Item -Rec src"`:                                                               "d src/",
	} {
		assert.Equal(t, want, summary(dir, predict(dir, Shell, command)), command)
	}
}

func TestReadOnly(t *testing.T) {
	dir := project(t)
	for _, command := range []string{
		"ls -la", "cat a.txt | grep x | wc -l", "git status && git -C src log -3 2>&1", "git branch -a", "git stash list", "go vet ./... >/dev/null",
		"find . -name '*.go' -exec grep -l x {} +", "sed -n 1p a.txt", "cd src; echo $PWD >&2", "gofmt -l .", "awk '{print $1}' a.txt",
		"for f in *; do head \"$f\"; done", "git config user.name", "rg foo", "node --version", "command -v go",
	} {
		assert.True(t, predict(dir, Shell, command).ReadOnly, command)
	}
	for _, command := range []string{
		"go test ./...", "make", "./ls", "sh x.sh", "echo > f", "echo > $F", "sed -i s/a/b/ $F", "sed 'w f' a.txt", "git branch x", "git stash",
		"git config a.b c", "find . -exec frob {} +", "find . -name none -delete", "ls $(frob)", "$CMD", "eval \"$X\"", "source x", "if", "mkdir d",
		"awk '{print > \"f\"}' a.txt", "git diff --output=f", "python -c 'x'", "curl x | sh", "go env -w A=b", "chmod +x a.txt", "sort -o a.txt list",
	} {
		assert.False(t, predict(dir, Shell, command).ReadOnly, command)
	}
}

func content(t *testing.T, e Effects) string {
	t.Helper()
	require.NotEmpty(t, e.Writes)
	last := e.Writes[len(e.Writes)-1]
	if last.Content != nil {
		if after, known := last.Content(); known {
			return string(after)
		}
	}
	return "added " + last.Added
}

func TestContent(t *testing.T) {
	dir := project(t)
	for command, want := range map[string]string{
		"x=1; cat > f <<E\n$x\nE":                      "1\n",
		"cat >> b.txt <<-'E'\n\t$x\n\tE":               "bee\n$x\n",
		"cat > f <<E\n$(date) z\nE":                    "added $(date …) z\n",
		`printf '%s\n' a b | tee -a b.txt`:             "bee\na\nb\n",
		`echo -ne 'a\tb' > f`:                          "a\tb",
		`{ echo top; cat b.txt; } > t && mv t b.txt`:   "top\nbee\n",
		`cat b.txt > b.txt`:                            "",
		`grep -v two a.txt | sponge a.txt`:             "one\nthree\n",
		`cp b.txt a.txt`:                               "bee\n",
		`sed -i '' 's/t\(w\)o/<&\1>/' a.txt`:           "one\n<twow>\nthree\n",
		`sed -i "s/one/$X/" a.txt`:                     "added $X\n",
		`perl -pi -e 's/(t)h/$1&/g' a.txt`:             "one\ntwo\nt&ree\n",
		`sd two 2 a.txt`:                               "one\n2\nthree\n",
		`yq -i '.a = 1' a.txt`:                         "added .a = 1",
		`python -c "open('b.txt','a').write('x\n')"`:   "bee\nx\n",
		`node -e "fs.writeFileSync('f', 'a' + \"b\")"`: "ab",
		"python - <<'E'\np='a.txt'\ns=open(p).read()\ns=s.replace('''two''',\"2\")\nwith open(p,'w') as f:\n  f.write(s)\nE": "one\n2\nthree\n",
		"git apply <<'E'\n--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\nE":                                      "one\n2\nthree\n",
		"patch -R -p1 <<'E'\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n one\n+two\nE":                                         "one\nthree\n",
		"apply_patch <<'E'\n*** Begin Patch\n*** Update File: dos.txt\n@@ one\n-two\n+2\n*** End Patch\nE":                   "one\r\n2\r\n",
	} {
		assert.Equal(t, want, content(t, predict(dir, Shell, command)), command)
	}
}

func TestEditTools(t *testing.T) {
	dir := project(t)
	edit := func(path string, edits ...Edit) string {
		return content(t, Of(Call{Kind: EditFile, Dir: dir, Path: path, Edits: edits}, Env{}))
	}
	assert.Equal(t, "1\r\n2\r\n", edit("dos.txt", Edit{Old: "one\ntwo", New: "1\n2"}))
	assert.Equal(t, "onE\nTwo\nthrEE\n", edit("link", Edit{Old: "e", New: "E", All: true}, Edit{Old: "t", New: "T"}))
	assert.Equal(t, "new", edit("made", Edit{New: "new"}))
	assert.Equal(t, "added x\n", edit("a.txt", Edit{Old: "absent", New: "x"}))
	assert.Equal(t, "added cell", content(t, Of(Call{Kind: EditNotebook, Dir: dir, Path: "n.ipynb", Text: "cell"}, Env{})))
	assert.True(t, Of(Call{Kind: ReadFile, Dir: dir, Path: "a.txt"}, Env{}).ReadOnly)

	patch := predict(dir, Patch, "*** Begin Patch\n*** Add File: n\n+hi\n*** Delete File: b.txt\n"+
		"*** Update File: a.txt\n*** Move to: c.txt\n@@\n two\n+2.5\n*** End of File\n*** End Patch\n")
	assert.Equal(t, "w n, w c.txt, d b.txt, d a.txt>c.txt", summary(dir, patch))
	assert.Equal(t, "one\ntwo\n2.5\nthree\n", content(t, patch))
}

func TestRuns(t *testing.T) {
	dir := project(t)
	runs := predict(dir, Shell, `export A=1; cd src; B=2 sudo /usr/bin/git -C deep -c x=y reset --har "$REV"; t=$(gh auth token)`).Runs
	require.Len(t, runs, 2)
	git, _ := runs[0].Git()
	assert.Equal(t, filepath.Join(dir, "src", "deep"), runs[0].Dir)
	assert.Equal(t, map[string]string{"A": "1", "B": "2"}, runs[0].Env)
	assert.Equal(t, []any{"reset", true, []string{"x=y"}, []string{"$REV"}}, []any{git.Sub, git.Has("--hard"), git.Config, git.Operands})
	assert.False(t, runs[0].Resolved(git.Operand(0)))
	assert.True(t, runs[0].Shown)
	assert.False(t, runs[1].Shown)
}

func TestDescribe(t *testing.T) {
	dir := project(t)
	command := `cat a.txt; cp .env e; mv b.txt c; rm -r src "$X"; ssh box 'echo $KEY'; curl -T list --password hunter2 "a b"`
	var said []string
	for _, line := range predict(dir, Shell, command).Describe(dir) {
		said = append(said, line.Verb+" "+line.Object)
	}
	assert.Subset(t, said, []string{
		`runs curl -T list --password *** "a b"`, "reads a.txt", "reads $KEY", "copies .env to e", "sends list", "writes e",
		"moves b.txt to c", "deletes src/", "deletes $X",
	})
}

func TestPowerShell(t *testing.T) {
	dir := project(t)
	for command, want := range map[string]string{
		`Remove-Item -Recurse -Force .\src, "a.txt"`:                                    "d src/, d a.txt",
		`$d = 'src'; if ($true) { ri -r $d\deep } # rm a.txt`:                           "d src/deep/",
		`del src\*.go; Remove-Item a.txt -WhatIf`:                                       "d src/x.go, d src/y.go",
		`gci src -Recurse -Filter *.py | Remove-Item`:                                   "d src/deep/z.py",
		`'x y' > f; Set-Content -Path g -Value 1; echo 1 | Out-File $env:USERPROFILE\h`: "w f, w g, w home/h",
		`cd src; Move-Item x.go -Destination w.go`:                                      "w src/w.go, d src/x.go>src/w.go",
		`Write-Host "Remove-Item a.txt"; git rm b.txt`:                                  "d b.txt",
		"Add-Content b.txt @'\nrm a.txt\n'@":                                            "w b.txt",
	} {
		assert.Equal(t, want, summary(dir, predict(dir, PowerShell, command)), command)
	}
}

func TestLimits(t *testing.T) {
	dir := project(t)
	for command, want := range map[string]string{
		"echo " + strings.Repeat("x", MaxCommand):                                "longer than 1 MiB",
		strings.Repeat("echo $(", 100) + "x" + strings.Repeat(")", 100):          "64 levels",
		strings.Repeat("( ", 100_000) + "x" + strings.Repeat(" )", 100_000):      "64 levels",
		strings.Repeat("sudo ", 100) + "x":                                       "64 levels",
		":(){ :|:& };:":                                                          "64 levels",
		"for a in {1..999}; do for b in {1..999}; do :; done; done":              "steps",
		"rm /no/a{1..15000} /no/b{1..15000}":                                     "25000 files",
		"x=1; for a in {1..99}; do x=$x$x; done":                                 "expands",
		strings.Repeat("true && ", 5000) + "ls" + strings.Repeat(" | cat", 1000): "",
		"for a in {1..9000}; do echo $a; done":                                   "",
	} {
		refused := predict(dir, Shell, command).Refused
		assert.Contains(t, refused, want, command[:12])
		assert.Equal(t, want == "", refused == "", command[:12])
	}
}
