package modules

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/toolmgr"
)

// Trivy plans `trivy config` with one scanner, offline and with the rules built into the binary. With no config
// of the repository's it reports what is high or critical. Rules are left out if skip says so.
func Trivy(env Env, scanner string, files, reads []string, skip func(rule string, configured bool) bool) (checks []Check) {
	const settings = "trivy.yaml"
	for _, group := range GroupBy(files, func(dir string) string {
		return NearestDir(env.Tree, dir, settings, ".trivyignore", ".trivyignore.yaml")
	}) {
		configs, ignores := Above(env.Tree, []string{group.Dir}, settings), Above(env.Tree, []string{group.Dir}, ".trivyignore", ".trivyignore.yaml")
		args := []string{
			"config", "--quiet", "--format=json", "--output=", "--exit-code=0", "--misconfig-scanners=" + scanner, "--tf-exclude-downloaded-modules",
			"--skip-check-update", "--skip-version-check", "--disable-telemetry", "--cache-dir=" + filepath.Join(env.Cache, "trivy"),
		}
		check := Linter{
			Tool: toolmgr.Trivy, Dir: group.Dir, Files: group.Files, Reads: slices.Concat(configs, ignores, reads),
			Run: func(ctx context.Context, call Call) (Result, error) {
				own := []string{"--severity=HIGH,CRITICAL"}
				if len(configs) > 0 {
					own = []string{"--config=" + call.Arg(configs[0])}
				}
				if len(ignores) > 0 && call.Tree.Has(ignores[0]) {
					own = append(own, "--ignorefile="+call.Arg(ignores[0]))
				}
				var report trivyReport
				if err := call.JSON(ctx, &report, slices.Concat(args, own, []string{"."})...); err != nil {
					return Result{}, err
				}
				if report.SchemaVersion == 0 {
					return Result{}, ErrNoReport
				}
				return report.result(group.Dir, func(rule string) bool { return skip(rule, len(configs) > 0) }), nil
			},
		}.Check(env)
		// It takes one folder, is slow to start and follows no link. So in a copy, one run scans just these files.
		check.Apart = true
		checks = append(checks, check)
	}
	return checks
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
