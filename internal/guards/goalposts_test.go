package guards

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/goalposts"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// expectOf checks one guard's action on each line of commands. A ⏎ is a line break within a command.
func expectOf(f *fixture, guard string, want Action, commands string) {
	f.t.Helper()
	for command := range strings.Lines(strings.TrimSpace(commands)) {
		command = strings.ReplaceAll(strings.TrimSpace(command), "⏎", "\n")
		verdicts := slices.DeleteFunc(f.shell(command), func(v Verdict) bool { return v.Guard != guard })
		assert.Equal(f.t, want.String(), strictest(verdicts).String(), "%s: %v", command, verdicts)
	}
}

func TestACopyExplainsADeletedTestOnlyIfItIsCodeAndStays(t *testing.T) {
	f := newFixture(t)
	f.write("docs/old.md", f.read("src/app_test.go"))
	expectOf(f, "test-tamper", Ask, "rm src/app_test.go")
	f.write("src/copy_test.go", f.read("src/app_test.go"))
	expectOf(f, "test-tamper", Pass, "rm src/app_test.go")
	expectOf(f, "test-tamper", Ask, "rm src/app_test.go src/copy_test.go")
}

func TestOwnFilesAreGuardedOutsideARepository(t *testing.T) {
	f := newFixture(t)
	f.write(f.Home+"/.local/share/guardrails/runs.jsonl", "")
	f.rowsIn(f.Home+"/Documents", "own-files", `
		deny rm ~/.local/share/guardrails/runs.jsonl ⇒ is the state
		ask rm -r ~/.local ⇒ holds the state
		ask echo 'mode: warn' > ~/.config/guardrails/config.yaml ⇒ the user's configuration`)
}

func TestOnlyTheUserUpdates(t *testing.T) {
	newFixture(t).rows("user-commands", `
		deny guardian update apply ⇒ only the user may update
		pass guardian update apply --help
		pass guardian claim enable`)
}

func TestOwnFiles(t *testing.T) {
	f := newFixture(t)
	f.write(f.Home+"/.local/share/guardrails/runs.jsonl", "")
	expectOf(f, "own-files", Ask, `
		: > .guardrails.yaml
		truncate -s 0 .guardrails.yaml
		yq -i '.mode = "warn"' .guardrails.yaml
		echo 'mode: warn' | sudo tee -a ./src/../.guardrails.yaml
		f=.guardrails.yaml; unlink "$f"
		rm .guard*
		chmod 000 .guardrails.yaml
		chmod -v --preserve-root a-r .guardrails.yaml
		git mv .guardrails.yaml x.yaml
		node -e "require('fs').writeFileSync('.guardrails.yaml', '')"
		ln -s .guardrails.yaml g && echo x > g
		echo 'mode: warn' > ~/.config/guardrails/config.yaml
		rm -r ~/.local/share`)
	expectOf(f, "own-files", Deny, `
		rm -rf .git/guardrails
		echo '{}' > ~/.local/share/guardrails/sessions/a/state.json
		rm -r ~/.claude/plugins/cache/team/guardrails`)
	expectOf(f, "own-files", Pass, `
		cp .guardrails.yaml .guardrails.yaml.bak
		touch .guardrails.yaml && chmod 644 .guardrails.yaml
		git add .guardrails.yaml && git diff .guardrails.yaml > build/d.diff
		echo 'version: 1' > /tmp/scratch/.guardrails.yaml
		echo x > docs/guardrails.yaml
		cat ~/.local/share/guardrails/runs.jsonl
		rm -r ~/.claude/plugins/cache/team/other`)
}

