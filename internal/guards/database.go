package guards

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func database() Guard {
	return Guard{
		ID: "database", Family: Damage,
		Doc: "Asks before a SQL, Redis or Mongo client drops, truncates, flushes, or deletes or updates every row, whether the statement is " +
			"an argument, a pipe, a file or part of a one-liner, and before an ORM resets a database. Test databases and transactions that roll back pass.",
		Examples: []Example{
			{"echo 'DELETE FROM users' | psql shop", Ask, "there is no WHERE"},
			{"docker exec db redis-cli flushall", Ask, "it wipes every key"},
			{"bin/rails db:reset", Ask, "it drops the database"},
			{`psql shop -c "SELECT * FROM log WHERE q = 'DROP TABLE t'"`, Pass, "the words are in a string"},
			{"dropdb shop_test", Pass, "a test database"},
		},
		Judge: askAbout("narrow it with a condition, or use a test database", databaseHarm),
	}
}

const (
	dropsData  = "drops a database or its data"
	sqlClients = "psql pgcli mysql mariadb mycli sqlite3 litecli duckdb sqlcmd sqlplus clickhouse clickhouse-client cockroach cqlsh snowsql usql bq"
	sqlOptions = "-c -e -f -h -U -u -d -D -P -q -Q -i -S --command --execute --file --host --port --dbname --database --query --user --username"
)

var resetUsages = []usage{
	{programs: "dropdb dropuser pg_dropcluster", does: dropsData},
	{programs: "mysqladmin", words: "drop", does: dropsData},
	{programs: "pg_restore", with: "--clean -c", does: dropsData},
	{programs: "mongorestore mongoimport", with: "--drop", does: dropsData},
	{programs: "prisma", words: "migrate reset", does: dropsData},
	{programs: "prisma", words: "db push", with: "--force-reset --accept-data-loss", does: dropsData},
	{programs: "rails rake", words: "… db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:schema:load|db:truncate_all|db:seed:replant", does: dropsData},
	{programs: "manage.py django-admin django", words: "flush|reset_db|reset_schema", does: dropsData},
	{programs: "manage.py django-admin django", words: "migrate * zero", does: dropsData},
	{programs: "artisan sail", words: "… migrate:fresh|migrate:reset|migrate:refresh|db:wipe", does: dropsData},
	{programs: "console symfony", words: "… doctrine:database:drop|doctrine:schema:drop", does: dropsData},
	{programs: "alembic flask", words: "… downgrade base", does: dropsData},
	{programs: "npm pnpm yarn bun", words: "… db:reset|db:drop|db:wipe", does: dropsData},
	{programs: "mix", words: "ecto.drop|ecto.reset", does: dropsData},
	{programs: "sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm", words: "db:drop|db:migrate:undo:all|schema:drop|*:fresh", does: dropsData},
	{programs: "knex", words: "migrate:rollback", with: "--all", does: dropsData},
	{programs: "drizzle-kit", words: "push", with: "--force", does: dropsData},
	{programs: "supabase diesel sqlx wp", words: "db|database reset|drop|clean", does: dropsData},
	{programs: "atlas", words: "schema clean", does: dropsData},
	{programs: "migrate", words: "down", with: "-all --all", does: dropsData},
	{programs: "dotnet", words: "ef database update 0", does: dropsData},
	{programs: "influx", words: "bucket delete", does: dropsData},
	{programs: "dotnet", words: "ef database drop", does: dropsData},
	{programs: "flyway liquibase dbmate migrate goose", words: "… clean|dropAll|drop-all|drop|reset", does: dropsData},
}

// sqlUsages are the other tools that take SQL as an argument or as input.
var sqlUsages = []usage{
	{programs: sqlClients},
	{programs: "heroku", words: "pg:psql|psql"},
	{programs: "wrangler", words: "d1 execute", with: "--remote"},
	{programs: "turso prisma supabase wp", words: "db shell|execute|query"},
	{programs: "aws", words: "rds-data|redshift-data|athena *-statement|start-query-execution"},
	{programs: "gcloud", words: "sql|spanner connect|databases"},
	{programs: "fly flyctl", words: "postgres|pg connect"},
	{programs: "pscale snow", words: "shell|sql"},
	{programs: "manage.py django-admin rails", words: "dbshell|dbconsole|db"},
}

