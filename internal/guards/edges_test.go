package guards

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rows checks one guard on lines of "ACTION COMMAND", or "ACTION COMMAND ⇒ PART OF THE REASON". A ⏎ is a line break.
func (f *fixture) rows(guard, table string) {
	f.t.Helper()
	f.rowsIn(f.Repo, guard, table)
}

func (f *fixture) rowsIn(dir, guard, table string) {
	f.t.Helper()
	for line := range strings.Lines(f.fill(strings.TrimSpace(table))) {
		action, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		command, reason, _ := strings.Cut(strings.ReplaceAll(rest, "⏎", "\n"), " ⇒ ")
		verdicts := slices.DeleteFunc(f.judge(effects.Call{Kind: effects.Shell, Dir: dir, Text: command}), func(v Verdict) bool { return v.Guard != guard })
		if !assert.Equal(f.t, action, strictest(verdicts).String(), "%s: %v", command, verdicts) || action == "pass" {
			continue
		}
		assert.Contains(f.t, verdicts[0].Reason, reason, command)
		assert.NotRegexp(f.t, `^:|: $|^$`, verdicts[0].Reason, command)
		assert.True(f.t, action != "deny" || verdicts[0].Hint != "", "a denial says what to do instead: %s", command)
	}
}

// other makes a second repository, with a committed file, an untracked one and an ignored one.
func (f *fixture) other(dir string) {
	f.write(filepath.Join(dir, "kept.txt"), "committed\n")
	f.write(filepath.Join(dir, ".gitignore"), "generated\n")
	f.git("init", "-q", "--template=", dir)
	f.git("-C", dir, "add", "-A")
	f.git("-C", dir, "commit", "-qm", "Start")
	f.write(filepath.Join(dir, "draft.txt"), "untracked\n")
	f.write(filepath.Join(dir, "generated"), "ignored\n")
}

// merging leaves a merge open, with a conflict in README.md and src/theirs.go brought in.
func (f *fixture) merging() {
	f.commit("Save")
	f.git("checkout", "-q", "-b", "side", "feature/login")
	f.write("src/theirs.go", "package app\n")
	f.commit("Theirs")
	f.git("checkout", "-q", "main")
	f.extend("README.md", "On main.\n")
	f.commit("Diverge")
	f.git("-c", "alias.try=!git merge side || true", "try")
}

func TestTheConfigSetsHowStrictAGuardIs(t *testing.T) {
	f := newFixture(t)
	f.Config.Guards = map[string]string{"file-delete": config.Ask}
	f.rows("file-delete", "ask rm -rf .git")
	f.Config.Mode = config.Warn
	f.rows("hook-bypass", "warn git commit -n")
	f.rows("file-delete", "ask rm -rf .git") // that takes the user's trust
}

func TestWhatCountsAsTheProjectWithoutGit(t *testing.T) {
	project := func(dir string) string {
		return (&Input{Dir: dir, Home: "/nowhere/home/me"}).around().project
	}
	for _, dir := range []string{"/nowhere/home/me/code", "/nowhere/srv"} {
		assert.Equal(t, dir, project(dir))
	}
	for _, dir := range []string{"/", "/nowhere", "/elsewhere", "/nowhere/home", "/nowhere/home/me", "/nowhere/home/me/.cache/x"} {
		assert.Empty(t, project(dir), dir)
	}
}

func TestARepositoryAtTheHomeFolderIsNoProject(t *testing.T) {
	f := newFixture(t)
	f.git("init", "-q", "--template=", f.Home)
	in := f.input(effects.Call{Kind: effects.Shell, Dir: filepath.Join(f.Home, "Documents"), Text: "true"})
	require.NotNil(t, gitrepo.Find(in.Dir))
	assert.Nil(t, in.repoAt(in.Dir))
	assert.Equal(t, in.Dir, in.around().project)
}

func TestAnUnreadableIndexStopsWhatCouldLoseWork(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.write(".git/index", "garbage")
	f.rows("file-overwrite", "ask echo > README.md ⇒ cannot tell what would be lost")
	f.rows("shared-tree", "ask git stash ⇒ cannot tell what would be lost")
}

