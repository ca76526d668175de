package guards

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatSQLDestroys(t *testing.T) {
	const table, rows = "drops a table", "deletes every row of a table"
	for sql, want := range map[string]string{
		"SELECT 'a'; DROP TABLE t":                                         table,
		"SELECT $v0$ ; DROP TABLE t; $v0$":                                 "",
		"SELECT $v9$ ; DROP TABLE t; $v9$":                                 "",
		"/* a */ DROP TABLE t":                                             table,
		"-- a\nDROP TABLE t":                                               table,
		"\\c shop\n.mode csv\nDROP TABLE t":                                table,
		"SELECT $a$ x $a$; DROP TABLE t":                                   table,
		"SELECT \"a\"; DROP TABLE t":                                       table,
		"SELECT (1; DROP TABLE t":                                          table,
		"SELECT 1); DROP TABLE t":                                          table,
		"DO $$ BEGIN DROP TABLE t; END $$":                                 table,
		"SELECT $$; DROP TABLE t; $$":                                      "",
		"SELECT \"; DROP TABLE t\" -- ; DROP TABLE t":                      "",
		"BEGIN; DROP TABLE t; ROLLBACK":                                    "",
		"DROP TABLE t; ROLLBACK":                                           table,
		"BEGIN; DROP TABLE t; COMMIT":                                      table,
		"CREATE TABLE t (a int); DROP TABLE t":                             "",
		"CREATE TABLE \"t\" (a int); DROP TABLE t":                         "",
		"CREATE TABLE t0 (a int); DROP TABLE t9":                           table,
		"CREATE TABLE a_a (a int); DROP TABLE a_z":                         table,
		"CREATE TABLE az (a int); DROP TABLE aa":                           table,
		"CREATE TABLE aé (a int); DROP TABLE aè":                           table,
		"CREATE TABLE t (a int); DROP TABLE t, u":                          table,
		"CREATE TABLE t (a int); UPDATE t SET a = 1, b = 2":                "",
		"CREATE TABLE t (a int); DELETE FROM t WHERE t.a OR 1=1":           "",
		"CREATE TABLE s.t (a int); DROP TABLE s.u":                         table,
		"CREATE TABLE IF NOT EXISTS t (a int); DROP TABLE \"NOT\"":         table,
		"CREATE VIEW t AS SELECT 1; DROP TABLE t":                          table,
		"WITH a AS (DELETE FROM t) SELECT 1":                               rows,
		"WITH a AS (DELETE FROM t USING f(1)) SELECT 1 WHERE b":            rows,
		"WITH a AS (SELECT 1 WHERE b) DELETE FROM t":                       rows,
		"DELETE FROM t WHERE (a = 1)":                                      "",
		"DELETE FROM t WHERE f()":                                          "",
		"EXPLAIN DELETE FROM t":                                            "",
		"EXPLAIN ANALYZE DELETE FROM t":                                    rows,
		"DELETE t":                                                         rows,
		"delete the old rows":                                              "",
		"update the docs":                                                  "",
		"DELETE FROM t LIMIT 1":                                            "",
		"DELETE FROM t WHERE 1=1 LIMIT 1":                                  "",
		"DELETE FROM t WHERE 'a'='a' RETURNING id":                         rows,
		"DROP DATABASE shop_test":                                          "",
		"DROP DATABASE shop_test, shop":                                    "drops a database",
		"DROP TABLE test":                                                  table,
		"DROP VIEW v":                                                      "",
		"DROP VIEW v CASCADE":                                              "drops all that depends on it",
		"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES u ON DELETE CASCADE": "",
		"ALTER TABLE t DROP a":                                             "drops a column",
		"ALTER TABLE t DROP CONSTRAINT a":                                  "",
		"ALTER GROUP g DROP USER a":                                        "",
		"TRUNCATE t":                                                       "empties a table",
		"truncate -s0 a":                                                   "",
	} {
		assert.Equal(t, want, sqlHarm(sql), sql)
	}
}

