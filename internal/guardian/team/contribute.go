package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/guardian/encoder"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/passage"
	"guardrails/internal/guardian/team/anonymize"
	"guardrails/internal/guardian/team/api"
)

// Draft is a page, anonymised and not yet sent. All of it is made from the anonymised text.
type Draft struct {
	api.Contribution
	Replaced anonymize.Counts
}

// Draft reads a page and sends nothing.
func (c *Client) Draft(ctx context.Context, file string, tags []string) (d Draft, err error) {
	if !layout.IsMarkdown(file) {
		return d, fmt.Errorf("%s: only a markdown page can be contributed", file)
	}
	text, err := index.ReadText(file)
	if err == nil && len(text) > api.MaxText {
		err = fmt.Errorf("it has %d KiB, and a contribution at most %d", (len(text)+1023)>>10, api.MaxText>>10)
	}
	if err != nil {
		return d, fmt.Errorf("%s: %w", file, err)
	}
	known, err := c.identifiers(ctx)
	if err != nil {
		return d, err
	}
	d.Text, d.Replaced = known.Text(api.Visible(text))
	// A page with no heading is called after its file.
	name, _ := known.Text(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	d.Title = api.Line(passage.Split(name+".md", d.Text).Title)
	for _, tag := range tags {
		if tag, _ = known.Text(tag); api.Slug(tag) != "" && !slices.Contains(d.Tags, api.Slug(tag)) {
			d.Tags = append(d.Tags, api.Slug(tag))
		}
	}
	if err := d.Check(); err != nil {
		return d, fmt.Errorf("%s: %w", file, err)
	}
	return d, nil
}

func (c *Client) identifiers(ctx context.Context) (*anonymize.Known, error) {
	people, err := c.repo.People(ctx)
	if err != nil {
		return nil, err
	}
	remotes, err := c.repo.RemoteURLs(ctx)
	if err != nil {
		return nil, err
	}
	files, err := c.repo.Files(ctx)
	// Without a connection or a host name, there is less to give away.
	connection, _ := c.Connection()
	host, _ := os.Hostname()
	return anonymize.New(anonymize.Facts{
		People: append(people, connection.Email), Remotes: remotes, Files: files,
		Repos: []string{c.RepoName(), filepath.Base(c.repo.Root), connection.Repo}, Host: host, Root: c.repo.Root,
	}), err
}

// Embed adds the model's embedding. Without one, the server hashes the words itself.
func (d *Draft) Embed(model *encoder.Model) {
	d.Model, d.Embedding = modelName(model), model.Embed(passage.Split(d.Title+".md", d.Text).Opening())
	centre(model, d.Embedding)
}

// Contribute sends a draft. It is the only call that sends a page's text, so the user must have seen and confirmed it.
func (c *Client) Contribute(ctx context.Context, d Draft) (api.Proposal, error) {
	b, server, err := c.connected()
	if err != nil {
		return api.Proposal{}, err
	}
	return Call(ctx, server, api.Propose, b.Key, "", d.Contribution)
}