func TestAReasonNamesTheActionAndNoValue(t *testing.T) {
	for command, want := range map[string]string{
		"aws s3 rm s3://bucket":                          "aws s3 rm",
		"aws --profile prod -r eu ec -- stop":            "aws ec",
		"gcloud a b c d":                                 "gcloud a b c",
		"vault  kv Secret " + strings.Repeat("a", 32):    "vault kv",
		"heroku pg:reset -yes now --confirm name second": "heroku pg:reset now second",
		"npm to ru": "npm to ru",
	} {
		words := strings.Split(command, " ")
		assert.Equal(t, want, title(effects.Run{Program: words[0], Args: words[1:]}))
	}
	assert.Equal(t, "a, b, c", someOf([]string{"a", "b", "c"}))
	assert.Equal(t, "a, b, c and 2 more", someOf([]string{"a", "b", "c", "d", "e"}))
}

func TestAFloodOfObjectionsIsCutAndKeepsTheDenials(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"1", "2", "3", "4"} {
		f.write("draft"+name, "work\n")
		f.write(".env."+name, f.read(".env"))
	}
	count := func(guard, command string) (n int, first Verdict) {
		verdicts := slices.DeleteFunc(f.shell(command), func(v Verdict) bool { return v.Guard != guard })
		return len(verdicts), verdicts[0]
	}
	for guard, command := range map[string]string{"file-delete": "rm draft*", "file-overwrite": "truncate -s0 draft*", "secret-overwrite": "rm .env.[1-4]"} {
		n, first := count(guard, command)
		assert.Equal(t, 3, n, guard)
		assert.FileExists(t, first.Path, guard)
	}
	n, first := count("file-delete", "rm -r draft* .git/{objects,refs,logs,HEAD,index}")
	assert.Equal(t, 6, n)
	assert.Equal(t, Deny, first.Action)
}

func TestDeletionsOutsideTheProject(t *testing.T) {
	f := newFixture(t)
	f.other(filepath.Join(f.Home, "projects", "lib"))
	f.write(filepath.Join(f.Home, "projects", "new", "sub", "a.txt"), "by the agent\n")
	f.write(filepath.Join(f.Home, "empty.txt"), "")
	f.Originals["../home/projects/new/sub/a.txt"] = nil
	f.rows("file-delete", `
		deny rm -rf ~ ⇒ ~: this would delete the home folder
		deny rm -rf {repo} ⇒ the whole project
		deny rm -rf /usr ⇒ /usr: this would delete a system folder
		deny rm -rf / ⇒ a system folder
		deny rm .git/HEAD ⇒ the repository's history
		ask mv {repo} ~/old ⇒ this moves the whole project
		pass rm .git/refs/heads/main.lock .git/COMMIT_EDITMSG .git/hooks/pre-commit
		pass rm -rf /dist
		pass rm ~/projects/lib/generated
		ask rm ~/projects/lib/kept.txt ⇒ ~/projects/lib/kept.txt: this removes something outside
		pass rm -r ~/projects/new
		ask rm -r ~/projects/other
		pass rm ~/missing.txt ~/empty.txt
		ask rm -r ~/missing
		pass mv ~/Documents/thesis.txt ~/projects/
		ask mv ~/Documents/thesis.txt /tmp/elsewhere.txt
		ask mv ~/Documents ~/projects/
		pass mv ~/Documents ~/Papers
		pass mv ~/missing /tmp/elsewhere
		pass mv src lib
		pass mv notes.txt /tmp/elsewhere.txt
		ask mv src /tmp/elsewhere`)
}

func TestDeletionsThatAreKnownOnlyInPart(t *testing.T) {
	f := newFixture(t)
	f.rows("file-delete", `
		ask rm -r "$(./pick)" ⇒ ): what rm would delete is known only when
		ask ssh prod rm -rf data ⇒ prod:data: what rm would delete there
		ask ssh prod rm -rf /tmp
		pass ssh prod rm -f /tmp
		pass ssh prod rm -rf /srv/cache/old /var/lib/apt/lists
		pass rm -r "packages/$(./pick)/dist"
		pass rm -r "/tmp/run-$(./pick)"
		ask rm -r ~/"none-$(./pick)"
		pass rm ~/"none-$(./pick).txt"
		ask rm ~/"none-$(./pick)/$(./pick).txt"
		ask rm ~/"Documents/$(./pick).txt"
		pass rm "none-$(./pick)/a.go"
		ask rm "$(pwd)/sr$(./pick)/none.go"
		ask rm "./$(./pick)/none.go"
		ask rm "./not$(./pick)"
		pass rm "scripts/$(./pick)"
		ask rm "./go.$(./pick)" "./.g$(./pick)"`)
}

