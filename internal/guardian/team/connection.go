package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/team/api"
	"guardrails/internal/safefile"
)

// ConfigFile holds the server's address, in a worktree.
const ConfigFile = ".guardian/config.json"

const configVersion = 1

// ErrNotConnected means that this clone has no key.
var ErrNotConnected error = console.Refusal{
	Reason: "this repository is not connected to a team server",
	Hint:   "run guardian signup, login or configure with --api-url; nothing local needs it",
}

// Home is the folder of the user's keys.
func Home() (string, error) {
	if dir := os.Getenv("GUARDIAN_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".guardian"), err
}

// Connection says where a clone reports, and as what.
type Connection struct {
	URL string `json:"api_url"`
	// These are empty if the key was set while the server could not be asked.
	Email        string `json:"email,omitempty"`
	Installation string `json:"installation,omitempty"`
	Repo         string `json:"repo,omitempty"`
}

// binding ties a key to the server that issued it, and to one clone.
type binding struct {
	Clone string `json:"clone"`
	Connection
	Key string `json:"api_key"`
}

// config is both files: a worktree's has the URL, and the user's the keys.
type config struct {
	Version  int       `json:"version"`
	URL      string    `json:"api_url,omitempty"`
	Bindings []binding `json:"connections,omitempty"`
}

func readConfig(file string) (c config, err error) {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return c, fmt.Errorf("%s: is not a plain file of at most 1 MiB", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return c, err
	}
	if err = json.Unmarshal([]byte(page.Text(data)), &c); err == nil && c.Version > configVersion {
		err = fmt.Errorf("format version %d, and this guardian reads version %d", c.Version, configVersion)
	}
	if err != nil {
		return config{}, fmt.Errorf("%s: %w\nhint: correct or remove it", file, err)
	}
	return c, nil
}

func (c config) write(file string) error {
	c.Version = configVersion
	data, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	return safefile.Write(file, append(data, '\n'), safefile.PrivateFile)
}

// Client is one worktree's side of the connection.
type Client struct {
	repo *gitrepo.Repo
	keys string
}

// Open touches nothing yet. repo may be nil if only Server is used.
func Open(repo *gitrepo.Repo) (*Client, error) {
	home, err := Home()
	return &Client{repo, safefile.Resolve(filepath.Join(home, "config.json"))}, err
}

// RepoName is the name that an installation gets by default.
func (c *Client) RepoName() string {
	if filepath.Base(c.repo.CommonDir) == ".git" {
		return api.Line(filepath.Base(filepath.Dir(c.repo.CommonDir)))
	}
	return api.Line(filepath.Base(c.repo.Root))
}

// stateDir is shared by the worktrees, and no clone brings it along.
func (c *Client) stateDir() string { return filepath.Join(c.repo.CommonDir, "guardrails", "team") }

func (c *Client) cloneFile() string { return filepath.Join(c.stateDir(), "clone") }

// inTree refuses symlinks, through which a repository could have us write or delete any file.
func (c *Client) inTree(rel string) (string, error) {
	file := c.repo.Abs(rel)
	if safefile.Resolve(file) != file {
		return "", fmt.Errorf("%s: is a symlink, or lies behind one\nhint: remove the link", rel)
	}
	return file, nil
}

// hideFromGit is what the index does for the same folder.
func (c *Client) hideFromGit() error {
	ignore := c.repo.Abs(".guardian/.gitignore")
	if _, err := os.Lstat(ignore); err == nil {
		return nil
	}
	return safefile.Write(ignore, []byte("*\n"), 0o644)
}

// namedURL is the address in the worktree's file, which may have come with the clone.
func (c *Client) namedURL() (string, error) {
	if c.repo == nil {
		return "", nil
	}
	named, err := readConfig(c.repo.Abs(ConfigFile))
	if err != nil || named.URL == "" {
		return "", err
	}
	address, err := api.BaseURL(named.URL)
	if err != nil {
		return "", fmt.Errorf("%s: %w", ConfigFile, err)
	}
	return address, nil
}

func (c *Client) bound(keys config) (binding, bool) {
	if c.repo != nil {
		clone, _ := os.ReadFile(c.cloneFile()) // there is none before the first connection
		if at := slices.IndexFunc(keys.Bindings, func(b binding) bool { return b.Clone == string(clone) }); at >= 0 {
			return keys.Bindings[at], true
		}
	}
	return binding{}, false
}

func (c *Client) binding() (binding, error) {
	keys, err := readConfig(c.keys)
	if err != nil {
		return binding{}, err
	}
	b, found := c.bound(keys)
	if !found {
		return b, ErrNotConnected
	}
	named, err := c.namedURL()
	if named != "" && named != b.URL {
		err = console.Refusal{
			Reason: fmt.Sprintf("%s names %s, but this clone's key was issued by %s, so nothing was sent", ConfigFile, named, b.URL),
			Hint:   "remove that file, or run guardian login with the --api-url that you mean",
		}
	}
	return b, err
}

// connected returns the key, and the only server that it may go to.
func (c *Client) connected() (binding, *Server, error) {
	b, err := c.binding()
	if err != nil {
		return b, nil, err
	}
	server, err := At(b.URL)
	return b, server, err
}

// Connection reads only files. It fails with ErrNotConnected if there is none.
func (c *Client) Connection() (Connection, error) {
	b, err := c.binding()
	return b.Connection, err
}

// Server returns the server that the user named, else this clone's, else the one in the worktree's file
// if the user already holds a key from it. So a clone cannot choose where a password goes.
func (c *Client) Server(typed string) (*Server, error) {
	if typed != "" {
		return At(typed)
	}
	if _, server, err := c.connected(); !errors.Is(err, ErrNotConnected) {
		return server, err
	}
	keys, err := readConfig(c.keys)
	named, unread := c.namedURL()
	switch {
	case err != nil || unread != nil:
		return nil, cmp.Or(err, unread)
	case named == "":
		return nil, errors.New("no team server is named, and there is no default\nhint: add --api-url")
	case !slices.ContainsFunc(keys.Bindings, func(b binding) bool { return b.URL == named }):
		return nil, console.Refusal{
			Reason: fmt.Sprintf("%s names %s, a server that you have not used on this machine", ConfigFile, named),
			Hint:   "if that is your team's, name it with --api-url",
		}
	}
	return At(named)
}

// changeKeys rewrites the user's file under its lock.
func (c *Client) changeKeys(ctx context.Context, change func(keys *config, clone string)) error {
	unlock, err := safefile.Lock(ctx, c.keys+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	keys, err := readConfig(c.keys)
	if err != nil {
		return err
	}
	clone, _ := os.ReadFile(c.cloneFile())
	if len(clone) == 0 {
		clone = []byte(rand.Text())
		if err := safefile.Write(c.cloneFile(), clone, safefile.PrivateFile); err != nil {
			return err
		}
	}
	change(&keys, string(clone))
	return keys.write(c.keys)
}

// canBind finds what would keep a key from being saved, before the server issues one.
func (c *Client) canBind(ctx context.Context) error {
	if _, err := c.inTree(ConfigFile); err != nil {
		return err
	}
	return c.changeKeys(ctx, func(*config, string) {})
}

func (c *Client) bind(ctx context.Context, connection Connection, key string) (Connection, error) {
	connection.Email, connection.Installation, connection.Repo = api.Email(shown(connection.Email)), shown(connection.Installation), shown(connection.Repo)
	err := c.changeKeys(ctx, func(keys *config, clone string) {
		keys.Bindings = append(keys.without(clone), binding{clone, connection, key})
	})
	if err == nil {
		err = c.hideFromGit()
	}
	// In a repository that is the home folder, the two files are one.
	if file := c.repo.Abs(ConfigFile); err == nil && file != c.keys {
		err = config{URL: connection.URL}.write(file)
	}
	return connection, err
}

func (c config) without(clone string) []binding {
	return slices.DeleteFunc(c.Bindings, func(b binding) bool { return b.Clone == clone })
}
