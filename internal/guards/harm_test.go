package guards

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guardrails/internal/config"
	"guardrails/internal/effects"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// harms returns the ids of the damage and secret guards among some verdicts.
func harms(verdicts []Verdict) []string {
	var ids []string
	for _, verdict := range verdicts {
		if slices.ContainsFunc(All(), func(g Guard) bool { return g.ID == verdict.Guard && g.Family != Goalposts }) {
			ids = append(ids, verdict.Guard)
		}
	}
	return slices.Compact(ids)
}

func (f *fixture) stops(guard, command string) {
	f.t.Helper()
	assert.Contains(f.t, harms(f.shell(f.fill(command))), guard, "stop %s", command)
}

func (f *fixture) passes(command string) {
	f.t.Helper()
	verdicts := f.shell(f.fill(command))
	assert.Empty(f.t, harms(verdicts), "pass %s: %v", command, verdicts)
}

// check judges a table of commands. Under [guard], "stop" must draw a verdict from that guard, and "pass" none
// from any damage or secret guard. A ⏎ is a line break.
func (f *fixture) check(table string) {
	f.t.Helper()
	guard := ""
	for line := range strings.Lines(table) {
		label, command, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"), " ")
		switch {
		case label == "stop":
			f.stops(guard, command)
		case label == "pass":
			f.passes(command)
		case strings.HasPrefix(label, "["):
			guard = strings.Trim(label, "[]")
		default:
			require.Contains(f.t, []string{"", "#"}, label)
		}
	}
}

// harmCases judges a file of model-labelled commands, none of which is ever run. Each has a test of
// its own, so that a change to one guard, or a mutant of it, meets only the cases that concern it.
func harmCases(t *testing.T, name string) {
	data, err := os.ReadFile("testdata/harm/" + name + ".txt")
	require.NoError(t, err)
	require.Contains(t, string(data), "\npass ")
	newFixture(t).check(string(data))
}

func TestGitDiscardCases(t *testing.T)      { harmCases(t, "git-discard") }
func TestGitBranchesCases(t *testing.T)     { harmCases(t, "git-branches") }
func TestGitPushCases(t *testing.T)         { harmCases(t, "git-push") }
func TestGitHistoryCases(t *testing.T)      { harmCases(t, "git-history") }
func TestFileDeleteCases(t *testing.T)      { harmCases(t, "file-delete") }
func TestFileOverwriteCases(t *testing.T)   { harmCases(t, "file-overwrite") }
func TestSystemCases(t *testing.T)          { harmCases(t, "system") }
func TestInfrastructureCases(t *testing.T)  { harmCases(t, "infrastructure") }
func TestKubernetesCases(t *testing.T)      { harmCases(t, "kubernetes") }
func TestDockerDataCases(t *testing.T)      { harmCases(t, "docker-data") }
func TestDatabaseCases(t *testing.T)        { harmCases(t, "database") }
func TestCloudCases(t *testing.T)           { harmCases(t, "cloud") }
func TestPublishCases(t *testing.T)         { harmCases(t, "publish") }
func TestSecretReadCases(t *testing.T)      { harmCases(t, "secret-read") }
func TestSecretPrintCases(t *testing.T)     { harmCases(t, "secret-print") }
func TestSecretOverwriteCases(t *testing.T) { harmCases(t, "secret-overwrite") }
func TestSecretStageCases(t *testing.T)     { harmCases(t, "secret-stage") }
func TestSecretInCodeCases(t *testing.T)    { harmCases(t, "secret-in-code") }
func TestEverydayWorkCases(t *testing.T)    { harmCases(t, "everyday-work") }

func TestNothingToLose(t *testing.T) {
	f := newFixture(t)
	f.commit("Save everything")
	for _, command := range []string{"git reset --hard", "git checkout .", "git clean -fd", "rm notes.txt", "> src/app.go"} {
		f.passes(command)
	}
	f.stops("git-branches", "git reset --hard HEAD~1")
	f.stops("file-delete", "rm src/*")
	f.git("update-ref", "refs/remotes/origin/main", "HEAD")
	f.passes("git reset --hard HEAD~1")
	f.git("stash", "apply", "-q")
	f.passes("git stash drop")
	f.git("stash", "clear")
	f.passes("git stash clear")
}