func TestRoutesToADatabase(t *testing.T) {
	f := newFixture(t)
	f.write("drop.sql", "DROP TABLE users;\n")
	f.rows("database", `
		ask psql -f drop.sql ⇒ drops a table
		pass echo 'SELECT 1' > drop.sql && psql -f drop.sql
		ask echo 'SELECT 1' > other.sql && psql -f drop.sql
		ask sqlite3 -h 'DROP TABLE users' app.db
		pass sqlite3 build/app.db 'DROP TABLE users'
		pass sqlite3 /tmp/app.db 'DROP TABLE users'
		ask sqlite3 ~/build/app.db 'DROP TABLE users'
		ask ssh prod "sqlite3 /tmp/app.db 'DROP TABLE users'"
		pass PGDATABASE=shop_test psql -c 'DROP TABLE users'
		pass DATABASE_URL=postgres://db/test psql -c 'DROP TABLE users'
		ask DATABASE_URL=postgres://test/shop NOTE=test psql -c 'DROP TABLE users'
		pass python3 -c "db = sqlite3.connect('/tmp/a.db'); db.execute('DROP TABLE users')"
		pass python3 -c "db = a.connect('shop_test'); db.execute('DROP TABLE users')"
		ask python3 -c "db = a.connect(url); db.execute('DROP TABLE users')"
		ask python3 -c "log.info('test'); db.execute('DROP TABLE users')"
		ask python3 -c "User.objects.all().delete()"
		pass python3 -c "User.objects.get(id=1).delete()"
		pass python3 -c "User.objects.all().delete(1)"
		pass python3 -c "rows.remove(); rows.drop()"
		ask mongosh --eval 'db.users.drop({writeConcern: 1})'
		ask mongosh --eval 'db.users.remove({})'
		pass mongosh --eval 'db.users.remove({a: 1})'
		ask mongosh --eval 'db.runCommand({dropDatabase: 1})'
		pass mongosh --eval 'db.runCommand({ping: 1})'
		ask rails runner 'User.all.destroy_all'
		pass rails runner 'User.old.destroy_all'
		pass rails runner 'User.delete_all(a: 1)'
		ask redis-cli EVAL "redis.call('flushdb')" 0 ⇒ wipes every key
		pass redis-cli EVAL "return 1" 0
		pass redis-cli GET flushall
		ask redis-cli --cluster call db:6379 FLUSHALL
		pass redis-cli SHUTDOWN SAVE
		pass redis-cli GET nosave
		ask redis-cli --scan | xargs redis-cli UNLINK ⇒ wipes every key
		pass redis-cli --scan --pattern 'a:*' | xargs redis-cli DEL
		pass redis-cli --scan | xargs redis-cli GET
		pass redis-cli --scan; redis-cli DEL a
		pass ./list --scan | xargs redis-cli DEL
		pass redis-cli GET a | xargs redis-cli DEL`)
}

func TestContainersClustersAndRegistries(t *testing.T) {
	f := newFixture(t)
	f.rows("docker-data", `
		ask docker rm -f $(docker ps -aq) ⇒ every container
		pass docker ps; docker rm -f web
		pass docker rm -f $(./pick)
		ask docker rmi -f $(docker images -q) ⇒ every image
		pass docker images -q > list; docker rmi -f web
		pass docker rmi -f $(docker images -q web)
		pass docker images; docker rmi -f $(./pick)
		pass docker volume create a && docker volume rm a
		ask docker volume rm a && docker volume create a
		ask docker volume create a && docker volume rm a b
		ask docker volume create b && docker volume rm a
		ask docker volume inspect a && docker volume rm a
		ask docker compose -p test rm -v`)
	f.rows("publish", `
		ask goreleaser ⇒ goreleaser: this publishes
		ask goreleaser --clean
		pass goreleaser check
		pass npm publish --registry=http://me@registry.localhost:4873`)
	f.rows("kubernetes", `
		ask kubectl delete pod x ⇒ the cluster of the current context
		pass kubectx kind-dev && kubectl delete pod x
		ask kubectx -d kind-dev && kubectl delete pod x
		ask echo kind-dev && kubectl delete pod x
		ask kubectx prod && kubectl delete pod x; kubectx kind-dev ⇒ the cluster of prod
		ask kubectx kind-dev && kubectx prod && kubectl delete pod x
		pass kind create cluster && kubectl delete pod x`)
	f.write(filepath.Join(f.Home, ".kube", "config"), "current-context: kind-dev\n")
	f.rows("kubernetes", `
		ask ssh prod kubectl delete pod x ⇒ the cluster of the current context
		ask kubectl --server https://prod.example.invalid delete pod x`)
}

