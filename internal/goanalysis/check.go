// Package goanalysis type-checks and lints Go packages in one process, fast enough for every edit.
//
// A dependency is known by its summary: export data and analysis facts, made once from its source.
// Within a package, only the function bodies that an edit can have affected are looked at again.
// The answer is for the whole package all the same, as if nothing had been remembered.
package goanalysis

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"guardrails/internal/modules/golang/protocol"
)

var errCold = errors.New("the cache is cold")

// compileErrors ends the analysis of a package, and of those that import it.
type compileErrors []protocol.Issue

func (e compileErrors) Error() string { return e[0].File + ": " + e[0].Text }

// Serve answers one request.
func Serve(in io.Reader, out io.Writer) error {
	var request protocol.CheckRequest
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	return json.NewEncoder(out).Encode(Check(request))
}

// Check analyses the requested packages, or declines where its answer could be wrong or slow.
func Check(request protocol.CheckRequest) protocol.CheckResponse {
	response, err := check(request)
	if err != nil {
		return protocol.CheckResponse{Declined: err.Error(), Cold: errors.Is(err, errCold)}
	}
	return response
}

func check(request protocol.CheckRequest) (response protocol.CheckResponse, err error) {
	l, err := newLoader(request)
	if err != nil {
		return response, err
	}
	if request.Patient {
		defer l.store.prune()
	}
	for _, pkg := range request.Packages {
		issues, err := l.lint(pkg)
		response.Issues = append(response.Issues, issues...)
		if broken, ok := errors.AsType[compileErrors](err); ok {
			response.CompileErrors = append(response.CompileErrors, broken...)
		} else if err != nil {
			return response, err
		}
	}
	return response, nil
}

// lint analyses a package together with its own tests, and then its external tests, as golangci-lint does.
func (l *loader) lint(pkg protocol.Package) ([]protocol.Issue, error) {
	paths, err := l.list(pkg.Dir)
	if err != nil {
		return nil, err
	}
	files, err := l.readBuilt(paths)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(files, source.usesCgo) {
		return nil, fmt.Errorf("%s uses cgo", filepath.Base(pkg.Dir))
	}
	own, external := splitExternalTests(files)
	t := target{path: pkg.Path, dir: pkg.Dir, goVersion: l.GoVersion, files: own, lint: true}
	var issues []protocol.Issue
	if len(own) > 0 {
		result, err := l.update(t)
		if err != nil {
			return nil, err
		}
		issues = result.issues(own)
		// What the external tests import gets the package as its own tests extend it, as under go test.
		usual := maps.Clone(l.summaries)
		l.tested, l.summaries[pkg.Path] = pkg.Path, &result.Summary
		defer func() { l.tested, l.summaries = "", usual }()
	}
	if t.path, t.files = pkg.Path+"_test", external; len(external) > 0 {
		result, err := l.update(t)
		if err != nil {
			return issues, err
		}
		issues = append(issues, result.issues(external)...)
	}
	return issues, nil
}
