package toolmgr

// The tools of the Go module.
var (
	Go = Tool{Name: "go", Hint: "get it from https://go.dev/dl"}

	GoFormatter = Tool{Name: "guardrails-go", Bundled: true, Hint: "build it beside guardrails with: go build -o DIR/ ./cmd/..."}

	GolangciLint = Tool{
		Name:      "golangci-lint",
		GoPackage: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint",
		Version:   "v2.15.0",
	}

	Govulncheck = Tool{Name: "govulncheck", GoPackage: "golang.org/x/vuln/cmd/govulncheck", Version: "v1.11.0"}
)

// Auditor checks the protocol's pages at the end of a turn.
var Auditor = Tool{Name: "guardrails-audit", Bundled: true, Hint: "build it beside guardrails with: go build -o DIR/ ./cmd/..."}