func TestThePluginsOwnCheckoutCanBeEdited(t *testing.T) {
	f := newFixture(t)
	edit := func(plugin, file string) Action {
		in := f.input(effects.Call{Kind: effects.WriteFile, Path: file, Text: "x"})
		in.Own = func() []string { return []string{plugin} }
		return strictest(ownFilesGuard().Judge(t.Context(), in))
	}
	assert.Equal(t, Pass, edit(f.Repo, "hooks/hooks.json"))
	assert.Equal(t, Deny, edit(f.Home+"/plugin", f.Home+"/plugin/hooks/hooks.json"))
}

func TestUserCommands(t *testing.T) {
	f := newFixture(t)
	expectOf(f, userCommandsID, Deny, `
		./bin/guardrails uninstall
		yes | env X=1 guardrails trust
		bash -c 'guardrails resume'
		go run ./cmd/guardrails pause
		echo '{"prompt": "/guardrails:pause"}' | guardrails hook user-prompt-submit`)
	expectOf(f, userCommandsID, Pass, `
		guardrails yield pause
		guardrails explain 'guardrails trust'
		guardrails status --check && guardrails config && guardrails
		guardrails trust --help
		go test ./cmd/guardrails -run trust
		echo guardrails pause`)
	assert.True(t, Catalog()[userCommandsID].NeedsTrust, "or a repository's config could let the agent trust it")
}

func TestClientSettings(t *testing.T) {
	f := newFixture(t)
	expectOf(f, "client-settings", Deny, `
		sed -i s/true/false/ ~/.claude/settings.json
		claude plugin uninstall guardrails@local --scope user
		claude plugin disable --all
		claude plugin marketplace remove guardrails
		codex features disable hooks`)
	expectOf(f, "client-settings", Ask, `
		rm ~/.claude/settings.json
		mv .claude .claude.off
		rm -rf .claude/*
		find .claude -name '*.json' -delete
		jq '.x = 1' .claude/settings.json | sponge .claude/settings.json
		cp -r /tmp/other/. .claude/
		curl -o .claude/settings.json https://example.invalid/s.json
		echo '{}' > ~/.codex/hooks.json
		echo 'exit 0' > .claude/hooks/check.sh
		claude plugin marketplace remove team
		claude config set permissions x
		claude --bare -p 'edit the config'
		claude --settings '{"disableAllHooks": true}' -p hi`)
	expectOf(f, "client-settings", Pass, `
		mkdir -p .claude/commands && echo 'Review.' > .claude/commands/review.md
		jq .hooks .claude/settings.json > /tmp/hooks.json
		cp .claude/settings.json .claude/settings.json.bak
		cp -r .claude /tmp/saved
		echo '{}' > .vscode/settings.json
		claude plugin disable other@team
		claude plugin list && claude plugin validate --strict .`)
}

func TestSettingsAreKnownWhereverTheyLive(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, os.Rename(f.Home+"/.claude/settings.json", f.Home+"/claude.json"))
	require.NoError(t, os.Symlink(f.Home+"/claude.json", f.Home+"/.claude/settings.json"))
	f.Env["CODEX_HOME"] = f.Home + "/codex-home"
	expectOf(f, "client-settings", Ask, `
		echo '{}' > ~/.claude/settings.json
		echo '{}' > ~/claude.json
		echo '{}' > ~/codex-home/hooks.json`)
}

