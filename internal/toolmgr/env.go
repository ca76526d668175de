package toolmgr

import (
	"slices"
	"strings"
)

// allowed is what tools and tests see of the environment: toolchain, locale and proxy variables.
// Go's are spelled out, since GO* would take in GOOGLE_APPLICATION_CREDENTIALS.
const allowed = `
	PATH HOME USER LOGNAME SHELL TERM TMPDIR TMP TEMP TZ LANG LANGUAGE LC_*
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR GIT_SSL_CAINFO
	GOROOT GOPATH GOBIN GOCACHE GOCACHEPROG GOMODCACHE GOTMPDIR GOENV GOFLAGS GOTOOLCHAIN GOWORK GO111MODULE
	GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOVCS GOAUTH NETRC
	GOOS GOARCH GOAMD64 GOARM GOARM64 GO386 GOEXPERIMENT GOFIPS140 GODEBUG GOMAXPROCS GOMEMLIMIT GOGC GORACE GOVULNDB
	GOLANGCI_LINT_CACHE CGO_* CC CXX AR PKG_CONFIG* CPATH C_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH
	SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET DYLD_LIBRARY_PATH
	ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GOENV_ROOT GOENV_VERSION HERMIT_ENV
	NIX_CC* NIX_BINTOOLS* NIX_CFLAGS_* NIX_LDFLAGS* NIX_SSL_CERT_FILE
	SYSTEMROOT WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES`

// Environment keeps the allowed variables of environ and those named in extra. A trailing * matches any ending.
func Environment(environ, extra []string) []string {
	names := append(strings.Fields(allowed), extra...)
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.ContainsFunc(names, func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			// Proxy variables come in lower case too, and Windows ignores case.
			return strings.EqualFold(name, pattern) || open && strings.HasPrefix(name, prefix)
		})
	})
}

// Getenv reads a variable as the tools will see it.
func (m *Manager) Getenv(name string) string {
	for _, variable := range slices.Backward(m.Env) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}
