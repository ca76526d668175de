package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"guardrails/internal/modules"
	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/toolmgr"
)

// Fix formats files and adds their missing imports, through guardrails-go.
func (Module) Fix(ctx context.Context, env modules.Env, files []modules.Source) (modules.FixResult, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file modules.Source) bool {
		return !isSource(file.Path) || within(file.Path, "vendor")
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
			GofmtOnly: lint.gofmtOnly(), LocalPrefixes: lint.Formatters.Settings.Goimports.LocalPrefixes,
		}
	}
	// goimports looks for packages in the module of its working folder.
	first := moduleOf(env, env.Tree, path.Dir(files[0].Path))
	contents, err := format(ctx, env, first, requests)
	fixed := modules.FixResult{}
	for i, content := range contents {
		if !bytes.Equal(content, files[i].Content) {
			fixed[files[i].Path] = content
		}
	}
	return fixed, err
}

func format(ctx context.Context, env modules.Env, module goModule, requests []protocol.FormatRequest) ([][]byte, error) {
	binary, err := env.Tools.Find(toolmgr.GoFormatter)
	if err != nil {
		return nil, err
	}
	input, err := json.Marshal(requests)
	if err != nil {
		return nil, err
	}
	out, err := env.Tools.Run(ctx, toolmgr.Command{
		Path: binary, Args: []string{"format"}, Dir: env.Tree.Abs(module.dir), Env: module.env(env.Tree), Stdin: input,
	})
	if err == nil && out.ExitCode != 0 {
		err = out.Failure()
	}
	var contents [][]byte
	if err == nil && (json.Unmarshal(out.Stdout, &contents) != nil || len(contents) != len(requests)) {
		err = errors.New("gave an answer that we cannot read")
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", toolmgr.GoFormatter.Name, err)
	}
	return contents, nil
}
