package guards

import (
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/goalposts"
	"guardrails/internal/safefile"
)

// addLockouts counts taking away the right to read a file as an unknown change to it.
func (p *predictor) addLockouts(run effects.Run) {
	for _, path := range deniedByChmod(run, 'r') {
		p.add(path, func(c *goalposts.Change) { c.Unknown = true })
	}
}

// deniedByChmod returns the files whose owner would lose a right, r or x, by a chmod.
func deniedByChmod(run effects.Run, right byte) []string {
	if run.Program != "chmod" || run.Remote != "" {
		return nil
	}
	args := slices.DeleteFunc(slices.Clone(run.Args), func(arg string) bool {
		return strings.HasPrefix(arg, "--") || argv.Listed("-R -v -f -c", arg)
	})
	if len(args) < 2 || !removesRight(args[0], right) {
		return nil
	}
	for i, name := range args {
		args[i] = safefile.Resolve(argumentPath(run, name))
	}
	return args[1:]
}

func removesRight(mode string, right byte) bool {
	if bits, err := strconv.ParseUint(mode, 8, 32); err == nil {
		return bits&(0o400>>strings.IndexByte("rwx", right)) == 0
	}
	for clause := range strings.SplitSeq(strings.ToLower(mode), ",") {
		at := strings.IndexAny(clause, "+-=")
		if at < 0 || at > 0 && !strings.ContainsAny(clause[:at], "ua") {
			continue
		}
		if named := strings.IndexByte(clause[at:], right) >= 0; clause[at] == '-' && named || clause[at] == '=' && !named {
			return true
		}
	}
	return false
}
