package guards

import (
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// sqlHarm says what the first destructive statement of a script does, or "".
func sqlHarm(script string) string {
	statements := sqlStatements(script)
	if n := len(statements); n > 0 && argv.Listed("BEGIN START", statements[0][0]) && statements[n-1][0] == "ROLLBACK" {
		return ""
	}
	made := map[string]bool{}
	for _, words := range statements {
		words = mainClause(words)
		table := tableOf(words)
		if words[0] == "CREATE" && slices.Contains(words, "TABLE") && !slices.Contains(words, "EXISTS") {
			made[table] = true
		} else if does := statementHarm(words); does != "" && (!made[table] || slices.Contains(words, ",") && words[0] != "UPDATE") {
			return does
		}
	}
	return ""
}

// sqlStatements splits SQL into statements of upper-case words, without comments and the client's own commands.
// A string is the word ', and whatever is in parentheses stays only if it changes rows or is a condition.
func sqlStatements(sql string) [][]string {
	var statements [][]string
	var words []string
	var opened []int
	end := func(from int) {
		if len(words) > from {
			statements = append(statements, slices.Clone(words[from:]))
		}
		words = words[:from]
	}
	for sql = "\n" + sql; sql != ""; {
		var word string
		word, sql = sqlToken(sql, len(words) > 0 && words[0] != "DO")
		switch last := len(opened) - 1; {
		case word == "":
		case word == ";":
			end(0)
			opened = nil
		case word == "(":
			opened = append(opened, len(words))
		case word != ")":
			words = append(words, word)
		case last >= 0:
			if from := opened[last]; from < len(words) && argv.Listed("SELECT DELETE UPDATE INSERT", words[from]) {
				end(from)
			}
			opened = opened[:last]
		}
	}
	end(0)
	return statements
}

// sqlToken returns the next word, or "" for what means nothing. A $$ body is a string if quoted, and else runs at once.
func sqlToken(sql string, quoted bool) (word, rest string) {
	until := func(skip int, closer string) string {
		_, rest, _ := strings.Cut(sql[skip:], closer)
		return rest
	}
	size := len(sql) - len(strings.TrimLeftFunc(sql[1:], isSQLName))
	switch first := sql[0]; {
	case first == '\'':
		return "'", until(1, "'")
	case first == '"' || first == '`':
		name, rest, _ := strings.Cut(sql[1:], sql[:1])
		return strings.ToUpper(strings.ReplaceAll(name, ";", "")), rest
	case strings.HasPrefix(sql, "/*"):
		return "", until(2, "*/")
	case strings.HasPrefix(sql, "--"), strings.HasPrefix(sql, "\n\\"), strings.HasPrefix(sql, "\n."):
		if end := strings.IndexByte(sql[1:], '\n'); end >= 0 {
			return "", sql[1+end:]
		}
		return "", ""
	case first == '$' && strings.HasPrefix(sql[size:], "$"):
		if quoted {
			return "'", until(size+1, sql[:size+1])
		}
		return ";", sql[size+1:]
	case isSQLName(rune(first)):
		return strings.ToUpper(sql[:size]), sql[size:]
	}
	return strings.TrimSpace(sql[:1]), sql[1:]
}

func isSQLName(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' || r >= 0x80
}

// mainClause skips what may come before the verb of a statement that runs.
func mainClause(words []string) []string {
	if argv.Listed("WITH BEGIN", words[0]) || words[0] == "EXPLAIN" && slices.Contains(words, "ANALYZE") {
		if at := slices.IndexFunc(words, func(word string) bool { return argv.Listed("SELECT INSERT DELETE UPDATE TRUNCATE DROP", word) }); at > 0 {
			return words[at:]
		}
	}
	return words
}

func tableOf(words []string) string {
	for _, word := range words[1:] {
		if !argv.Listed("TEMP TEMPORARY UNLOGGED TABLE IF EXISTS FROM ONLY", word) {
			if slices.Contains(words, ".") && words[0] == "CREATE" {
				return "" // the name may be a schema's, which holds other tables
			}
			return word
		}
	}
	return ";"
}

func statementHarm(words []string) string {
	second, last := words[min(1, len(words)-1)], words[len(words)-1]
	switch {
	case words[0] == "DROP" && argv.Listed("DATABASE SCHEMA", second) && slices.ContainsFunc(words[2:], isTestName) && !slices.Contains(words, ","):
	case words[0] == "DROP" && argv.Listed("TABLE DATABASE SCHEMA KEYSPACE OWNED USER ROLE TABLESPACE", second):
		return "drops a " + strings.ToLower(second)
	case words[0] == "DROP" && last == "CASCADE":
		return "drops all that depends on it"
	case words[0] == "TRUNCATE" && second != "-":
		return "empties a table"
	case (words[0] == "DELETE" && (len(words) == 2 || slices.Contains(words, "FROM")) || words[0] == "UPDATE" && slices.Contains(words, "SET")) && takesEveryRow(words):
		return strings.ToLower(words[0]) + "s every row of a table"
	case words[0] == "ALTER" && second == "TABLE":
		if at := slices.Index(words[:len(words)-1], "DROP"); at > 0 &&
			!argv.Listed("CONSTRAINT INDEX KEY DEFAULT NOT FOREIGN PRIMARY CHECK IDENTITY EXPRESSION", words[at+1]) {
			return "drops a column"
		}
	}
	return ""
}

// takesEveryRow reports whether a statement has no condition, or one that is there only for form.
func takesEveryRow(words []string) bool {
	where := slices.Index(words, "WHERE")
	if where < 0 {
		return !anyListed("LIMIT JOIN", words)
	}
	condition, _, _ := strings.Cut(strings.Join(words[where+1:], " "), " RETURNING ")
	return slices.ContainsFunc(strings.Split(condition, " OR "), func(part string) bool {
		return argv.Listed("1 1=1 0=0 TRUE '=' ID>0 ID>=0 ID>=1 ID=ID IDISNOTNULL", strings.ReplaceAll(part, " ", ""))
	}) && !slices.Contains(words, "LIMIT")
}