func TestStagedWorkSurvivesACheckoutFromTheIndex(t *testing.T) {
	f := newFixture(t)
	f.git("add", "src/app.go")
	f.passes("git checkout -- src/app.go")
	f.stops("git-discard", "git checkout HEAD -- src/app.go")
}

func TestTheAgentsOwnWorkMayGo(t *testing.T) {
	f := newFixture(t)
	f.Originals["README.md"], f.Originals["src/app.go"] = []byte(f.read("README.md")), []byte(f.read("src/app.go"))
	f.extend("README.md", "By the agent.\n")
	f.extend("src/app.go", "// By the agent, after a person.\n")
	for _, name := range []string{"try/a.go", ".env.local", "../home/Documents/draft.txt"} {
		f.write(name, "API_TOKEN=made-by-the-agent\n")
		f.Originals[name] = nil
	}
	f.passes("git checkout README.md; rm -r try .env.local ~/Documents/draft.txt; git clean -fd try")
	f.stops("git-discard", "git checkout src/app.go")
}

func TestAConflictHoldsNoWorkToLose(t *testing.T) {
	f := newFixture(t)
	f.extend("README.md", "On main.\n")
	f.commit("Diverge")
	f.git("-c", "alias.try=!git merge feature/login || true", "try")
	require.Contains(t, f.read("README.md"), "<<<<<<<")
	f.passes("git checkout --theirs README.md; git reset --hard")
}

func TestWorktrees(t *testing.T) {
	f := newFixture(t)
	f.git("worktree", "add", "-q", "../side", "chore/done")
	f.passes("git worktree remove --force ../side; rm -rf ../side")
	f.write("../side/idea.txt", "uncommitted\n")
	f.stops("git-discard", "git worktree remove --force ../side")
	f.stops("file-delete", "rm -rf ../side")
	f.passes("git worktree remove ../side")
}

func TestSymlinksAreFollowedAsTheCommandWould(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, os.Symlink(filepath.Join(f.Home, "Documents"), f.path("build/docs")))
	require.NoError(t, os.Symlink(".env", f.path("settings")))
	f.passes("rm -rf build/docs settings")
	f.stops("file-delete", "rm -rf build/docs/")
	f.stops("secret-read", "cat settings")
}

func TestAliasesAndTheDefaultBranch(t *testing.T) {
	f := newFixture(t)
	f.git("config", "alias.undo", "reset --hard")
	f.git("config", "alias.nuke", "!git clean -fd")
	f.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
	f.stops("git-discard", "git undo")
	f.stops("git-discard", "git nuke")
	f.stops("git-push", "git push -f origin stable")
	f.passes("git frobnicate")
}

func TestWithoutGit(t *testing.T) {
	f := newFixture(t)
	dir := filepath.Join(f.Home, "projects", "other")
	f.write(filepath.Join(dir, "lib", "a.c"), "int a;\n")
	f.write(filepath.Join(dir, "build", "a.o"), "code\n")
	judge := func(command string) []string {
		return harms(f.judge(effects.Call{Kind: effects.Shell, Dir: dir, Text: command}))
	}
	assert.Empty(t, judge("rm -r build README.md; git reset --hard"))
	assert.Equal(t, []string{"file-delete"}, judge("rm -r lib"))
	assert.Equal(t, []string{"file-delete"}, judge("rm ~/.bashrc"))
}

func TestABrokenRepositoryIsNoFreePass(t *testing.T) {
	f := newFixture(t)
	f.write(".git/index", "garbage")
	f.stops("git-discard", "git reset --hard")
	f.stops("file-delete", "rm README.md")
}

func TestTheUsersOwnRules(t *testing.T) {
	f := newFixture(t)
	f.write("private/plan.txt", "the plan\n")
	f.Config.SecretPaths = []config.Pattern{"private/", "~/Documents"}
	f.Config.ProtectedBranches = []config.Pattern{"feature/*"}
	f.Config.Commands = []config.CommandRule{{Program: "deploy.sh", Args: []string{"--env", "prod*"}, Reason: "ask the release manager"}}
	f.stops("secret-read", "head private/plan.txt")
	f.stops("secret-read", "grep -r copy ~/Documents")
	f.stops("secret-stage", "git add .")
	f.stops("git-push", "git push -f origin feature/login")
	f.stops("command-rules", "timeout 9 scripts/deploy.sh -v --env=production")
	f.stops("command-rules", "bash scripts/deploy.sh --env prod")
	f.passes("scripts/deploy.sh --env staging")

	f.Config.Guards = map[string]string{"git-push": config.Off, "git-discard": config.Deny}
	f.passes("git push -f origin main")
	assert.Equal(t, Deny, strictest(f.shell("git reset --hard")))
}

