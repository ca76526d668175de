package gitrepo

import (
	"context"
	"slices"
	"strings"
)

// People returns each name and e-mail address of the history's authors, committers and co-authors, and the user's own.
// A co-author is "NAME <ADDRESS>".
func (r *Repo) People(ctx context.Context) ([]string, error) {
	log, err := r.git(ctx, nil, "log", "--all", "--no-show-signature", "--format=%an%n%ae%n%aN%n%cn%n%ce%n%(trailers:key=Co-authored-by,valueonly)")
	if err != nil {
		return nil, err
	}
	people, err := r.settings(ctx, `^user\.(name|email)$`)
	seen := map[string]bool{"": true}
	for line := range strings.Lines(string(log)) {
		if line = strings.TrimSpace(line); !seen[line] {
			seen[line], people = true, append(people, line)
		}
	}
	return people, err
}

// RemoteURLs returns where the remotes are.
func (r *Repo) RemoteURLs(ctx context.Context) ([]string, error) {
	return r.settings(ctx, `^remote\..*\.(push)?url$`)
}

// settings returns the values of the config's keys that match an expression.
func (r *Repo) settings(ctx context.Context, keys string) (values []string, err error) {
	out, err := r.git(ctx, nil, "config", "-z", "--get-regexp", keys)
	if exitCode(err) == 1 { // there are none
		return nil, nil
	}
	for _, entry := range splitZ(out) {
		_, value, _ := strings.Cut(entry, "\n")
		values = append(values, value)
	}
	return slices.Compact(values), err
}
