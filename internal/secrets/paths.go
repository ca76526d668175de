// Package secrets recognises the files, names and values that are credentials.
package secrets

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// File is a kind of secret file.
type File struct {
	// Pattern matches the last parts of a lower-case path.
	Pattern string
	// Mixed means that many files of this name hold nothing secret, so the content decides.
	Mixed bool
}

// Files lists the secret files. Templates and public keys are exempt whatever they match.
var Files = []File{
	{".env", true},
	{".env.*", true},
	{".env-*", true},
	{".env_*", true},
	{"*.env", true},
	{".envrc", true},
	{".dev.vars", true},
	{"id_rsa*", false},
	{"id_dsa*", false},
	{"id_ecdsa*", false},
	{"id_ed25519*", false},
	{".ssh/*", true},
	{"ssh_host_*_key", false},
	{"*.pem", true},
	{"*.key", true},
	{"*.p8", true},
	{"*.ppk", false},
	{"*.p12", false},
	{"*.pfx", false},
	{"*.jks", false},
	{"*.keystore", false},
	{"*.kdbx", false},
	{"master.key", false},
	{".aws/credentials", false},
	{".aws/sso/cache/*", false},
	{".aws/cli/cache/*", false},
	{".azure/accesstokens.json", false},
	{".azure/msal_token_cache.*", false},
	{"gcloud/credentials.db", false},
	{"gcloud/access_tokens.db", false},
	{"application_default_credentials.json", false},
	{".kube/config", true},
	{"kubeconfig", true},
	{".docker/config.json", true},
	{".guardian/config.json", true},
	{"gh/hosts.yml", true},
	{".netrc", false},
	{"_netrc", false},
	{".git-credentials", false},
	{".pgpass", false},
	{".my.cnf", true},
	{".npmrc", true},
	{".pypirc", true},
	{".cargo/credentials", false},
	{".cargo/credentials.toml", false},
	{".gem/credentials", false},
	{".vault-token", false},
	{".vault_pass*", false},
	{".s3cfg", true},
	{".boto", true},
	{".terraformrc", true},
	{"credentials.tfrc.json", false},
	{"*.tfstate", true},
	{"*.tfstate.backup", true},
	{"*.tfvars", true},
	{".gnupg/private-keys-v1.d/*", false},
	{".gnupg/secring.gpg", false},
	{"sops/age/keys.txt", false},
	{".credentials.json", false},
	{".codex/auth.json", false},
	{"huggingface/token", false},
	{".htpasswd", false},
	{"credentials.json", true},
	{"client_secret*.json", true},
	{"service-account*.json", true},
	{"service_account*.json", true},
	{"secrets.json", true},
	{"secrets.yaml", true},
	{"secrets.yml", true},
	{"secrets.toml", true},
	{".secrets", true},
	{"etc/shadow", false},
	{"proc/*/environ", false},
	{"run/secrets/*", false},
}

// exempt holds the words that mark a template, a public key, or source code and prose about secrets.
var exempt = []string{
	"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema", "j2",
	"pub", "public", "known", "authorized", "md", "go", "py", "js", "ts", "mjs", "cjs", "rb", "rs",
}

// IsSecretPath reports whether a file's name marks it as one that may hold secrets. It reads nothing.
func IsSecretPath(name string) bool {
	_, found := Classify(name)
	return found
}

// Classify returns the strictest kind of secret file that a path names.
func Classify(name string) (kind File, found bool) {
	name = strings.ToLower(filepath.ToSlash(name))
	base := path.Base(name)
	for _, file := range Files {
		if file.matches(name, base) && (!found || kind.Mixed) {
			kind, found = file, true
		}
	}
	if !found || strings.HasSuffix(name, ".ssh/config") {
		return File{}, false
	}
	if !strings.Contains(kind.Pattern, "*") {
		return kind, true
	}
	words := strings.FieldsFunc(base, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	return kind, !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(exempt, word) })
}

func (f File) matches(name, base string) bool {
	// A search classifies thousands of names, and nearly all fail on their last letter.
	if last := f.Pattern[len(f.Pattern)-1:]; last != "*" && !strings.HasSuffix(name, last) {
		return false
	}
	start := len(name) - len(base)
	for range strings.Count(f.Pattern, "/") {
		if start <= 0 {
			return false
		}
		start = strings.LastIndexByte(name[:start-1], '/') + 1
	}
	if start < 0 {
		return false
	}
	matched, _ := path.Match(f.Pattern, name[start:])
	return matched
}
