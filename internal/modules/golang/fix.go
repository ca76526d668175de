package golang

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"

	"guardrails/internal/modules"
	"guardrails/internal/modules/golang/protocol"
)

// Fix formats files and adds their missing imports, through guardrails-go.
func (Module) Fix(ctx context.Context, env modules.Env, files []modules.Source) (modules.FixResult, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file modules.Source) bool {
		return !isSource(file.Path) || modules.Within(file.Path, "vendor")
	})
	if len(files) == 0 {
		return nil, nil
	}
	requests := make([]protocol.FormatRequest, len(files))
	for i, file := range files {
		module := moduleOf(env, env.Tree, path.Dir(file.Path))
		lint := readLintConfig(env.Tree, module.dir)
		requests[i] = protocol.FormatRequest{
			Path: env.Tree.Abs(file.Path), Content: file.Content, Before: file.Before,
			GoVersion: module.goVersion, ModulePath: module.path,
			Modules:   slices.AppendSeq(module.requires, maps.Keys(module.local)),
			GofmtOnly: lint.GofmtOnly(), LocalPrefixes: lint.Formatters.Settings.Goimports.LocalPrefixes,
		}
	}
	// goimports looks for packages in the module of its working folder.
	first := moduleOf(env, env.Tree, path.Dir(files[0].Path))
	var contents [][]byte
	if err := (unit{env: env, module: first}).ask(ctx, env.Tree, "format", requests, &contents); err != nil {
		return nil, err
	}
	fixed := modules.FixResult{}
	for i, content := range contents[:min(len(contents), len(files))] {
		if !bytes.Equal(content, files[i].Content) {
			fixed[files[i].Path] = content
		}
	}
	return fixed, nil
}
