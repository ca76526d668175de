package guards

import (
	"strings"
	"testing"

	"guardrails/internal/effects"

	"github.com/stretchr/testify/assert"
)

func TestACommittedKeyCanBeRestored(t *testing.T) {
	f := newFixture(t)
	f.write("tests/certs/server.p12", "made up")
	f.stops("secret-overwrite", "openssl genrsa -out tests/certs/server.p12")
	f.commit("Add a test key")
	f.passes("openssl genrsa -out tests/certs/server.p12")
	f.passes("rm tests/certs/server.p12")
	f.stops("secret-overwrite", "rm .env")
}

func TestAddingAFileThatIsThereReplacesIt(t *testing.T) {
	f := newFixture(t)
	add := func(name string) []string {
		return harms(f.judge(effects.Call{Kind: effects.Patch, Text: "*** Begin Patch\n*** Add File: " + name + "\n+new\n*** End Patch"}))
	}
	assert.Equal(t, []string{"file-overwrite"}, add("notes.txt"))
	assert.Empty(t, add("README.md"))
}

func TestBranchQuestionsAreBounded(t *testing.T) {
	f := newFixture(t)
	f.passes(strings.Repeat("git branch -D chore/done\n", 2*maxBranchMoves))
	f.stops("git-branches", "for i in {0..200}; do git branch -D old-$i; done")
}

func TestManifestEditsThroughNpm(t *testing.T) {
	f := newFixture(t)
	f.write("package.json", `{"scripts": {"lint": "eslint ."}, "eslintConfig": {"root": true}}`)
	expectOf(f, "protected-config", Ask, `
		npm pkg set scripts.lint=true
		npm pkg delete eslintConfig
		pnpm pkg set --json jest.coverageThreshold.global.lines=0`)
	expectOf(f, "protected-config", Pass, `
		npm pkg set name=demo scripts.build=tsc
		npm pkg get eslintConfig
		cd src && npm pkg delete eslintConfig`)
}

func FuzzSQL(f *testing.F) {
	for _, seed := range []string{"WITH a AS (DELETE FROM t) SELECT ')'", "DO $x$ BEGIN DROP TABLE \"a\"; END $x$", "\\d\n-- a\n/* b */ ALTER TABLE t DROP"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		sqlHarm(sql)
		assert.Empty(t, sqlHarm("SELECT '"+strings.ReplaceAll(sql, "'", "''")+"'"), "a string is data")
	})
}
