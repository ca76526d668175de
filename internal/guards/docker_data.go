package guards

import (
	"slices"
	"strings"

	"guardrails/internal/effects"
)

func dockerData() Guard {
	return Guard{
		ID: "docker-data", Family: Damage,
		Doc: "Asks before Docker or Podman volumes are deleted, and before all the containers or images on the machine are removed.",
		Examples: []Example{
			{"docker compose down -v", Ask, "it deletes the project's volumes"},
			{"docker compose down", Pass, "the volumes stay"},
		},
		Judge: askAbout("leave the volumes in place; stopping or removing one container keeps them", func(in *Input, run effects.Run) string {
			removal := usage{programs: dockers, words: "rm|container", with: "-f --force -fv -vf"}
			if removal.matches(run) && !run.Resolved(strings.Join(run.Args, " ")) && slices.ContainsFunc(in.Effects.Runs, listsAllContainers) {
				return "removes every container on the machine"
			}
			return harmOf(dockerUsages, run)
		}),
	}
}

const (
	dockers        = "docker podman nerdctl"
	deletesVolumes = "deletes volumes and the data in them"
)

var dockerUsages = []usage{
	{programs: dockers, words: "volume rm|remove|prune", does: deletesVolumes},
	{programs: dockers, words: "system prune", with: "--volumes", does: deletesVolumes},
	{programs: dockers, words: "system prune", with: "-a --all -af -fa", does: "deletes every stopped container and unused image on the machine"},
	{programs: dockers, words: "system reset", does: deletesVolumes},
	{programs: dockers, words: "compose down", with: "-v --volumes --volume", does: deletesVolumes},
	{programs: "docker-compose podman-compose", words: "down", with: "-v --volumes --volume", does: deletesVolumes},
}

func listsAllContainers(run effects.Run) bool {
	return usage{programs: dockers, words: "ps|container", unless: "-f --filter -qf -aqf"}.matches(run)
}
