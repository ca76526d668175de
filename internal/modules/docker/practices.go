package docker

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/secrets"
	"guardrails/internal/tree"
)

// stage is what is known of an image as it is built.
type stage struct {
	image  string // the outside one that it comes from
	user   *instruction
	starts *instruction // its CMD or ENTRYPOINT
}

// review collects the findings in one file.
type review struct {
	ignored  string
	findings []feedback.Finding
}

// add reports a finding, unless hadolint or BuildKit would be told to ignore it, by one of their names for it.
func (r *review) add(at *instruction, finding feedback.Finding, aliases ...string) {
	if !slices.ContainsFunc(aliases, func(alias string) bool { return strings.Contains(r.ignored+at.comments, alias) }) {
		finding.Severity, finding.Line = feedback.Unclean, at.line
		r.findings = append(r.findings, finding)
	}
}

// ignoredRules is the text that names the rules which are off for a whole file.
func ignoredRules(t tree.Tree, file string) string {
	var settings struct{ Ignored []string }
	if configs := modules.Above(t, []string{path.Dir(file)}, hadolintConfigs()...); len(configs) > 0 {
		_ = yaml.Unmarshal([]byte(modules.Text(t, configs[0])), &settings) // the YAML module reports a broken one
	}
	for _, ignores := range modules.Above(t, []string{path.Dir(file)}, ".trivyignore") {
		settings.Ignored = append(settings.Ignored, modules.Text(t, ignores))
	}
	for line := range strings.Lines(modules.Text(t, file)) {
		if squeezed := feedback.Squeeze(line); strings.HasPrefix(squeezed, "#hadolintglobalignore=") || strings.HasPrefix(squeezed, "#check=") {
			settings.Ignored = append(settings.Ignored, squeezed)
		}
	}
	return strings.Join(settings.Ignored, " ")
}

func practices(instructions []instruction, file, ignored string) []feedback.Finding {
	r := review{ignored: ignored}
	var current stage
	stages, defaults, stageName, staged := map[string]stage{}, map[string]string{}, "", false
	for i := range instructions {
		switch at := &instructions[i]; at.keyword {
		case "FROM":
			if staged {
				stages[stageName] = current
			}
			image := strings.ToLower(os.Expand(unquote(at.words[0]), func(name string) string {
				if value := defaults[name]; value != "" {
					return value
				}
				return "$" // whoever builds it chooses
			}))
			earlier, known := stages[image]
			if !known {
				earlier = stage{image: image}
				r.base(at, image)
			}
			current, stageName, staged = earlier, strings.ToLower(strings.Join(at.words[min(2, len(at.words)):], "")), true
		case "USER":
			current.user = at
		case "CMD", "ENTRYPOINT":
			current.starts = at
		case "ARG", "ENV":
			for _, pair := range at.pairs() {
				if r.secret(at, pair[0], pair[1]); !staged {
					defaults[pair[0]] = pair[1]
				}
			}
		}
	}
	r.user(current, file)
	return r.findings
}

func (r *review) base(at *instruction, image string) {
	_, tag, _ := strings.Cut(path.Base(image), ":")
	// Distroless images have their version in their name, and no other tag to choose.
	if (tag == "" || tag == "latest") && image != "scratch" && !strings.ContainsAny(image, "$@{") && !strings.Contains(image, "distroless/") {
		r.add(at, feedback.Finding{
			Rule: "unpinned-base", Subject: image, Message: fmt.Sprintf("base image %s has no version, so any later build may get another", image),
		}, "DL3006", "DL3007", "DS001", "DS-0001")
	}
}

func (r *review) secret(at *instruction, name, value string) {
	harmless := secrets.IsPlaceholder(value) || strings.HasPrefix(value, "/") || slices.Contains([]string{"yes", "no", "true", "false", "0", "1"}, strings.ToLower(value))
	// A secret that comes in as a build argument stays in the image's history. An empty ENV only names one.
	passedIn := at.keyword == "ARG" && value == ""
	if secrets.IsSecretName(name) && (passedIn || !harmless) || len(secrets.Find(value)) > 0 {
		r.add(at, feedback.Finding{
			Rule: "secret", Subject: at.keyword + " " + name,
			Message: fmt.Sprintf("%s %s leaves a secret in the image; use RUN --mount=type=secret, or set it when the container starts", at.keyword, name),
		}, "SecretsUsedInArgOrEnv", "skip=all", "DS031", "DS-0031")
	}
}

// user judges the final stage. One that starts nothing is a base or a tool box, and a development container is root by design.
func (r *review) user(final stage, file string) {
	finding, aliases := feedback.Finding{Rule: "root-user", Subject: "no USER"}, []string{"DL3002", "DS002", "DS-0002"}
	if final.user != nil {
		if user, _, _ := strings.Cut(unquote(final.user.words[0]), ":"); user == "root" || user == "0" {
			finding.Subject, finding.Message = "USER root", "the last USER is root, so the container runs as root"
			r.add(final.user, finding, aliases...)
		}
	} else if final.starts != nil && !dropsRoot(final.image) && !modules.Within(file, ".devcontainer") {
		finding.Message, finding.Unfinished = "the final stage has no USER, so the container runs as root", true
		r.add(final.starts, finding, aliases...)
	}
}

// dropsRoot reports whether an image may set a user itself, or give up root as it starts.
// Docker's official images of systems and languages do neither; of anyone else's we cannot know.
func dropsRoot(image string) bool {
	repository, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(image, "docker.io/"), "library/"), ":")
	return strings.ContainsAny(repository, "/$") ||
		slices.Contains(strings.Fields("nginx httpd caddy haproxy php wordpress postgres mysql mariadb mongo redis memcached rabbitmq elasticsearch"), repository)
}
