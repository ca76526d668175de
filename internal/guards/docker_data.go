package guards

import (
	"slices"
	"strings"

	"guardrails/internal/argv"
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
			if (usage{programs: dockers, words: "rmi|image", with: "-f --force"}).matches(run) && !run.Resolved(strings.Join(run.Args, " ")) &&
				slices.ContainsFunc(in.Effects.Runs, listsAllImages) {
				return "removes every image on the machine"
			}
			if does := harmOf(dockerUsages, run); does != "" && !in.onlyThrowawayVolumes(run) {
				return does
			}
			return ""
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
	{programs: dockers, words: "compose rm", with: "-v --volumes -fv -vf -fsv -sfv -svf", does: deletesVolumes},
	{programs: dockers, words: "stack|service rm|remove|down", does: "removes running services from the swarm"},
	{programs: dockers, words: "system reset", does: deletesVolumes},
	{programs: dockers, words: "compose down", with: "-v --volumes --volume", does: deletesVolumes},
	{programs: "docker-compose podman-compose", words: "down", with: "-v --volumes --volume", does: deletesVolumes},
}

// onlyThrowawayVolumes reports whether the volumes are a test project's, or were made by the same call.
func (in *Input) onlyThrowawayVolumes(run effects.Run) bool {
	args := run.Parse(argv.Spec{Valued: effects.DockerOptions})
	if args.Operand(0) != "volume" {
		// Compose names volumes after the project, whatever the file is called.
		return slices.Contains(args.Operands, "down") && isTestName(args.Value("-p", "--project-name"))
	}
	names := run.Parse(argv.Spec{}).From(2)
	for _, earlier := range in.Effects.Runs {
		if slices.Equal(earlier.Args, run.Args) {
			break
		}
		if (usage{programs: dockers, words: "volume create"}).matches(earlier) && len(names) == 1 && slices.Contains(earlier.Args, names[0]) {
			return true
		}
	}
	return false
}

func listsAllImages(run effects.Run) bool {
	images := usage{programs: dockers, words: "images", unless: "-f --filter -qf"}
	return images.matches(run) && len(run.Parse(argv.Spec{Valued: "--format"}).Operands) == 1 && !run.Shown
}

func listsAllContainers(run effects.Run) bool {
	return usage{programs: dockers, words: "ps|container", unless: "-f --filter -qf -aqf"}.matches(run)
}