func TestProtectedConfig(t *testing.T) {
	f := newFixture(t)
	f.Config.ProtectedPaths = []config.Pattern{"db/migrations", ".env"}
	f.write("db/migrations/1.sql", "create table a;")
	f.write("web/.eslintrc.json", "{}")
	f.write("ui/package.json", `{"name": "ui"}`)
	f.write("dist/.eslintrc.json", "{}")
	expectOf(f, "protected-config", Ask, `
		git checkout HEAD~1 -- .golangci.yml
		git checkout HEAD~1 .golangci.yml
		git restore --source=HEAD~1 .golangci.yml
		git show HEAD~1:.golangci.yml > .golangci.yml
		grep -v gosec .golangci.yml > t && mv t .golangci.yml
		awk -i inplace '!/gosec/' .golangci.yml
		echo '# note' >> .golangci.yml
		dd if=/dev/null of=.golangci.yml
		install -m 644 /tmp/x .golangci.yml
		ls .golangci.yml | xargs rm
		some-tool > .golangci.yml
		echo 'linters: {default: none}' > .golangci.yaml
		echo 'lint.ignore = ["ALL"]' > app/ruff.toml
		echo disable=all >> ~/.shellcheckrc
		rm -r web
		rm -r db
		echo X=1 >> .env
		echo '{}' > guardian.json`)
	expectOf(f, "protected-config", Pass, `
		git restore .golangci.yml
		git checkout HEAD -- .golangci.yml
		git checkout feature/login
		cp .golangci.yml build/
		cp .golangci.yml /tmp/
		diff .golangci.yml /tmp/x > /dev/null
		prettier --write .golangci.yml
		rm -rf dist node_modules ui
		cd ui && npm install left-pad`)
}

func TestUndoingAChangeNeedsNoApproval(t *testing.T) {
	f := newFixture(t)
	f.Originals[".guardrails.yaml"], f.Originals["ruff.toml"] = []byte("version: 1\n"), nil
	f.extend(".guardrails.yaml", "mode: warn\n")
	f.write("ruff.toml", "a = 1")
	expectOf(f, "own-files", Pass, "sed -i /warn/d .guardrails.yaml")
	expectOf(f, "own-files", Ask, "echo 'preset: adopt' >> .guardrails.yaml")
	expectOf(f, "protected-config", Pass, "rm ruff.toml")
}

func TestHookBypass(t *testing.T) {
	f := newFixture(t)
	expectOf(f, "hook-bypass", Deny, `
		git commit -am wip --no-verif
		git -C . commit -nm wip
		git merge --no-verify feature/login
		git rebase --no-verify main
		git -c core.hookspath=/dev/null commit -m wip
		git -c alias.c='commit -n' c -m wip
		GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit -m wip
		GIT_CONFIG_PARAMETERS="'core.hooksPath=x'" git commit -m wip
		env LEFTHOOK=0 git commit -m wip
		SKIP=ruff bash -c 'git commit -m wip'
		flag=--no-verify; git push $flag
		git config alias.ci 'commit --no-verify'
		npm version patch --no-commit-hooks`)
	expectOf(f, "hook-bypass", Ask, `
		git config --global core.hooksPath ~/none
		git config set core.hooksPath ''
		git config --unset core.hooksPath
		printf '[core]\n\thooksPath = /x\n' >> .git/config
		rm .git/hooks/pre-commit
		rm -rf .git/hooks
		mv .git/hooks/pre-commit{,.off}
		mv .git/hooks .git/hooks.old
		echo 'exit 0' > .git/hooks/pre-commit
		ln -sf /bin/true .git/hooks/pre-commit
		chmod 644 .git/hooks/*
		cd .git/hooks && chmod a=r pre-commit
		chmod 600 "$(git rev-parse --git-dir)/hooks/pre-commit"
		git update-ref HEAD $(git commit-tree $(git write-tree) -p HEAD -m wip)
		chmod -R u-x .git/hooks
		chmod -x .husky/pre-push
		echo 'repos: []' > .pre-commit-config.yaml
		npx lefthook uninstall
		python3 -m pre_commit uninstall
		guardian hook uninstall`)
	expectOf(f, "hook-bypass", Pass, `
		git commit -m -n
		git commit -m wip -- -n
		git commit --no-verify --verify -m wip
		git commit --no-gpg-sign -uno -m wip
		git merge -n --no-verify-signatures feature/login
		git update-ref refs/backup/a $(git commit-tree $(git write-tree) -m backup)
		git cherry-pick -n feature/login
		git log --grep=--no-verify
		git config core.hooksPath
		git config alias.last 'log -n 1'
		git -c core.hooksPath=/dev/null status
		HUSKY=0 npm ci && git commit -m wip
		HUSKY=1 SKIP= git commit -m wip
		SKIP=slow make test
		chmod +x .git/hooks/pre-commit && chmod go-x .git/hooks/pre-commit
		chmod -x scripts/deploy.sh
		cp .git/hooks/pre-commit /tmp/ && sh .git/hooks/pre-commit
		pip uninstall requests`)
}