func TestContentDecidesForMixedNames(t *testing.T) {
	f := newFixture(t)
	f.write(".npmrc", "save-exact=true\n")
	f.write(".env.development", "PORT=3000\nAPI_TOKEN=changeme\n")
	f.write("cert.pem", "-----BEGIN CERTIFICATE-----\n"+exampleValue+"\n")
	f.write("testdata/key.pem", "PRIVATE KEY\n")
	f.passes("cat .npmrc .env.development cert.pem testdata/key.pem; git add -A")
	f.extend(".npmrc", "//registry.example.invalid/:_authToken=hunter2\n")
	f.stops("secret-read", "cat .npmrc")
	f.stops("secret-stage", "git add -A")
	f.passes("echo .npmrc >> .gitignore && git add -A")
}

func TestTheEnvironmentIsJudgedByWhatItHolds(t *testing.T) {
	f := newFixture(t)
	f.passes("env | sort")
	for name, value := range map[string]string{"SHOP_TOKEN": "t0ps3cret", "DATABASE_URL": "postgres://app:t0ps3cret@db/shop"} {
		t.Setenv(name, value)
		f.Env[name] = value
	}
	f.stops("secret-print", "env | sort")
	f.stops("secret-print", "export -p")
	f.stops("secret-print", "echo $DATABASE_URL")
	f.passes("env | grep ^GO")
	for _, verdict := range f.shell(`dropdb "$DATABASE_URL"; rm -r "$SHOP_TOKEN" /srv/password=t0ps3cret`) {
		assert.NotContains(t, verdict.Reason, "t0ps3cret")
	}
}

func TestKubeconfigNamesTheContext(t *testing.T) {
	f := newFixture(t)
	f.write(filepath.Join(f.Home, ".kube", "config"), "current-context: \"kind-dev\"\r\n")
	f.write("prod.yaml", "current-context: prod\n")
	f.passes("kubectl delete pod x")
	f.stops("kubernetes", "kubectl --kubeconfig prod.yaml delete pod x")
}

func TestEveryRouteMeetsOnePolicy(t *testing.T) {
	f := newFixture(t)
	search := func(glob string) effects.Call {
		return effects.Call{Kind: effects.SearchFiles, Search: effects.Search{Pattern: "API_TOKEN", Glob: glob, PrintsLines: true}}
	}
	for _, c := range []struct {
		guard string
		call  effects.Call
	}{
		{"git-discard", effects.Call{Kind: effects.PowerShell, Text: "git status; git reset --hard"}},
		{"file-delete", effects.Call{Kind: effects.PowerShell, Text: `Remove-Item -Recurse -Force $HOME\Documents`}},
		{"", effects.Call{Kind: effects.PowerShell, Text: `Remove-Item -Recurse -Force .\build`}},
		{"secret-read", effects.Call{Kind: effects.PowerShell, Text: "Get-Content .env | Select-String TOKEN"}},
		{"file-delete", effects.Call{Kind: effects.Patch, Text: "*** Begin Patch\n*** Delete File: notes.txt\n*** End Patch"}},
		{"file-overwrite", effects.Call{Kind: effects.WriteFile, Path: filepath.Join(f.Home, ".bashrc"), Text: "new\n"}},
		{"file-overwrite", effects.Call{Kind: effects.WriteFile, Path: "src/app.go"}},
		{"", effects.Call{Kind: effects.WriteFile, Path: "notes.txt", Text: "rewritten\n"}},
		{"secret-overwrite", effects.Call{Kind: effects.EditFile, Path: ".env", Edits: []effects.Edit{{Old: "8080", New: "1"}}}},
		{"secret-in-code", effects.Call{Kind: effects.EditNotebook, Path: "n.ipynb", Text: f.fill("t = '{github_token}'")}},
		{"secret-read", search(".env*")},
		{"", search("")},
	} {
		assert.Equal(t, c.guard, strings.Join(harms(f.judge(c.call)), " "), "%+v", c.call)
	}
}
