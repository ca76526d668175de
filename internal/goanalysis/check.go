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
	var issues []protocol.Issue
	tested := map[string]*summary{}
	for _, t := range []target{{path: pkg.Path, files: own}, {path: pkg.Path + "_test", files: external}} {
		if len(t.files) == 0 {
			continue
		}
		t.dir, t.goVersion, t.lint, t.tested = pkg.Dir, l.GoVersion, true, tested
		result, err := l.update(t)
		if err != nil {
			return issues, err
		}
		issues, tested[t.path] = append(issues, result.issues(t.files)...), &result.Summary
	}
	return issues, nil
}
