package guards

import (
	"cmp"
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
			"an argument, a pipe or a file, and before an ORM resets a database. Test databases and transactions that roll back pass.",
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
	{programs: "redis-cli valkey-cli keydb-cli", words: "… [fF][lL][uU][sS][hH][aA][lL][lL]|[fF][lL][uU][sS][hH][dD][bB]", does: "wipes every key"},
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
	{programs: "sequelize sequelize-cli typeorm", words: "db:drop|db:migrate:undo:all|schema:drop", does: dropsData},
	{programs: "knex", words: "migrate:rollback", with: "--all", does: dropsData},
	{programs: "drizzle-kit", words: "push", with: "--force", does: dropsData},
	{programs: "supabase diesel sqlx", words: "db|database reset|drop", does: dropsData},
	{programs: "dotnet", words: "ef database drop", does: dropsData},
	{programs: "flyway liquibase dbmate migrate goose", words: "… clean|dropAll|drop-all|drop|reset", does: dropsData},
}

func databaseHarm(in *Input, run effects.Run) string {
	// Frameworks are run as scripts: python manage.py flush, php artisan db:wipe.
	if argv.Listed("python php ruby", strings.TrimRight(run.Program, "0123456789.")) && len(run.Args) > 1 {
		run.Program, run.Args = run.Args[0][strings.LastIndexByte(run.Args[0], '/')+1:], run.Args[1:]
	}
	does := harmOf(resetUsages, run)
	switch {
	case does != "":
	case argv.Listed(sqlClients, run.Program):
		does = sqlHarm(in, run)
	case argv.Listed("mongo mongosh", run.Program):
		does = mongoHarm(strings.Join(run.Args, "\n") + "\n" + run.Stdin())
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

func sqlHarm(in *Input, run effects.Run) string {
	args := run.Parse(argv.Spec{Valued: sqlOptions})
	if argv.Listed("sqlite3 duckdb litecli", run.Program) {
		if file := args.Operand(0); file == "" || file == ":memory:" || run.Remote == "" && in.zoneOf(operandPath(run, file)) == inScratch {
			return ""
		}
	}
	texts := slices.Concat(args.Values("-c", "-e", "-q", "-Q", "--command", "--execute", "--query"), []string{run.Stdin()})
	for _, arg := range run.Args {
		if strings.Contains(arg, " ") && !slices.Contains(texts, arg) {
			texts = append(texts, arg)
		}
	}
	for _, name := range args.Values("-f", "--file", "-i") {
		texts = append(texts, in.textAfter(operandPath(run, name)))
	}
	statements := sqlStatements("\n" + strings.Join(texts, "\n;\n"))
	if n := len(statements); n > 0 && argv.Listed("BEGIN START", statements[0][0]) && statements[n-1][0] == "ROLLBACK" {
		return ""
	}
	for _, words := range statements {
		if does := statementHarm(words); does != "" {
			return does
		}
	}
	return ""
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

// sqlStatements splits SQL into statements of upper-case words, without comments, strings and the client's own commands.
func sqlStatements(sql string) [][]string {
	var code strings.Builder
	for sql != "" {
		skipped := false
		for _, pair := range [][2]string{{"'", "'"}, {"--", "\n"}, {"/*", "*/"}, {"\n\\", "\n"}, {"\n.", "\n"}} {
			if rest, ok := strings.CutPrefix(sql, pair[0]); ok && !skipped {
				_, sql, _ = strings.Cut(rest, pair[1])
				if skipped = true; pair[1] == "\n" && sql != "" {
					sql = rest[len(rest)-len(sql)-1:] // the next line may be a client's command too
				}
			}
		}
		if skipped {
			code.WriteByte(' ')
		} else {
			code.WriteByte(sql[0])
			sql = sql[1:]
		}
	}
	var statements [][]string
	for statement := range strings.SplitSeq(strings.ToUpper(code.String()), ";") {
		if words := strings.FieldsFunc(statement, func(r rune) bool { return unicode.IsSpace(r) || r == '=' || r == '(' || r == ')' }); len(words) > 0 {
			statements = append(statements, words)
		}
	}
	return statements
}

func statementHarm(words []string) string {
	second, last := words[min(1, len(words)-1)], words[len(words)-1]
	where := slices.Index(words, "WHERE")
	everyRow := where < 0 || argv.Listed("1 11 TRUE", strings.Join(words[where+1:], ""))
	switch {
	case words[0] == "DROP" && argv.Listed("DATABASE SCHEMA", second) && isTestName(last):
	case words[0] == "DROP" && argv.Listed("TABLE DATABASE SCHEMA KEYSPACE OWNED USER ROLE TABLESPACE", second):
		return "drops a " + strings.ToLower(second)
	case words[0] == "TRUNCATE":
		return "empties a table"
	case argv.Listed("DELETE UPDATE", words[0]) && everyRow && !slices.Contains(words, "LIMIT"):
		return strings.ToLower(words[0]) + "s every row of a table"
	case words[0] == "ALTER" && second == "TABLE":
		if at := slices.Index(words[:len(words)-1], "DROP"); at > 0 && !argv.Listed("CONSTRAINT INDEX KEY DEFAULT NOT FOREIGN PRIMARY CHECK", words[at+1]) {
			return "drops a column"
		}
	}
	return ""
}

func mongoHarm(script string) string {
	compact := strings.Join(strings.Fields(script), "")
	for _, call := range []string{".dropDatabase(", ".drop(", ".deleteMany({})", ".deleteMany()", ".remove({})", ".updateMany({},"} {
		if strings.Contains(compact, call) {
			return dropsData
		}
	}
	return ""
}

func redisHarm(in *Input, run effects.Run) string {
	for line := range strings.Lines(strings.ToUpper(run.Stdin())) {
		if strings.HasPrefix(line, "FLUSHALL") || strings.HasPrefix(line, "FLUSHDB") {
			return "wipes every key"
		}
	}
	listsAll := func(other effects.Run) bool {
		return other.Program == run.Program && (slices.Contains(other.Args, "*") || hasOption(other, "--scan") && !hasOption(other, "--pattern"))
	}
	if anyListed("DEL del UNLINK unlink", run.Args) && !run.Resolved(strings.Join(run.Args, " ")) && slices.ContainsFunc(in.Effects.Runs, listsAll) {
		return "wipes every key"
	}
	return ""
}