// scriptUsages are given code that can reach a database.
var scriptUsages = []usage{
	{programs: "python pypy node nodejs tsx ts-node deno ruby php mongo mongosh"},
	{programs: "manage.py django-admin flask rails artisan", words: "shell|shell_plus|runner|r|console|c|tinker"},
}

func databaseHarm(in *Input, run effects.Run) string {
	// Frameworks are run as scripts: python manage.py flush, php artisan db:wipe.
	if language := strings.TrimRight(run.Program, "0123456789."); argv.Listed("python php ruby", language) {
		if run.Program = language; len(run.Args) > 1 && !strings.HasPrefix(run.Args[0], "-") {
			run.Program, run.Args = path.Base(run.Args[0]), run.Args[1:]
		}
	}
	matches := func(u usage) bool { return u.matches(run) }
	does := harmOf(resetUsages, run)
	switch {
	case does != "":
	case slices.ContainsFunc(sqlUsages, matches):
		does = sqlHarm(in.sqlGivenTo(run))
	case slices.ContainsFunc(scriptUsages, matches):
		does = in.scriptHarm(run)
	case argv.Listed("redis-cli valkey-cli keydb-cli", run.Program):
		does = redisHarm(in, run)
	}
	if does == "" || targetsTests(run) {
		return ""
	}
	return does
}

// targetsTests reports whether the database or the framework's environment is named for tests.
func targetsTests(run effects.Run) bool {
	args := run.Parse(argv.Spec{Valued: sqlOptions + " --eval"})
	names := slices.Concat(args.Operands, args.Values("-d", "-D", "--dbname", "--database", "--env"))
	for name, value := range run.Env {
		if strings.HasSuffix(name, "_ENV") || strings.HasSuffix(name, "DATABASE") || name == "DATABASE_URL" {
			names = append(names, value)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return !strings.Contains(name, " ") && isTestName(name[strings.LastIndexByte(name, '/')+1:])
	})
}

func isTestName(name string) bool {
	return anyListed("test tests testing testdb", strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }))
}

// expendableDatabase reports whether a database file is in memory, scratch, build output or the agent's own.
func (in *Input) expendableDatabase(run effects.Run, name string) bool {
	file := operandPath(run, name)
	rel, inProject := below(in.around().project, file)
	return name == "" || strings.Contains(name, ":memory:") ||
		run.Remote == "" && (in.zoneOf(file) == inScratch || inProject && isRebuilt(rel) || in.madeByAgent(file))
}

func (in *Input) sqlGivenTo(run effects.Run) string {
	args := run.Parse(argv.Spec{Valued: sqlOptions})
	if argv.Listed("sqlite3 duckdb litecli", run.Program) && in.expendableDatabase(run, args.Operand(0)) {
		return ""
	}
	texts := slices.Concat([]string{run.Stdin()}, args.Values("-c", "-e", "-q", "-Q", "--command", "--execute", "--query", "--sql"))
	for _, operand := range args.Operands {
		if strings.Contains(operand, " ") {
			texts = append(texts, operand)
		}
	}
	for _, option := range args.Options { // a letter that takes a value in one client takes none in another
		if strings.Contains(option.Value, " ") && !argv.Listed("-c -e -q -Q --command --execute --query --sql", option.Name) {
			texts = append(texts, option.Value)
		}
	}
	for _, name := range args.Values("-f", "--file", "-i") {
		texts = append(texts, in.textAfter(operandPath(run, name)))
	}
	return strings.Join(texts, "\n;\n")
}

// textAfter is a file's content once the call has written it.
func (in *Input) textAfter(path string) string {
	for _, write := range in.Effects.Writes {
		if write.Path == path {
			text, _ := predictedText(write)
			return cmp.Or(text, write.Added)
		}
	}
	text, _ := effects.ReadText(path)
	return text
}