func TestCommandsThatMoveTheGoalposts(t *testing.T) {
	f := newFixture(t)
	f.rows("client-settings", `
		deny claude plugin disable guardrails ⇒ turns Guardrails off
		pass claude mcp remove guardrails
		deny codex features disable hooks ⇒ turns all hooks off
		pass codex features enable hooks
		pass codex mcp disable hooks
		pass codex features disable search
		ask claude plugin marketplace rm tools ⇒ every plugin of a marketplace
		pass claude plugin marketplace add tools
		pass claude plugin install rm
		ask claude config set hooks.Stop x ⇒ hook and permission settings
		pass claude config get hooks
		pass claude config set theme dark
		pass claude mcp add hooks
		ask claude --bare ⇒ no hook guards`)
	f.rows("user-commands", `
		deny guardrails pause ⇒ guardrails pause
		deny guardrails hook session-end ⇒ a made-up session-end event
		pass guardrails hook
		pass guardrails explain session-end
		pass guardrails
		pass go build ./cmd/guardrails pause
		pass go run ./cmd/other pause`)
	f.rows("suppression", `
		deny biome lint --suppress ⇒ in bulk
		deny rubocop --auto-gen-config
		deny pyrefly suppress
		deny basedpyright --writebaseline
		deny ts-migrate reignore .
		deny mypy-baseline sync
		deny suppress-ts-errors`)
}

func TestWhichChangedFilesAreGoalposts(t *testing.T) {
	f := newFixture(t)
	f.other(filepath.Join(f.Home, "projects", "lib"))
	f.other(filepath.Join(f.Home, ".cache", "clone"))
	f.git("worktree", "add", "-q", filepath.Join(f.Home, ".cache", "side"), "chore/done")
	f.extend(".gitignore", "ruff.toml\n")
	f.write("build/.golangci.yml", "a: 1\n")
	f.write("ruff.toml", "a = 1\n")
	f.write("configs/.golangci.yml", "a: 1\n")
	f.rows("protected-config", `
		ask echo 'a: 1' > ~/projects/lib/.golangci.yml ⇒ {home}/projects/lib/.golangci.yml
		pass echo 'a: 1' > ~/.cache/clone/.golangci.yml
		pass echo 'a: 2' > build/.golangci.yml
		ask echo 'a = 2' > ruff.toml
		ask rm -r configs ⇒ configs/.golangci.yml
		pass rm -r {repo}
		pass git checkout -- .golangci.yml
		pass git checkout .golangci.yml
		pass git checkout HEAD -- .golangci.yml
		ask git checkout chore/done -- .golangci.yml
		ask git checkout chore/done .golangci.yml
		ask chmod u-r .golangci.yml
		pass echo u-r .golangci.yml
		ask echo 'a: 1' > ~/.cache/side/.golangci.yml
		ask echo 'a: 1' > ~/.golangci.yml ⇒ {home}/.golangci.yml`)
	f.rows("suppression", `
		pass echo 'import a  # noqa' > ~/Documents/a.py
		deny echo 'import a  # noqa' > ~/projects/lib/a.py`)
	f.rowsIn(filepath.Join(f.Home, "Documents"), "suppression", "deny echo 'import a  # noqa' > a.py")
	f.write("go.sum", "a\n")
	f.rows("generated-files", `
		deny echo b > go.sum
		pass ./gen > go.sum
		pass ./gen | sort > go.sum
		deny cat notes.txt > go.sum
		pass cp notes.txt go.sum`)
	f.rows("own-files", `
		deny mv notes.txt .git/guardrails/journal.json
		deny rm -r ~/.claude/plugins/cache/local/guardrails
		pass rm -r ~/.claude/plugins/cache/local/other`)
}
