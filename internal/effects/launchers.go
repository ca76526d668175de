package effects

import (
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// launcher is a tool that runs another command after some verbs.
type launcher struct {
	programs string
	// verbs are its first operands, each a choice separated by |.
	verbs string
	// option lists the options that hold the command as shell text. Without any, the command follows the verbs.
	option string
	// after is the word that ends the tool's own arguments, if it is there.
	after  string
	skip   int  // operands between the verbs and the command
	joined bool // the words are joined into shell text
	remote bool
}

const launcherOptions = "-n -p -s -t -S -a -e -r -c --with --python --package --project --group --extra --env-file --name --app --remote " +
	"--service --environment --config --from --include --exclude"

var launchers = []launcher{
	{programs: "npm", verbs: "exec|x"},
	{programs: "pnpm yarn", verbs: "exec|dlx"},
	{programs: "yarn", verbs: "workspaces foreach"},
	{programs: "bun", verbs: "x"},
	{programs: "uv", verbs: "tool run"},
	{programs: "uv poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi op doppler infisical railway devbox", verbs: "run"},
	{programs: "bundle rbenv pyenv asdf", verbs: "exec"},
	{programs: "direnv", verbs: "exec", skip: 1},
	{programs: "aws-vault mise chamber", verbs: "exec|x", after: "--"},
	{programs: "nix", verbs: "develop|shell", after: "-c --command"},
	{programs: "tmux", verbs: "new|new-session|new-window|neww|split-window", joined: true},
	{programs: "heroku", verbs: "run|run:detached", joined: true, remote: true},
	{programs: "vagrant", verbs: "ssh", option: "-c --command", remote: true},
	{programs: "gcloud", verbs: "compute ssh", option: "--command", remote: true},
	{programs: "fly flyctl", verbs: "ssh console", option: "-C --command", remote: true},
	{programs: "aws", verbs: "ecs execute-command", option: "--command", remote: true},
	{programs: "ansible", option: "-a --args", remote: true},
}

// launch runs the command that a launcher is given, and reports whether this is one.
func (c *command) launch() (stream, bool) {
	for _, tool := range launchers {
		verbs := strings.Fields(tool.verbs)
		if !argv.Listed(tool.programs, c.name) || len(c.Operands) < len(verbs) ||
			!slices.EqualFunc(verbs, c.Operands[:len(verbs)], func(choice, verb string) bool { return slices.Contains(strings.Split(choice, "|"), verb) }) {
			continue
		}
		c.opaque = true
		there := c.subshell()
		if tool.remote {
			there = c.at(&place{name: c.name}, "/~")
		}
		if tool.option != "" {
			return there.script(argv.Parse(c.args, valued(tool.option)).Value(strings.Fields(tool.option)...), c.in), true
		}
		words := c.From(len(verbs))
		if at := slices.IndexFunc(words, func(word string) bool { return argv.Listed(tool.after, word) }); at >= 0 {
			words = words[at+1:]
		}
		if words = argv.Parse(words, inOrder(launcherOptions)).From(tool.skip); tool.joined {
			return there.script(strings.Join(words, " "), c.in), true
		}
		return c.runPackage(words), true
	}
	return stream{}, false
}

// entryPoint is the program that a well-known image hands its arguments to, or "".
func entryPoint(image string) string {
	name, _, _ := strings.Cut(path.Base(image), ":")
	switch name {
	case "terraform", "opentofu", "kubectl", "helm", "pulumi", "flyway", "liquibase", "rclone":
		return name
	case "aws-cli":
		return "aws"
	}
	return ""
}
