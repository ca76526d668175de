package effects

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
)

// Git is a parsed git command. Its Args are the subcommand's, with abbreviated long options spelled out.
type Git struct {
	argv.Args
	Sub    string
	Config []string  // each -c and --config-env, as key=value
	Global argv.Args // the options before the subcommand
}

// Git parses a run of git.
func (r Run) Git() (Git, bool) {
	if r.Program != "git" {
		return Git{}, false
	}
	return parseGit(r.Args), true
}

func parseGit(args []string) Git {
	global := argv.Parse(args, inOrder("-C -c --git-dir --work-tree --namespace --config-env"))
	git := Git{Global: global, Config: global.Values("-c", "--config-env")}
	words := global.Operands
	for _, setting := range git.Config {
		if alias, ok := strings.CutPrefix(setting, "alias."+global.Operand(0)+"="); ok && !strings.HasPrefix(alias, "!") {
			words = append(strings.Fields(alias), global.From(1)...)
		}
	}
	if len(words) > 0 {
		git.Sub, words = words[0], words[1:]
	}
	git.Args = argv.Parse(words, gitSpec(git.Sub))
	return git
}

func gitSpec(sub string) argv.Spec {
	switch sub {
	case "commit":
		return argv.Spec{
			Valued:   "-m -F -C -c -t --message --file --author --date --reuse-message --reedit-message --fixup --squash --template --cleanup --trailer",
			Attached: "-S -u", Long: "--all --amend --no-verify --no-edit --verify --dry-run --include --only --edit --signoff",
		}
	case "merge", "pull", "rebase", "cherry-pick", "revert", "am":
		return argv.Spec{
			Valued:   "-m -F -X -x --message --file --strategy --strategy-option --onto --exec",
			Attached: "-S", Long: "--no-verify --verify --abort --continue --skip --quit",
		}
	case "push":
		return argv.Spec{
			Valued: "-o --push-option --repo --receive-pack --exec",
			Long:   "--force --force-with-lease --force-if-includes --delete --mirror --prune --all --branches --tags --dry-run --no-verify --verify",
		}
	case "reset":
		return argv.Spec{Long: "--hard --soft --mixed --merge --keep"}
	case "checkout":
		return argv.Spec{Valued: "-b -B --orphan --conflict", Long: "--force --ours --theirs --patch --merge --detach --track"}
	case "switch":
		return argv.Spec{Valued: "-c -C --create --force-create --orphan --conflict", Long: "--force --discard-changes --detach --merge"}
	case "restore":
		return argv.Spec{Valued: "-s --source --conflict", Long: "--staged --worktree --ours --theirs --patch"}
	case "clean":
		return argv.Spec{Valued: "-e --exclude", Long: "--force --dry-run --interactive"}
	case "branch":
		return argv.Spec{
			Valued: "-u --set-upstream-to --format --sort --points-at",
			Long:   "--delete --force --move --copy --remotes --list --all --merged --no-merged --contains --show-current",
		}
	case "stash", "tag", "update-ref", "notes":
		return argv.Spec{Valued: "-m -F --message --file", Long: "--include-untracked --all --keep-index --delete --force --list"}
	case "add", "stage", "rm", "mv":
		return argv.Spec{Long: "--force --all --update --cached --dry-run --patch"}
	case "prune", "reflog":
		return valued("--expire --expire-unreachable")
	case "config":
		return valued("-f --file --blob --type --default")
	case "apply":
		return valued("-p -C --directory --exclude --include")
	case "grep":
		return valued("-e -f -A -B -C -m --max-depth --threads")
	case "log", "show", "diff":
		return valued("-n -S -G -L --output")
	}
	return argv.Spec{}
}

// Paths returns the pathspecs of a checkout, which only the disk can tell from a branch when there is no "--".
func (g Git) Paths(exists func(name string) bool) []string {
	switch {
	case g.Sub != "checkout":
		return g.Operands
	case g.Separator >= 0:
		return g.From(g.Separator)
	case g.Has("-b", "-B", "--orphan", "--detach") || len(g.Operands) == 0:
		return nil
	case exists(g.Operand(0)) || strings.ContainsAny(g.Operand(0), "*?:"):
		return g.Operands
	}
	return g.From(1)
}

func (g Git) readOnly() bool {
	switch g.Sub {
	case "", "status", "log", "diff", "show", "blame", "annotate", "shortlog", "describe", "rev-parse", "rev-list", "ls-files", "ls-tree",
		"ls-remote", "cat-file", "grep", "merge-base", "name-rev", "for-each-ref", "show-ref", "show-branch", "diff-tree", "diff-index",
		"diff-files", "check-ignore", "check-attr", "count-objects", "cherry", "range-diff", "whatchanged", "var", "version", "help":
		return !g.Has("--output", "-O", "--open-files-in-pager")
	case "branch", "tag":
		return g.Has("-l", "--list", "--contains", "--merged", "--no-merged") && !g.Has("-d", "-D", "--delete") ||
			len(g.Operands) == 0 && !g.Has("-u", "--set-upstream-to", "--unset-upstream", "--edit-description")
	case "stash", "worktree", "submodule":
		return argv.Listed("list show status", g.Operand(0))
	case "remote":
		return len(g.Operands) == 0 || argv.Listed("show get-url", g.Operand(0))
	case "reflog":
		return !argv.Listed("expire delete drop", g.Operand(0))
	case "config":
		return g.Has("--get", "--get-all", "--get-regexp", "-l", "--list") || argv.Listed("get list", g.Operand(0)) ||
			len(g.Operands) == 1 && g.Operand(0) != "edit" && !g.Has("--unset", "--unset-all", "--remove-section")
	}
	return false
}

