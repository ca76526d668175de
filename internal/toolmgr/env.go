package toolmgr

import (
	"os"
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
	REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS NODE_OPTIONS NODE_PATH NVM_DIR VOLTA_HOME
	VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT PYENV_VERSION UV_PROJECT_ENVIRONMENT UV_CACHE_DIR
	POETRY_VIRTUALENVS_PATH POETRY_CACHE_DIR TF_CLI_CONFIG_FILE TF_PLUGIN_CACHE_DIR TFLINT_PLUGIN_DIR
	ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GOENV_ROOT GOENV_VERSION HERMIT_ENV
	NIX_CC* NIX_BINTOOLS* NIX_CFLAGS_* NIX_LDFLAGS* NIX_SSL_CERT_FILE
	SYSTEMROOT WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES`

// Environment keeps the allowed variables of environ and those named in extra. A trailing * matches any ending.
func Environment(environ, extra []string) []string {
	return only(environ, append(strings.Fields(allowed), extra...))
}

// registries says where package clients download from. These may hold credentials, so only installs see them.
const registries = `
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_CERT PIP_CONFIG_FILE PIP_CACHE_DIR UV_DEFAULT_INDEX UV_INDEX_URL UV_NATIVE_TLS UV_SYSTEM_CERTS
	NPM_CONFIG_REGISTRY NPM_CONFIG_USERCONFIG NPM_CONFIG_CACHE CONDARC MAMBARC MAMBA_ROOT_PREFIX CONDA_CHANNEL_ALIAS CONDA_PKGS_DIRS`

func (m *Manager) registrySettings() []string {
	return only(append(os.Environ(), m.Env...), strings.Fields(registries))
}

func only(environ, names []string) []string {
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
