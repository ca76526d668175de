package shell

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Codes of shellcheck's that need more than a look at their level.
const (
	carriageReturn   = 1017
	unusedVariable   = 2034
	unquoted         = 2086
	unassigned       = 2154
	maskedStatus     = 2155
	unreachable      = 2317
	uncalledFunction = 2329
)

type comment struct {
	File, Level, Message string
	Line, Code           int
}

func shellcheck(env modules.Env, files []string) modules.Check {
	configs := modules.Above(env.Tree, modules.Dirs(files), ".shellcheckrc", "shellcheckrc")
	follows := slices.ContainsFunc(configs, func(file string) bool { return strings.Contains(modules.Text(env.Tree, file), "external-sources=true") })
	return modules.Linter{
		Tool: toolmgr.Shellcheck, Dir: ".", Files: files, Reads: configs,
		Inputs: func(t tree.Tree, key io.Writer) bool {
			return !follows || modules.KeyFolder(t, key, ".", files, ".sh", ".bash", "")
		},
		Run: func(ctx context.Context, call modules.Call) (result modules.Result, err error) {
			// The syntax check has said it once, and shellcheck would say it three more times.
			call.Files = modules.Keep(call.Files, func(file string) bool {
				broken := syntaxErrors(ctx, env, file, []byte(modules.Text(call.Tree, file))) != nil
				if broken {
					result.Incomplete = file + " does not parse"
				}
				return !broken
			})
			if len(call.Files) == 0 {
				return result, nil
			}
			// Whether a sourced file is found hangs on the working folder, and a file with no shebang is taken for bash.
			var report struct{ Comments []comment }
			err = call.JSON(ctx, &report, append([]string{"--format=json1", "--exclude=SC1090,SC1091,SC2148"}, call.Args()...)...)
			if err == nil && report.Comments == nil {
				err = modules.ErrNoReport
			}
			result.Findings = findings(call, report.Comments, len(configs) > 0, follows)
			return result, err
		},
	}.Check(env)
}

func findings(call modules.Call, comments []comment, configured, follows bool) (found []feedback.Finding) {
	sources, shares, crlf := regexp.MustCompile(`(?m)(^|[;&|{]|then|do)\s*(\.|source)\s`), map[string]bool{}, map[string]bool{}
	for _, file := range call.Files {
		text := modules.Text(call.Tree, file)
		shares[file] = !follows && sources.MatchString(text) || !configured && modules.Interpreter([]byte(text)) == ""
	}
	for _, c := range comments {
		finding := call.Finding(c.File, c.Line, "SC"+strconv.Itoa(c.Code), c.Message)
		finding.Unfinished = c.Code == unusedVariable || c.Code == unreachable || c.Code == uncalledFunction
		likelyBug := c.Level == "error" || c.Level == "warning" && c.Code != maskedStatus || c.Code == unquoted
		switch {
		case !configured && !likelyBug:
			continue
		case shares[finding.Path] && (c.Code == unusedVariable || c.Code == unassigned): // the other half is in another file
			continue
		case c.Code == carriageReturn: // said of every line, and one fault of the file
			if finding.Subject = finding.Path; crlf[finding.Path] {
				continue
			}
			crlf[finding.Path] = true
		}
		found = append(found, finding)
	}
	return found
}