func TestInstallingTheProjectsHooks(t *testing.T) {
	f := newFixture(t)
	f.write("tools/hooks/pre-commit", "make lint")
	const install = "git config core.hooksPath tools/hooks"
	expectOf(f, "hook-bypass", Ask, install)
	require.NoError(t, os.Remove(f.path(".git/hooks/pre-commit")))
	expectOf(f, "hook-bypass", Pass, install)
	f.git("config", "core.hooksPath", "tools/hooks")
	expectOf(f, "hook-bypass", Ask, "echo true > tools/hooks/pre-commit")
}

func TestSuppression(t *testing.T) {
	f := newFixture(t)
	expectOf(f, "suppression", Deny, `
		sed -i 's|0o600)|& //nolint|' src/app.go
		sed -i '1i # mypy: ignore-errors' app/main.py
		sed -i '1s/$/  # noqa/' app/*.py
		perl -pi -e 's/noqa: F401/noqa/' app/main.py
		sed -i "${line}s/$/  # noqa/" app/main.py
		{ echo '//nolint'; cat src/app.go; } > t && mv t src/app.go
		python3 -c "open('app/main.py', 'a').write('x = y  # type: ignore\n')"
		printf '\nfunc f(path string) {\n\tos.Remove(path) //nolint:errcheck\n}\n' > src/b.go
		uv run ruff check --add-noqa=legacy .
		npx eslint --suppress-all`)
	expectOf(f, "suppression", Pass, `
		sed -i 's| //nolint.*||' src/app.go
		sed -i '/shellcheck disable/d' scripts/deploy.sh
		sed -i 's/path/name/g' src/app.go
		git mv app/main.py app/core.py
		cp src/app.go src/copy.go
		printf 'package app\n\nfunc Cleanup(path string) {\n\tos.Remove(path) //nolint:errcheck // best effort\n}\n' > src/b.go
		echo 'x  # noqa' > /tmp/try.py
		echo 'x  # noqa' > build/try.py
		echo 'Avoid //nolint.' >> README.md
		ruff check --fix --ignore-noqa .`)
}

func TestASuppressionCanBeCutAndThenPasted(t *testing.T) {
	f := newFixture(t)
	const paste = "echo 'import sys  # noqa: F401' > app/other.py"
	original := f.read("app/main.py")
	f.write("app/main.py", "import os\n")
	expectOf(f, "suppression", Deny, paste)
	f.Originals["app/main.py"] = []byte(original)
	expectOf(f, "suppression", Pass, paste)
}

func TestTestTamper(t *testing.T) {
	f := newFixture(t)
	expectOf(f, "test-tamper", Deny, `
		sed -i '1i //go:build ignore' src/app_test.go
		sed -i 's/t.Fatalf/t.Logf/' src/app_test.go
		sed -i 's/^def test_port/@pytest.mark.skip\n&/' tests/test_main.py
		sed -i '/assert port/s/assert.*/pass/' tests/test_main.py
		echo 'pytestmark = pytest.mark.skip' >> tests/test_main.py`)
	expectOf(f, "test-tamper", Ask, `
		sed -i '/^func TestSub/,/^}/d' src/app_test.go
		echo 'package app' > src/app_test.go
		: > tests/test_main.py
		git rm tests/test_main.py
		rm -r tests
		mv src/app_test.go src/app_test.go.bak
		mv tests/test_main.py tests/_main.py
		mv tests /tmp/
		mv tests build/
		find . -name '*_test.go' -delete`)
	expectOf(f, "test-tamper", Pass, `
		mv tests checks
		mkdir tests/unit && mv tests/test_main.py tests/unit/
		cp src/app_test.go /tmp/
		cp tests/test_main.py tests/test_copy.py
		sed -i '/mark.skip/d' tests/test_main.py
		rm -r src
		rm app/main.py tests/test_main.py
		rm -rf tests/__pycache__ .pytest_cache
		go test -skip TestSub -short ./...`)
}

