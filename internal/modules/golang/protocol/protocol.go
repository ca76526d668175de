// Package protocol is what guardrails and guardrails-go say to each other, as JSON on stdin and stdout.
package protocol

// FormatRequest asks for one file to be formatted. The answer is its content, in a list of the same order.
type FormatRequest struct {
	Path    string `json:"path"` // absolute
	Content []byte `json:"content"`
	// Before is the file before the agent's edits, which shows the style that it obeys. It is nil for a new file.
	Before []byte `json:"before"`

	GoVersion  string `json:"go_version"`
	ModulePath string `json:"module_path"`
	// Modules are those from which a missing import may be added, besides the standard library.
	Modules []string `json:"modules"`

	// GofmtOnly and LocalPrefixes come from the repository's own configuration.
	GofmtOnly     bool     `json:"gofmt_only"`
	LocalPrefixes []string `json:"local_prefixes"`
}
