package guards

import (
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func publish() Guard {
	return Guard{
		ID: "publish", Family: Damage,
		Doc: "Asks before a package, image or release is published or withdrawn, which cannot be taken back. Dry runs and registries on this machine pass.",
		Examples: []Example{
			{"npm publish", Ask, "a version can be published only once"},
			{"npm publish --dry-run", Pass, "a dry run"},
		},
		Judge: askAbout("build or pack it, and leave the release to the user", func(_ *Input, run effects.Run) string {
			if run.Program == "goreleaser" && (len(run.Args) == 0 || argv.Listed("--clean --rm-dist", run.Args[0])) {
				run.Args = append([]string{"release"}, run.Args...) // its default verb
			}
			does := harmOf(publishUsages, run)
			if does != "" && slices.ContainsFunc(run.Args, func(arg string) bool { return isLoopback(arg[strings.IndexByte(arg, '=')+1:]) }) {
				return ""
			}
			return does
		}),
	}
}

const (
	publishes = "publishes to a registry, for all to see"
	withdraws = "withdraws a release that others may depend on"
)

var publishUsages = []usage{
	{programs: "npm pnpm yarn bun lerna changeset jsr deno cargo poetry uv flit hatch pdm maturin vsce ovsx", words: "publish", unless: "-n", does: publishes},
	{programs: "yarn dart flutter", words: "npm|pub publish", unless: "-n", does: publishes},
	{programs: "npm pnpm", words: "unpublish|deprecate", does: withdraws},
	{programs: "cargo gem", words: "yank", does: withdraws},
	{programs: "twine", words: "upload", does: publishes},
	{programs: "gem nuget helm oras crane " + dockers, words: "push", does: publishes},
	{programs: dockers + " dotnet pod", words: "image|manifest|compose|nuget|trunk push", does: publishes},
	{programs: dockers, words: "build|buildx", with: "--push", does: publishes},
	{programs: "mvn mvnw", words: "… deploy|release:perform", does: publishes},
	{programs: "gradle gradlew", words: "… publish|*:publish|publishAllPublicationsTo*|publishPlugins|publishToSonatype|publishToMavenCentral", does: publishes},
	{programs: "mix", words: "hex.publish", does: publishes},
	{programs: "goreleaser", words: "release", unless: "--snapshot --skip --skip-publish", does: publishes},
	{programs: "semantic-release release-it np", unless: "-d --noop --preview --version --release-version --changelog --no-publish", does: publishes},
	{programs: "cargo", words: "release", with: "-x --execute", does: publishes},
	{programs: "python python3", words: "setup.py … upload", does: publishes},
	{programs: "rake", words: "release", does: publishes},
	{programs: "npm", words: "dist-tag add|rm", does: "changes the version that everyone installs"},
	{programs: "gh glab", words: "release create", unless: "--draft -d", does: "publishes a release"},
}
