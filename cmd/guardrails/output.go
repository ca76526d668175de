package main

import (
	"errors"
	"text/tabwriter"

	"guardrails/internal/console"
)

func (a *app) printJSON(value any) error { return console.JSON(a.stdout, value) }

func (a *app) table() *tabwriter.Writer { return console.Table(a.stdout) }

// needRepo is for the commands that have no meaning outside a repository.
func (a *app) needRepo() error {
	if a.project.Repo == nil {
		return errors.New(a.project.Root + ": not in a git repository, in one rooted at the home folder, or git is not installed")
	}
	return nil
}

// orEmpty makes a nil slice print as [] in JSON.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
