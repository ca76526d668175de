package guards

import (
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

// usage is one way to call a program. Its lists are separated by spaces.
type usage struct {
	programs string
	// words are the first operands, each a choice of globs separated by |. A "…" lets others come before the next.
	words string
	// with needs one of its options to be present, and unless needs none to be.
	with, unless string
	does         string
}

func (u usage) matches(run effects.Run) bool {
	return argv.Listed(u.programs, run.Program) && startsWith(run.Args, strings.Fields(u.words)) &&
		(u.with == "" || hasOption(run, u.with)) && !hasOption(run, u.unless)
}

// startsWith matches operands without knowing the program's options: a word after an option may be its value.
func startsWith(args, words []string) bool {
	anywhere := len(words) > 0 && words[0] == "…"
	if anywhere {
		words = words[1:]
	}
	if len(words) == 0 {
		return true
	}
	mayBeValue := false
	for i, arg := range args[:min(len(args), 64)] {
		if strings.HasPrefix(arg, "-") {
			mayBeValue = !strings.Contains(arg, "=")
			continue
		}
		if matchesName(strings.ReplaceAll(words[0], "|", " "), arg) && startsWith(args[i+1:], words[1:]) {
			return true
		}
		if !mayBeValue && !anywhere {
			return false
		}
		mayBeValue = false
	}
	return false
}

func hasOption(run effects.Run, options string) bool {
	return slices.ContainsFunc(run.Args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return argv.Listed(options, name) && value != "false" && value != "none"
	})
}

// isRehearsal reports whether a run only explains itself or says what it would do.
func isRehearsal(run effects.Run) bool {
	return hasOption(run, "--help -help --dry-run -dry-run --dryrun --what-if --preview-only --pretend --analyze --generate-cli-skeleton") ||
		len(run.Args) > 0 && (run.Args[0] == "help" || argv.Listed("help -h", run.Args[len(run.Args)-1]))
}

// title is a run's program and first words, which name the action and hold no secret.
func title(run effects.Run) string {
	words := []string{run.Program}
	for i, arg := range run.Args {
		if len(words) < 4 && arg != "" && (i == 0 || !strings.HasPrefix(run.Args[i-1], "--")) && len(arg) < 32 &&
			arg[0] != '-' && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz3-:") == "" && (i == 0 || len(run.Args[i-1]) != 2 || run.Args[i-1][0] != '-') {
			words = append(words, arg)
		}
	}
	return strings.Join(words, " ")
}

// harmOf returns what the first usage that matches a run does, or "".
func harmOf(usages []usage, run effects.Run) string {
	for _, u := range usages {
		if u.matches(run) {
			return u.does
		}
	}
	return ""
}

// askAbout makes a guard's Judge from a function that says what harm a run does.
func askAbout(hint string, harm func(in *Input, run effects.Run) string) func(context.Context, *Input) []Verdict {
	return func(_ context.Context, in *Input) []Verdict {
		for _, run := range in.Effects.Runs {
			if does := harm(in, run); does != "" && !isRehearsal(run) {
				return []Verdict{{Action: Ask, Reason: title(run) + ": this " + does, Hint: hint}}
			}
		}
		return nil
	}
}

// isLoopback reports whether an address or URL names this machine.
func isLoopback(address string) bool {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	host, _, _ = strings.Cut(host[strings.LastIndexByte(host, '@')+1:], ":")
	return argv.Listed("localhost 127.0.0.1 0.0.0.0", host) || path.Ext(host) == ".localhost"
}
