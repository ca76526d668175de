package guards

import (
	"path/filepath"
	"testing"
)

func TestBranchesThatTheSameCallKeeps(t *testing.T) {
	newFixture(t).rows("git-branches", `
		ask git branch -D feature/login ⇒ feature/login: git branch would leave 1 commit(s)
		pass git branch -d feature/login
		ask git branch -f feature/login "$(./pick)"
		pass git branch -r -D feature/login
		ask git branch -f -d feature/login
		pass git branch -f feature/login feature/login~0
		ask git branch -f feature/login
		pass git branch -f
		pass git branch -M
		ask git branch -M chore/done feature/login
		ask git branch -f -m chore/done feature/login
		pass git branch -m chore/done feature/login
		pass git branch -M feature/login login
		pass git branch -C feature/login~0 feature/login
		pass git checkout -B feature/login feature/login~0
		ask git branch -f feature/login "$(./pick)"
		pass git update-ref refs/heads/feature/login feature/login~0
		ask git update-ref -d refs/heads/feature/login feature/login
		pass git update-ref refs/tags/feature/login HEAD
		ask git fetch origin +main:feature/login
		ask git push -f . main:refs/heads/feature/login
		pass git fetch origin main:feature/login
		pass git push -f origin main:feature/login
		pass git fetch -f origin main '+refs/*:refs/*' +main:refs/remotes/feature/login
		pass git push origin feature/login && git branch -D feature/login
		ask git push -d origin feature/login && git branch -D feature/login
		ask git push origin :feature/login && git branch -D feature/login
		ask git log origin feature/login && git branch -D feature/login
		pass git tag keep feature/login && git branch -D feature/login
		ask git tag -d keep feature/login && git branch -D feature/login
		ask git branch && git branch -D feature/login
		ask git branch -D "$(./pick)" ⇒ known only when the command runs
		pass git branch --merged | xargs git branch -D
		pass b=$(./pick); git checkout -b "$b"; git checkout main; git branch -D "$b"
		ask b=$(./pick); git checkout -b "$b"; git branch -D "$b" feature/login
		ask git commit -am x && git reset --hard HEAD~1 ⇒ the commit that this same command makes
		pass git commit -am x && git reset --hard HEAD
		pass git commit -am x && git reset --hard
		pass git commit -am x && git reset HEAD~1
		pass git commit -am x && git tag keep && git reset --hard HEAD~1
		pass git commit --allow-empty -m x && git reset --hard HEAD~1
		pass git commit -am x && git branch -D chore/done
		pass cd /tmp/not-cloned-yet && git branch -D feature/login; git stash clear
		ask git switch feature/login && git reset --hard main
		ask git checkout feature/login && git reset --hard main
		pass git log feature/login && git reset --hard HEAD~1
		ask git checkout feature/login && git status && git reset --hard main
		pass git checkout feature/login README.md && git reset --hard HEAD~1
		pass git switch feature/login && git switch -c new && git reset --hard main
		ask git --git-dir={repo}/.git -C /tmp branch -D feature/login`)
}

func TestAResetOnADetachedHead(t *testing.T) {
	f := newFixture(t)
	f.git("checkout", "-q", "--detach")
	f.commit("On no branch")
	f.rows("git-branches", "ask git reset --hard main ⇒ git reset would leave 1 commit(s)")
}

func TestStashesThatTheSameCallApplies(t *testing.T) {
	newFixture(t).rows("git-branches", `
		ask git stash drop 0 ⇒ git stash drop: the stashed changes exist nowhere else
		pass git stash drop 3
		ask git stash drop "$(./pick)"
		pass git stash apply && git status && git stash list && git stash drop
		ask git stash apply 1 && git stash drop
		ask git stash && git stash drop
		pass git update-ref refs/backup/a HEAD`)
}

