package protocol

// CheckRequest asks for some packages of one module to be analysed, with their tests. Paths are absolute.
type CheckRequest struct {
	Go        string   `json:"go"` // the go command
	Tags      []string `json:"tags"`
	CacheDir  string   `json:"cache_dir"`
	ModuleDir string   `json:"module_dir"`
	GoVersion string   `json:"go_version"`
	// Manifests are the files that decide where an import leads, such as go.mod. They need not exist.
	Manifests []string  `json:"manifests"`
	Packages  []Package `json:"packages"`
	// Overlay stands in for Go files on disk. A nil content means that the file is absent.
	Overlay  map[string][]byte `json:"overlay"`
	Settings Settings          `json:"settings"`
	// Patient is for the background, where a cold cache is filled however long that takes.
	Patient bool `json:"patient"`
}

// Package is a folder and the import path that leads to it.
type Package struct {
	Dir  string `json:"dir"`
	Path string `json:"path"`
}

// Settings are those of a golangci-lint config that change what a check finds. A nil list means the default.
type Settings struct {
	Errcheck    ErrcheckSettings `json:"errcheck"`
	DotImports  []string         `json:"dot_imports"`
	StatusCodes []string         `json:"status_codes"`
}

// ErrcheckSettings has the keys of golangci-lint's config.
type ErrcheckSettings struct {
	NoDefaultExclusions bool     `json:"disable-default-exclusions"`
	TypeAssertions      bool     `json:"check-type-assertions"`
	Blank               bool     `json:"check-blank"`
	ExcludeFunctions    []string `json:"exclude-functions"`
}

// CheckResponse has Issues only for those packages that compile.
type CheckResponse struct {
	CompileErrors []Issue `json:"compile_errors"`
	Issues        []Issue `json:"issues"`
	// Declined says why there is no answer, and Cold that a patient request would put that right.
	Declined string `json:"declined"`
	Cold     bool   `json:"cold"`
	// Unbuilt is the answer of a build that has no analysers.
	Unbuilt bool `json:"unbuilt"`
}

// Issue is a finding in golangci-lint's terms, before any exclusion.
type Issue struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Linter string `json:"linter"`
	Text   string `json:"text"`
}

// The linters whose issues a check reports.
const (
	Govet       = "govet"
	Staticcheck = "staticcheck"
	Errcheck    = "errcheck"
	Ineffassign = "ineffassign"
)
