package effects

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// The options that take a value, for guards to parse with as well.
const (
	DockerOptions  = "-H -c -l -f -p --host --context --config --log-level --file --project-name --project-directory --profile --env-file"
	KubectlOptions = "-n -c -f -k -l -o -p -s --namespace --container --context --cluster --kubeconfig --user --server --as --token " +
		"--filename --kustomize --selector --output --patch --type --replicas --request-timeout --timeout --field-selector --template"
	sshOptions       = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
	containerOptions = "-e -u -w -v -p -h -l -m --env --env-file --user --workdir --volume --mount --publish --name --network --net " +
		"--entrypoint --platform --hostname --label --memory --cpus --index --add-host --link --restart --cap-add --device --pull --tmpfs --volumes-from"
)

// at returns a shell on another machine, which shares no variable with ours.
func (s *shell) at(remote *place, dir string) *shell {
	return &shell{walker: s.walker, remote: remote, dir: dir, params: []string{"sh"}}
}

func (c *command) ssh() stream {
	c.opaque = true
	c.deliver(c.in, Sent, c.name)
	there := c.at(&place{name: c.spell(c.Operand(0))}, "/~")
	// Options may follow the host too.
	if words := argv.Parse(c.From(1), inOrder(sshOptions)).Operands; len(words) > 0 {
		return there.script(strings.Join(words, " "), c.in)
	}
	return there.shellInput(c.in)
}

func (c *command) docker() stream {
	args := c.Args
	if argv.Listed("compose container", args.Operand(0)) {
		args = argv.Parse(args.From(1), inOrder(DockerOptions))
	}
	verb := args.Operand(0)
	if argv.Listed("ps images logs inspect version info top stats port ls", verb) {
		return stream{}
	}
	c.opaque = true
	if verb != "exec" && verb != "run" {
		return stream{}
	}
	args = argv.Parse(args.From(1), inOrder(containerOptions))
	container := &place{name: c.spell(args.Operand(0)), throwaway: verb == "run", mounts: map[string]string{}}
	for _, volume := range args.Values("-v", "--volume") {
		if strings.HasPrefix(volume, "~") {
			volume = c.variable("HOME").Str + volume[1:]
		}
		parts := strings.Split(volume, ":")
		if len(parts) < 2 || !strings.ContainsAny(parts[0], "/.") || slices.Contains(parts[2:], "ro") {
			continue
		}
		if outside, ok := c.locate(parts[0], true); ok {
			container.mounts[path.Clean(parts[1])] = outside
		}
	}
	words := args.From(1)
	if entry := cmp.Or(args.Value("--entrypoint"), entryPoint(args.Operand(0))); entry != "" && (len(words) == 0 || words[0] != entry) &&
		(verb == "run" && !slices.Contains([]string{"sh", "bash"}, args.Operand(1)) || args.Has("--entrypoint")) {
		words = append([]string{entry}, words...)
	}
	return c.at(container, cmp.Or(args.Value("-w", "--workdir"), "/~")).run(words, c.in)
}

func (c *command) kubectl() stream {
	if argv.Listed("get describe logs top explain version api-resources", c.Operand(0)) {
		return stream{}
	}
	c.opaque = true
	if args := argv.Parse(c.args, valued(KubectlOptions+" --from-file --from-env-file")); args.Operand(0) == "create" && argv.Listed("yaml json", args.Value("-o", "--output")) {
		var files []stream
		for _, source := range args.Values("--from-file", "--from-env-file") {
			files = append(files, c.open(source[strings.IndexByte(source, '=')+1:]))
		}
		return concat(files...).scrambled()
	}
	if c.Operand(0) != "exec" || c.Separator < 0 {
		return stream{}
	}
	return c.at(&place{name: c.spell(c.Operand(1))}, "/~").run(c.From(c.Separator), c.in)
}