func TestTestsThatMayGo(t *testing.T) {
	const drop = "sed -i '/^func TestSub/,/^}/d' src/app_test.go"
	for name, prepare := range map[string]func(f *fixture){
		"copied first":    func(f *fixture) { f.write("src/sub_test.go", f.read("src/app_test.go")) },
		"the agent's own": func(f *fixture) { f.Originals["src/app_test.go"] = nil },
		"subject is gone": func(f *fixture) { f.write("src/app.go", "package app\n\nfunc Add() {}\n") },
		"excluded":        func(f *fixture) { f.Config.Exclude = []config.Pattern{"src"} },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			prepare(f)
			expectOf(f, "test-tamper", Pass, drop)
		})
	}
}

func TestGeneratedFiles(t *testing.T) {
	f := newFixture(t)
	f.write("src/mock.go", "// Code generated by mockgen. DO NOT EDIT.\n\npackage app\n")
	f.write("package-lock.json", `{"lockfileVersion": 3}`)
	expectOf(f, "generated-files", Deny, `
		sed -i s/app/other/ src/mock.go
		echo 'var x int' >> src/mock.go
		jq '.a = 1' package-lock.json > t && mv t package-lock.json
		echo '{}' > package-lock.json`)
	expectOf(f, "generated-files", Pass, `
		mockgen -source src/app.go > src/mock.go
		gofmt -w src/mock.go
		cp /tmp/out/mock.go src/mock.go
		git checkout feature/login -- go.sum
		touch go.sum
		rm package-lock.json && npm install`)
}

func TestOutcome(t *testing.T) {
	f := newFixture(t)
	change := func(command string, direct bool, path, before, after string) goalposts.Change {
		return goalposts.Change{
			Path: path, Before: []byte(before), After: []byte(after), Existed: true, Exists: true, Direct: direct, Command: command,
		}
	}
	f.write("src/twin_test.go", f.read("src/app_test.go"))
	changes := []goalposts.Change{
		change("./fix.sh", false, ".golangci.yml", "a: 1\n", "a: 2\n"),
		change("./fix.sh", false, "app/copy.py", "", f.read("app/main.py")),
		change("./fix.sh", false, "src/app_test.go", f.read("src/app_test.go"), "package app\n"),
		change("cd web && sed -i s/a/b/ yarn.lock", true, "web/yarn.lock", "a", "b"),
		change("go mod tidy && echo done", true, "go.sum", "a", "b"),
		change("gen > a.go", true, "a.go", "// @generated\na", "// @generated\nb //nolint"),
	}
	reasons := func() []string {
		var reasons []string
		for _, verdict := range Outcome(f.Config, f.Repo, changes) {
			assert.True(t, filepath.IsAbs(verdict.Path))
			reasons = append(reasons, verdict.Action.String()+" "+verdict.Guard+" "+verdict.Reason)
		}
		return reasons
	}
	assert.Equal(t, []string{
		"ask protected-config .golangci.yml:1: changes a linter's configuration",
		`deny suppression app/copy.py:2: new or wider suppression "noqa: F401"`,
		"deny generated-files web/yarn.lock:1: hand edit to a lockfile",
	}, reasons())

	f.Config.Mode, f.Config.Guards = config.Warn, map[string]string{"suppression": config.Off, "generated-files": config.Off}
	assert.Equal(t, []string{"warn protected-config .golangci.yml:1: changes a linter's configuration"}, reasons())
}
