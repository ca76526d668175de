package modules

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/toolmgr"
)

// Trivy plans `trivy config` with one scanner on a folder, offline and with the rules built into the binary.
// With no config of the repository's it reports what is high or critical. Rules are left out if skip says so.
func Trivy(env Env, scanner string, group Group, reads []string, skip func(rule string, configured bool) bool) Check {
	configs := Above(env.Tree, Dirs(group.Files), "trivy.yaml")
	ignores := Above(env.Tree, Dirs(group.Files), ".trivyignore", ".trivyignore.yaml")
	return Linter{
		Tool: toolmgr.Trivy, Dir: NearestDir(env.Tree, group.Dir, "trivy.yaml"), Files: group.Files,
		Reads: slices.Concat(configs, ignores, reads),
		Run: func(ctx context.Context, call Call) (Result, error) {
			args := []string{
				"config", "--quiet", "--format=json", "--output=", "--exit-code=0", "--misconfig-scanners=" + scanner, "--tf-exclude-downloaded-modules",
				"--skip-check-update", "--skip-version-check", "--disable-telemetry", "--cache-dir=" + filepath.Join(env.Cache, "trivy"),
			}
			entries, _ := os.ReadDir(call.Tree.Abs(group.Dir))
			for _, entry := range entries { // of the folders below, only those that the files refer to are scanned
				below := path.Join(group.Dir, entry.Name()) + "/"
				if entry.IsDir() && !strings.ContainsAny(entry.Name(), `,"*?[{`) && !slices.ContainsFunc(reads, func(file string) bool { return strings.HasPrefix(file, below) }) {
					args = append(args, "--skip-dirs="+entry.Name())
				}
			}
			if len(configs) == 0 {
				args = append(args, "--severity=HIGH,CRITICAL")
			}
			if len(ignores) > 0 && call.Tree.Has(ignores[0]) {
				args = append(args, "--ignorefile="+call.Arg(ignores[0]))
			}
			var report trivyReport
			if err := call.JSON(ctx, &report, append(args, call.Arg(group.Dir))...); err != nil {
				return Result{}, err
			}
			if report.SchemaVersion == 0 {
				return Result{}, errors.New("gave no report that we can read")
			}
			return report.result(group.Dir, func(rule string) bool { return skip(rule, len(configs) > 0) }), nil
		},
	}.Check(env)
}

type trivyReport struct {
	SchemaVersion int
	Results       []struct {
		Target            string
		Misconfigurations []struct {
			ID, Status, Message, Resolution string
			CauseMetadata                   struct{ StartLine int }
		}
	}
}

func (r trivyReport) result(dir string, skip func(rule string) bool) (result Result) {
	for _, file := range r.Results {
		for _, found := range file.Misconfigurations {
			if found.Status == "FAIL" && !skip(found.ID) {
				result.Findings = append(result.Findings, feedback.Finding{
					Rule: found.ID, Severity: feedback.Unclean, Path: path.Join(dir, file.Target), Line: found.CauseMetadata.StartLine,
					Message: strings.TrimSpace(found.Message), Detail: []string{found.Resolution},
				})
			}
		}
	}
	return result
}