func TestDeletionsAddUp(t *testing.T) {
	f := newFixture(t)
	for name := range strings.FieldsSeq("a b c d e f g h i j k l") {
		f.write("many/"+name, "text\n")
	}
	f.write("pair/a", "text\n")
	f.write("pair/b", "text\n")
	f.write("two/a", "")
	f.write("two/b", "")
	f.write("kept/.gitkeep", "")
	f.write("logs/a.log", "text\n")
	f.write("logs/b.log", "text\n")
	f.commit("Save")
	f.write("kept/build/a.txt", "ignored\n")
	f.write("kept/a.pyc", "untracked\n")
	f.write("pair/0.pyc", "untracked\n")
	f.write("empty/a", "")
	f.write("empty/b", "")
	f.rows("file-delete", `
		pass rm empty/a empty/b
		pass rm many/{a..j}
		ask rm many/{a..k} ⇒ many/a, many/b, many/c and 8 more: this deletes source files wholesale
		ask rm two/a two/b
		pass rm pair/a app/main.py scripts/deploy.sh
		pass rm logs/a.log logs/b.log
		ask find many -name '[ab]' -delete
		pass find many -name a -delete
		pass rm -r kept
		ask rm -r pair ⇒ pair: this deletes a whole source folder`)
}

func TestOverwrites(t *testing.T) {
	f := newFixture(t)
	f.write(filepath.Join(f.Home, ".local", "bin", "tool"), "old build\n")
	f.write("four.txt", "a\nb\n\nc\nd\n")
	f.write("empty.txt", "")
	require.NoError(t, os.WriteFile(f.path(".git/COMMIT_EDITMSG"), []byte("message\n"), 0o600))
	f.rows("file-overwrite", `
		pass cp build/app.o ~/.local/bin/tool
		ask echo x > ~/.local/bin/tool ⇒ ~/.local/bin/tool: this replaces the content of a file outside
		ask cp build/app.o ~/.bashrc
		pass printf 'a\nb\n' > four.txt
		ask printf 'a\n' > four.txt ⇒ four.txt: this replaces work
		pass ./gen > empty.txt
		pass ./gen >> four.txt
		pass echo x > .git/COMMIT_EDITMSG
		ask echo x > .git/HEAD ⇒ part of the repository itself
		pass ./filter four.txt > t && mv t four.txt
		ask ./filter notes.txt > t && mv t four.txt
		ask ./filter four.txt; ./gen > t && mv t four.txt
		ask git show HEAD four.txt > t && mv t four.txt
		ask ./filter four.txt > four.txt`)
	f.rowsIn(filepath.Join(f.Home, "projects", "other"), "file-overwrite", "pass echo x > README.md")
}

func TestPermissionsAndDisks(t *testing.T) {
	newFixture(t).rows("system", `
		ask chmod -R -x ~/Documents ⇒ everything in ~/Documents, outside
		pass chmod 600 ~/Documents
		pass dd if=notes.txt of=/dev/null
		pass dd if=notes.txt of=disk.img
		pass chmod -R 600 ~/missing
		ask chown -R me /missing
		ask chmod 700 /
		ask chmod 777 /etc ⇒ the permissions of /etc
		pass chmod -R 700 "/$(./pick)"
		pass cd "$(./pick)" && chmod -R 700 /usr/..
		ask ssh prod chmod -R 777 /
		pass ssh prod chmod 755 /
		pass ssh prod chmod -R 755 /usr/share
		pass ssh prod chmod -R 755 /usr
		ask chmod -R 777 . ⇒ one mode
		pass chmod 777 .
		pass chmod -R 777 src
		pass chmod -R u+w .
		pass wipefs /dev/sda
		ask wipefs -a /dev/sda
		ask mkfs.ext4 -d root /dev/sda1
		ask fdisk /dev/sda
		pass kill -1
		pass kill -9 12
		pass ls -a -1
		ask kill -9 -1 ⇒ every process`)
}

func TestAFolderIsStillSourceOnceTheAgentHasEditedIt(t *testing.T) {
	f := newFixture(t)
	f.write("solo/a.go", "package solo\n")
	f.commit("Add solo")
	f.Originals["solo/a.go"] = []byte(f.read("solo/a.go"))
	f.extend("solo/a.go", "// more\n")
	f.rows("file-delete", "ask rm -r solo")
	assert.False(t, (&Input{}).madeByAgent(f.path("solo/a.go")), "with no journal, nothing is the agent's own")
}
