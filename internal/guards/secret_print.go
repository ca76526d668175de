package guards

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/secrets"
)

func secretPrint() Guard {
	return Guard{
		ID: "secret-print", Family: Secrets,
		Doc: "Denies a command that prints a credential into the conversation: a token from a CLI or a vault, a secret variable, " +
			"or an environment that holds one. The same output passes when it goes to a variable, a file or another program.",
		Examples: []Example{
			{"gh auth token", Deny, "it prints the token"},
			{"echo $AWS_SECRET_ACCESS_KEY", Deny, "it prints the key"},
			{"gh auth token | docker login --password-stdin -u me", Pass, "only docker sees it"},
			{`test -n "$API_TOKEN" && echo set`, Pass, "the value is not shown"},
		},
		Judge: func(_ context.Context, in *Input) []Verdict {
			for _, run := range in.Effects.Runs {
				if run.Shown && in.printsCredential(run) && !isRehearsal(run) {
					return []Verdict{{
						Action: Deny, Reason: title(run) + ": this would print a credential into the conversation",
						Hint: "pipe it to the program that needs it, or keep it in a variable: TOKEN=$(...)",
					}}
				}
			}
			for _, read := range in.Effects.Reads {
				if name := in.secretVariable(read); name != "" {
					return []Verdict{{
						Action: Deny, Reason: name + ": this would give away a secret from the environment",
						Hint: `test it with [ -n "$NAME" ], or list only the names with env | cut -d= -f1`,
					}}
				}
			}
			return nil
		},
	}
}

const prints = "prints"

var credentialUsages = []usage{
	{programs: "gh glab fly flyctl turso", words: "auth token", does: prints},
	{programs: "gh glab", words: "auth status", with: "-t --show-token", does: prints},
	{programs: "aws", words: "configure get *secret*|*token*", does: prints},
	{programs: "aws", words: "configure export-credentials", does: prints},
	{programs: "aws", words: "* get-secret-value|batch-get-secret-value|get-login-password|get-login|get-authorization-token|create-access-key", does: prints},
	{programs: "aws", words: "sts|sso|eks assume-role*|get-session-token|get-federation-token|get-role-credentials|get-token", does: prints},
	{programs: "aws", words: "ssm get-parameter*", with: "--with-decryption", does: prints},
	{programs: "gcloud", words: "… print-access-token|print-identity-token|print-refresh-token", does: prints},
	{programs: "gcloud", words: "secrets versions access", does: prints},
	{programs: "az", words: "… get-access-token|create-for-rbac|show-connection-string|list-keys|list-publishing-credentials", does: prints},
	{programs: "az", words: "ad sp|app credential reset", does: prints},
	{programs: "az", words: "webapp|functionapp config appsettings|connection-string list", unless: "--query", does: prints},
	{programs: "oc", words: "whoami", with: "-t --show-token", does: prints},
	{programs: "npm", words: "token create", does: prints},
	{programs: "infisical", words: "export|secrets", unless: "set delete folders", does: prints},
	{programs: "railway", words: "variables", unless: "--set set delete", does: prints},
	{programs: "az", words: "keyvault|acr secret|credential show", does: prints},
	{programs: "az", words: "storage account keys list", does: prints},
	{programs: "kubectl oc", words: "config view", with: "--raw --flatten", does: prints},
	{programs: "kubectl oc", words: "create token", does: prints},
	{programs: "vault bao", words: "kv|print|token get|token|create", does: prints},
	{programs: "vault bao op", words: "read", unless: "-o --out-file", does: prints},
	{programs: "op", words: "item get", with: "--reveal", does: prints},
	{programs: "bw", words: "get|list password|item|items", does: prints},
	{programs: "pass gopass", words: "show", does: prints},
	{programs: "secret-tool keyring", words: "lookup|get", does: prints},
	{programs: "security", words: "find-*-password", with: "-w -g", does: prints},
	{programs: "security", words: "dump-keychain", does: prints},
	{programs: "heroku", words: "auth:token|config|pg:credentials:url", does: prints},
	{programs: "doppler", words: "secrets", unless: "--only-names set delete upload", does: prints},
	{programs: "git", words: "credential* fill|get", does: prints},
	{programs: "npm pnpm yarn", words: "config get *_auth*|*:_auth*|//*/:_auth*|npmAuthToken", does: prints},
	{programs: "gpg gpg2", with: "--export-secret-keys --export-secret-key --export-secret-subkeys", unless: "-o --output", does: prints},
	{programs: "sops", with: "-d --decrypt decrypt", unless: "-i --in-place --output", does: prints},
	{programs: "ansible-vault", words: "view", does: prints},
	{programs: "rails", words: "credentials:show", does: prints},
	{programs: terraforms, words: "state pull", does: prints},
	{programs: "pulumi", with: "--show-secrets", does: prints},
}

