package guards

import (
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

const wipesKeys = "wipes every key"

// scriptHarm judges the calls to a database driver or an ORM in a one-liner.
func (in *Input) scriptHarm(run effects.Run) string {
	if strings.Contains(strings.Join(run.Args, " ")+run.Stdin(), ":memory:") {
		return ""
	}
	var sql []string
	for _, method := range run.Methods() {
		switch {
		case method.Name == "connect" && method.Text != "" && (isTestName(method.Text) || in.expendableDatabase(run, method.Text)):
			return ""
		case argv.Listed("execute executescript exec query raw $executeRawUnsafe", method.Name):
			sql = append(sql, method.Text)
		case wipesData(method, strings.HasPrefix(run.Program, "mongo")):
			return dropsData
		}
	}
	return sqlHarm(strings.Join(sql, "\n;\n"))
}

func wipesData(method effects.Method, inMongo bool) bool {
	unconditional := method.Args == "" || slices.ContainsFunc([]string{"()", "({})", "({},"}, func(none string) bool { return strings.HasPrefix(method.Args, none) })
	switch method.Name {
	case "dropDatabase", "drop_database", "drop_collection", "drop_all", "flushall", "flushAll", "flushdb", "flushDb":
		return true
	case "deleteMany", "delete_many", "updateMany", "update_many":
		return unconditional
	case "drop", "remove":
		return inMongo && (unconditional || method.Name == "drop")
	case "runCommand", "adminCommand":
		return strings.HasPrefix(method.Args, "({drop:") || strings.HasPrefix(method.Args, "({dropDatabase:")
	case "delete":
		return method.Owner == "all" && unconditional
	case "delete_all", "destroy_all", "truncate": // on a model, not on a query
		return unconditional && (method.Owner == "all" || method.Owner != strings.ToLower(method.Owner))
	}
	return false
}

func redisHarm(in *Input, run effects.Run) string {
	command := run.Parse(argv.Spec{Valued: "-h -p -s -a -u -n -r -i -d -t --user --pass --cacert --cert --key --sni --pattern"}).Operands
	if slices.Contains(run.Args, "--cluster") && len(command) > 2 {
		command = command[2:] // call HOST:PORT
	}
	for line := range strings.Lines(strings.ToUpper(strings.Join(command, " ") + "\n" + run.Stdin())) {
		switch verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case verb == "FLUSHALL" || verb == "FLUSHDB" || verb == "EVAL" && (strings.Contains(rest, "FLUSHALL") || strings.Contains(rest, "FLUSHDB")):
			return wipesKeys
		case verb == "SHUTDOWN" && rest == "NOSAVE":
			return "stops the server without saving its keys"
		case (verb == "DEL" || verb == "UNLINK") && !run.Resolved(strings.Join(command, " ")) && slices.ContainsFunc(in.Effects.Runs, func(other effects.Run) bool {
			return other.Program == run.Program && (slices.Contains(other.Args, "*") || hasOption(other, "--scan") && !hasOption(other, "--pattern"))
		}):
			return wipesKeys
		}
	}
	return ""
}