func (c *command) gitShell() *shell {
	child := c.shell
	for _, dir := range parseGit(c.args).Global.Values("-C") {
		child = child.within(dir)
	}
	return child
}

func (c *command) git() stream {
	git := parseGit(c.args)
	c = &command{shell: c.gitShell(), Args: git.Args, name: "git " + git.Sub, args: c.args, in: c.in}
	if git.readOnly() {
		return c.gitOutput(git)
	}
	c.changes = true
	switch git.Sub {
	case "add", "commit", "push", "fetch", "branch", "tag", "config", "remote":
	case "rm":
		for _, name := range c.Operands {
			if !c.Has("--cached", "-n", "--dry-run") {
				for _, match := range c.matches(name) {
					c.remove(match, c.Has("-r"), c.name)
				}
			}
		}
	case "mv":
		for _, source := range c.Operands[:max(len(c.Operands)-1, 0)] {
			to := c.Operand(len(c.Operands) - 1)
			if c.isDir(to) {
				to += "/" + path.Base(source)
			}
			if !c.Has("-n", "--dry-run") && (c.Has("-f", "--force") || !c.exists(to)) {
				c.move(source, to, c.name)
			}
		}
	case "checkout", "restore":
		c.opaque = true
		if git.Sub == "checkout" || c.Has("-W", "--worktree") || !c.Has("-S", "--staged") {
			for _, name := range git.Paths(c.exists) {
				for _, match := range c.matches(name) {
					c.rewrite(match, c.name, false)
				}
			}
		}
	case "apply":
		if !c.Has("--cached", "--check", "--stat", "--numstat") {
			c.within(c.Value("--directory")).applyDiff(c.input(c.Operands), cmp.Or(c.Value("-p"), "1"), c.Has("-R", "--reverse"), c.name, "")
		}
	default:
		c.gitRunning(git)
	}
	return stream{}
}

// gitRunning follows the shell commands that git is given to run.
func (c *command) gitRunning(git Git) {
	c.opaque = true
	for _, setting := range git.Config {
		if script, ok := strings.CutPrefix(setting, "alias."+git.Sub+"=!"); ok {
			c.shellScript(script, nil)
		}
	}
	if at := slices.Index(c.args, "foreach"); git.Sub == "submodule" && at >= 0 {
		words := argv.Parse(c.args[at+1:], inOrder("")).Operands
		c.within(c.unknown("each submodule")).script(strings.Join(words, " "), stream{})
	}
	if git.Sub == "rebase" {
		for _, script := range c.Values("-x", "--exec") {
			c.shellScript(script, nil)
		}
	}
}

// matches expands a pathspec as far as a plain glob can.
func (c *command) matches(pathspec string) []string {
	switch {
	case strings.HasPrefix(pathspec, ":"):
		return nil
	case strings.ContainsAny(pathspec, "*?") && isKnown(c.join(pathspec)) && strings.Count(pathspec, "/") < 4:
		names, _ := filepath.Glob(c.join(pathspec))
		return names
	}
	return []string{pathspec}
}

// revParse answers the questions about where the repository is.
func (c *command) revParse() stream {
	dir, ok := c.locate(".", true)
	if !ok || len(c.Options) != 1 {
		return stream{}
	}
	repo := gitrepo.Find(dir)
	if repo == nil {
		return stream{}
	}
	switch c.Options[0].Name {
	case "--show-toplevel":
		return literal(repo.Root + "\n")
	case "--git-dir", "--absolute-git-dir":
		return literal(repo.GitDir + "\n")
	case "--git-common-dir", "--git-path":
		return literal(filepath.Join(repo.CommonDir, c.Operand(0)) + "\n")
	}
	return stream{}
}

func (c *command) gitOutput(git Git) stream {
	if c.listsFiles(git.Sub) && len(git.Global.Options) == len(git.Global.Values("-C")) {
		return c.gitListing(git.Global.Operands)
	}
	switch git.Sub {
	case "rev-parse":
		return c.revParse()
	case "grep":
		if c.Has("--no-index", "--untracked") && !c.Has("--exclude-standard") && (c.Has("--no-index") || c.Has("--no-exclude-standard")) {
			c.name, c.Options = "grep", append(c.Options, argv.Option{Name: "-r"})
			return c.grep()
		}
	case "diff":
		if c.Has("--no-index") {
			return c.input(c.Operands).scrambled()
		}
	case "show", "cat-file":
		// An old version of a secret file is as secret as the file.
		var out stream
		for _, object := range c.Operands {
			if _, name, ok := strings.Cut(object, ":"); ok && !slices.Contains([]string{"", "/"}, name) {
				out.origins = append(out.origins, origin{path: c.spell(name), remote: "git"})
			}
		}
		return out
	}
	return stream{}
}