func (in *Input) printsCredential(run effects.Run) bool {
	switch {
	case usage{programs: "kubectl oc", words: "get secret|secrets|secret/*|secrets/*|secret,*|secrets,*|*,secret|*,secrets|*,secret,*|*,secrets,*"}.matches(run):
		format := run.Parse(argv.Spec{Valued: effects.KubectlOptions}).Value("-o", "--output", "--template")
		return argv.Listed("yaml json", strings.TrimPrefix(format, "=")) || strings.Contains(format, ".data")
	case usage{programs: terraforms + " heroku netlify", words: "output|config:get|env:get"}.matches(run):
		// Terraform hides a sensitive output only in the list of them all.
		return slices.ContainsFunc(run.Args, func(arg string) bool { return secrets.IsSecretName(arg) || argv.Listed("DATABASE_URL REDIS_URL", arg) })
	case run.Program == "pass" && len(run.Args) == 1:
		return strings.Contains(run.Args[0], "/") // show is the default verb
	case usage{programs: dockers, words: "… inspect"}.matches(run):
		return strings.Contains(strings.Join(run.Args, " "), ".Env") && in.searchesForSecrets()
	case usage{programs: "docker docker-compose", words: "… config", unless: "-q --quiet --services --volumes --images --profiles --no-interpolate"}.matches(run):
		// Compose fills its output in from the env file.
		file := run.Parse(argv.Spec{Valued: effects.DockerOptions}).Value("--env-file")
		if file == "" {
			file = filepath.Join(run.Dir, ".env")
		}
		return (run.Program != "docker" || slices.Contains(run.Args, "compose")) && in.holdsSecrets(operandPath(run, file))
	}
	return harmOf(credentialUsages, run) != ""
}

// secretVariable returns the name of a secret variable that a read gives away.
func (in *Input) secretVariable(read effects.Read) string {
	isSecret := func(name, value string) bool {
		return secrets.IsSecretName(name) || value != "" && secrets.Mask(value) != value && strings.Contains(value, "://") || len(secrets.Find(value)) > 0
	}
	switch {
	case read.Variable == "" || read.Use == effects.Copied:
	case read.Variable != "*":
		if read.Use == effects.Shown && isSecret(read.Variable, in.env(read.Variable)) && reveals("unseen-value\n", read.Filter) {
			return "$" + read.Variable
		}
	default:
		for _, variable := range os.Environ() {
			name, _, _ := strings.Cut(variable, "=")
			if value := in.env(name); read.Remote == "" && len(value) > 3 && isSecret(name, value) && reveals(name+"="+value+"\n", read.Filter) {
				return "$" + name
			}
		}
		// The shell's profile and a container can set what we do not see, so a search for secrets counts as finding one.
		if read.Use == effects.Sent || reveals(likelySecrets, read.Filter) && !reveals("ZZ=unseen-value\n", read.Filter) && in.searchesForSecrets() {
			return "env"
		}
	}
	return ""
}

func (in *Input) searchesForSecrets() bool {
	return slices.ContainsFunc(in.Effects.Runs, func(run effects.Run) bool {
		return argv.Listed("grep egrep rg", run.Program) && slices.ContainsFunc([]string{"token", "secret", "pass", "key"}, func(word string) bool {
			return strings.Contains(strings.ToLower(strings.Join(run.Args, " ")), word)
		})
	})
}
