package effects

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// rewriter is a formatter or fixer that changes the files and folders that it is given.
type rewriter struct {
	program, verb string
	// with lists the options that make it write, and is empty if it does so unless told otherwise.
	with, unless, valued string
}

var rewriters = []rewriter{
	{program: "gofmt gofumpt goimports", with: "-w", valued: "-r -local -lang"},
	{program: "shfmt", with: "-w --write", valued: "-i -ln"},
	{program: "clang-format autopep8 yapf autoflake", with: "-i --in-place", valued: "--style"},
	{program: "prettier", with: "-w --write", valued: "--config --ignore-path --parser --plugin --log-level"},
	{program: "eslint stylelint markdownlint", with: "--fix", valued: "-c --config --ext --rule --max-warnings -f --format"},
	{program: "biome", verb: "check format lint", with: "--write --apply --fix"},
	{program: "ruff", verb: "check", with: "--fix --add-noqa --fix-only", valued: "--select --ignore --config --extend-select --exclude"},
	{program: "ruff", verb: "format", unless: "--check --diff", valued: "--config --line-length --exclude"},
	{program: "black isort rustfmt yamlfmt", unless: "--check --diff --check-only -lint -dry", valued: "-l --line-length --config --profile --edition --exclude"},
	{program: "terraform tofu", verb: "fmt", unless: "-check"},
}

// packageManager names the files that a tool keeps itself, and the verbs that change them.
type packageManager struct{ program, verbs, files string }

var packageManagers = []packageManager{
	{"go", "get mod work", "go.mod go.sum go.work.sum"},
	{"npm", "install i add uninstall remove rm update up dedupe audit version", "package.json package-lock.json"},
	{"yarn", "install add remove up upgrade dedupe", "package.json yarn.lock"},
	{"pnpm", "install i add remove rm update up dedupe", "package.json pnpm-lock.yaml"},
	{"bun", "install i add remove update", "package.json bun.lock"},
	{"cargo", "add remove update generate-lockfile", "Cargo.toml Cargo.lock"},
	{"uv", "add remove lock sync", "pyproject.toml uv.lock"},
	{"poetry", "add remove lock update install", "pyproject.toml poetry.lock"},
	{"pipenv", "install uninstall lock update", "Pipfile Pipfile.lock"},
	{"bundle", "install add remove update lock", "Gemfile Gemfile.lock"},
	{"composer", "install require remove update", "composer.json composer.lock"},
}

func developerTool(name string) program {
	switch name {
	case "git":
		return program{apply: (*command).git}
	case "go":
		return program{spec: argv.Spec{Valued: "-C -o", Whole: true}, apply: (*command).goTool}
	}
	return program{spec: inOrder("-C -F -w --prefix --filter --dir --cwd --directory --project"), apply: (*command).otherTool}
}

// cacheQueries print a tool's cache folder.
var cacheQueries = []string{
	"go env GOCACHE", "go env GOMODCACHE", "npm config get cache", "pip cache dir", "pip3 cache dir", "uv cache dir", "yarn cache dir",
	"pnpm store path", "bun pm cache", "brew --cache", "poetry config cache-dir", "composer config cache-dir",
}

// cacheFolder stands in for the answer to such a query with a folder that is as expendable.
func (c *command) cacheFolder() (stream, bool) {
	asks := len(c.args) < 4 && c.remote == nil && slices.Contains(cacheQueries, c.name+" "+strings.Join(c.args, " "))
	return literal(c.env.Home + "/.cache/" + c.name + "\n"), asks
}

func (c *command) goTool() stream {
	if folder, ok := c.cacheFolder(); ok {
		return folder
	}
	switch verb := c.Operand(0); {
	case argv.Listed("vet list version doc help env", verb) && !c.Has("-w", "-u", "-vettool", "-fix") && c.Value("-mod") != "mod",
		verb == "mod" && argv.Listed("graph why verify", c.Operand(1)):
		return stream{}
	case verb == "fmt" || verb == "fix":
		c.rewriteAll(c.From(1))
	}
	c.within(c.Value("-C")).manage(c.name, c.Operand(0))
	return c.anything()
}

func (c *command) otherTool() stream {
	if c.name == "bun" && c.Has("-e", "--eval") {
		return c.run(append([]string{"node"}, c.args...), c.in)
	}
	if out, launched := c.launch(); launched {
		return out
	}
	if folder, ok := c.cacheFolder(); ok {
		return folder
	}
	switch verbs := c.name + " " + c.Operand(0) + " " + c.Operand(1); verbs {
	case "npm pkg set", "npm pkg delete", "pnpm pkg set", "pnpm pkg delete":
		return c.editManifest()
	case "vercel env pull":
		c.write(cmp.Or(argv.Parse(c.From(2), valued("--environment --git-branch")).Operand(0), ".env.local"), stream{}, c.name)
	}
	if argv.Listed("yarn pnpm bun", c.name) && argv.Listed("prisma rimraf drizzle-kit sequelize knex typeorm prettier eslint cdk wrangler supabase", c.Operand(0)) {
		return c.runPackage(c.Operands)
	}
	for _, tool := range rewriters {
		if argv.Listed(tool.program, c.name) && (tool.verb == "" || argv.Listed(tool.verb, c.Operand(0))) {
			return c.rewriteWith(tool)
		}
	}
	c.within(c.Value("-C", "--prefix", "--dir", "--cwd", "--directory")).manage(c.name, c.Operand(0))
	return c.anything()
}

func (c *command) rewriteWith(tool rewriter) stream {
	args := argv.Parse(c.args, argv.Spec{Valued: tool.valued, Whole: true})
	switch {
	case args.Has(strings.Fields(tool.unless)...) || tool.with != "" && !args.Has(strings.Fields(tool.with)...):
		// The others keep caches or load plugins from the project.
		c.opaque = c.opaque || !argv.Listed("gofmt gofumpt goimports shfmt", c.name)
		return stream{}
	case tool.verb != "":
		c.rewriteAll(args.From(1))
	default:
		c.rewriteAll(args.Operands)
	}
	return c.anything()
}

func (c *command) rewriteAll(names []string) {
	if len(names) == 0 {
		names = []string{"."}
	}
	for _, name := range names {
		if at := strings.IndexAny(name, "*{"); at >= 0 {
			name = path.Dir(name[:at] + "x")
		}
		if name = strings.TrimSuffix(name, "/..."); c.exists(name) {
			c.rewrite(name, c.name, true)
		}
	}
}

func (s *shell) manage(tool, verb string) {
	for _, manager := range packageManagers {
		if manager.program != tool || !argv.Listed(manager.verbs, verb) {
			continue
		}
		if files := strings.Fields(manager.files); s.exists(files[0]) {
			for _, name := range files {
				s.rewrite(name, tool, true)
			}
		}
	}
}