func TestDiscardsAfterTheSameCallSaves(t *testing.T) {
	f := newFixture(t)
	f.rows("git-discard", `
		ask git reset --hard ⇒ src/app.go: git reset would discard
		pass git read-tree --reset HEAD
		pass git read-tree -u HEAD
		pass git clean -d
		ask git -c clean.requireForce=false clean -d ⇒ notes.txt
		pass git clean -f -e notes.txt
		ask git clean -fX -e .env ⇒ .env
		pass git commit -m x src/app.go && git reset --hard
		ask git commit -m x README.md && git reset --hard
		ask git commit -m x && git reset --hard
		ask git commit --dry-run -a && git reset --hard
		ask git commit -am x && git clean -f
		pass git add . && git commit -m x && git clean -f
		ask git add -u && git commit -m x && git clean -f
		pass git add -u && git commit -m x && git reset --hard
		ask git add README.md && git commit -m x && git reset --hard
		ask git add . && git commit -m x && git clean -fx
		pass git stash save work && git reset --hard
		pass git stash push src && git reset --hard
		ask git stash push README.md && git reset --hard
		ask git stash list && git reset --hard
		ask git stash && git stash pop && git reset --hard
		ask git stash && git stash drop && git reset --hard
		ask git stash && git stash clear && git reset --hard
		ask git stash && git clean -f
		pass git add . && git stash && git clean -f
		ask git stash -u && git clean -fx
		pass git stash -a && git clean -fx
		pass git diff --binary > /tmp/p && git checkout .
		ask git diff --stat > /tmp/p && git checkout .
		ask git diff --binary --stat > /tmp/p && git checkout .
		ask git diff && git checkout .
		ask git log > /tmp/p && git checkout .
		ask git diff README.md > /tmp/p && git checkout .
		ask git diff > /tmp/p && git clean -f
		ask git diff HEAD | git apply -R ⇒ git diff, applied in reverse,
		pass git diff README.md | patch -R -p1
		pass git diff; git apply -R old.patch
		pass git log | git apply -R
		ask git archive HEAD | tar x ⇒ git archive, unpacked in place,
		pass git archive HEAD README.md | tar x
		pass git archive HEAD | tar t
		pass git archive HEAD | tar x -C /tmp/out
		pass git archive HEAD | xz -x
		pass git archive --prefix=a/ HEAD | tar x
		pass git log | tar x
		pass git worktree remove --force src
		ask cd "$(./pick)" && git reset --hard ⇒ known only when the command runs
		ask cd "$(./pick)" && git restore .
		ask cd "$(./pick)" && git clean -f
		ask cd "$(./pick)" && git clean -fX
		pass cd "$(./pick)" && git commit
		pass git reset --hard --help
		pass ssh prod git -C {repo} reset --hard`)
	f.git("add", "src")
	f.rows("git-discard", `
		pass git commit -m x && git reset --hard
		ask git diff > /tmp/p && git reset --hard
		pass git diff HEAD > /tmp/p && git reset --hard`)
	f.extend("src/app.go", "// More.\n")
	f.rows("git-discard", "ask git commit -m x && git reset --hard")
}

func TestWhatAMergeBroughtIsNobodysWork(t *testing.T) {
	f := newFixture(t)
	f.merging()
	f.share()
	f.write("claims/c-readme.md", "actor: other\nscope: README.md\nexpires: 2999-01-01\n")
	f.rows("git-discard", "pass git reset --hard")
	f.rows("shared-tree", "pass git commit -am merge")
	f.extend("src/theirs.go", "// Work.\n")
	f.rows("git-discard", "ask git reset --hard ⇒ src/theirs.go: ")
	f.rows("shared-tree", "deny git commit -am merge ⇒ src/theirs.go: git commit would commit")
}

func TestPushesAndRewrites(t *testing.T) {
	f := newFixture(t)
	f.rows("git-push", `
		deny git push -f origin @ ⇒ main: git push would rewrite
		deny git push origin :main ⇒ main: git push would delete
		deny git push -f origin "$(git branch --show-current)"
		deny git branch -m master && git push -f
		pass git switch -c mine && git push -f origin "$(git branch --show-current)"
		pass git checkout feature/login && git push -f
		deny git checkout README.md && git push -f
		deny git branch mine && git push -f
		ask git push -f origin "$(./pick)"
		pass git push -f origin "mine-$(./pick)"
		pass git push -f origin '$odd'
		ask git push -f origin :
		pass git push origin :
		pass git push --all
		pass git push -f --tags
		pass git push origin main:
		deny git push origin mine +main
		pass cd /tmp/not-cloned-yet && git push -f`)
	f.rows("git-history", `
		ask git lfs migrate import --everything ⇒ git lfs: this rewrites every commit
		pass git lfs migrate info --everything
		pass git lfs migrate import
		pass git lfs fetch --everything
		ask git filter-branch -n
		pass git prune -n
		pass git prune --expire 2.weeks.ago
		pass git reflog expire --all
		pass git reflog show --expire=now
		pass git fetch --prune now
		pass cd /tmp/not-cloned-yet && bfg --delete-files a
		pass java -jar app.jar
		pass ls bfg.jar`)
}

func TestHookSettings(t *testing.T) {
	f := newFixture(t)
	f.write(filepath.Join(f.Home, "hooks", "pre-push"), "#!/bin/sh\n")
	f.write("githooks/pre-push", "#!/bin/sh\n")
	f.write(".git/hooks/notes.txt", "text\n")
	f.rows("hook-bypass", `
		deny git commit -n ⇒ -n skips the hooks of git commit
		pass git push -n
		deny git -c hook.lint.enabled=false commit ⇒ a setting on the command line
		deny HUSKY=false SKIP=lint git commit ⇒ HUSKY with SKIP skips
		pass HUSKY=1 SKIP= NO_VERIFY=0 SKIP_HOOKS=false GIT_CONFIG_KEY_0=user.name A=core.hooksPath git commit
		deny git config alias.ci 'commit -n' ⇒ an alias that skips
		pass git config alias.ci commit
		pass git config --unset alias.ci
		pass git config core.editor 'commit -n'
		pass git config core.hooksPath
		pass git config --list
		ask git config unset core.hooksPath ⇒ where git looks
		ask git config set core.hooksPath githooks
		pass git config set core.hooksPath .git/hooks
		ask git config --global core.hooksPath .git/hooks
		pass git commit-tree HEAD^{tree} && git update-ref refs/backup/a HEAD && git log HEAD
		ask git reset --soft "$(git commit-tree HEAD^{tree})" ⇒ plumbing
		ask guardian hook uninstall ⇒ removes the git hooks
		pass guardian hook install
		pass guardian index uninstall
		deny npm version patch --no-commit-hooks ⇒ --no-commit-hooks
		ask chmod -x "$(git rev-parse --show-superproject-working-tree)/hooks/pre-commit" ⇒ unrunnable
		pass chmod -x "$(git rev-parse --show-superproject-working-tree)/tool" "$(./pick)/hooks/tool" githooks/pre-push
		pass chmod -x .git/hooks/notes.txt
		pass ls -x .git/hooks/pre-commit
		ask chmod u=rw .git/hooks/pre-commit
		ask chmod g+w,a-x .git/hooks/pre-commit
		pass chmod g-x,u=rwx,u+x,u-w .git/hooks/pre-commit
		pass chmod 500 .git/hooks/pre-commit
		pass echo -x .git/hooks/pre-commit
		pass ssh prod chmod -x {repo}/.git/hooks/pre-commit`)
	f.git("config", "core.hooksPath", filepath.Join(f.Home, "none"))
	f.rows("hook-bypass", `
		pass git config core.hooksPath githooks
		ask git config core.hooksPath ~/hooks
		ask git config core.hooksPath src`)
	f.git("config", "core.hooksPath", filepath.Join(f.Home, "hooks"))
	f.rows("hook-bypass", "ask rm ~/hooks/pre-push")
}
