package shell

import (
	"bytes"
	"context"
	"slices"

	"mvdan.cc/editorconfig"
	"mvdan.cc/sh/v3/syntax"

	"guardrails/internal/modules"
)

// Fix prints scripts as shfmt would, with the settings of .editorconfig. What that leaves open follows the file's own habits.
func (Module) Fix(_ context.Context, env modules.Env, files []modules.Source) (modules.FixResult, error) {
	return modules.FixAll(files, func(file modules.Source) []modules.Format {
		settings, err := editorconfig.Query{}.Find(env.Tree.Abs(file.Path), []string{"shell", "bash"})
		// Layouts that the printer is dropping are left to the user's own shfmt.
		if err != nil || slices.ContainsFunc([]string{"ignore", "minify", "keep_padding", "function_next_line"}, func(key string) bool { return settings.Get(key) == "true" }) {
			return nil
		}
		chosen, found := styleOf(file, settings)
		if !found {
			return nil
		}
		return []modules.Format{func(content []byte) ([]byte, error) {
			if script, _ := parse(file.Path, content); script != nil {
				return chosen.print(script), nil
			}
			return nil, nil
		}}
	})
}

type style []syntax.PrinterOption

func (s style) print(script *syntax.File) []byte {
	var out bytes.Buffer
	if syntax.NewPrinter(s...).Print(&out, script) != nil {
		return nil
	}
	return out.Bytes()
}

// styleOf finds the style that the file had, or none if the edit obeys one that it may have had, or does not parse.
func styleOf(file modules.Source, settings editorconfig.Section) (chosen style, found bool) {
	script, err := parse(file.Path, file.Content)
	before, errBefore := parse(file.Path, file.Before)
	if err != nil || errBefore != nil {
		return nil, false
	}
	for _, candidate := range styles(settings, slices.Concat(file.Before, file.Content)) {
		if len(file.Before) > 0 && !bytes.Equal(candidate.print(before), file.Before) {
			continue
		}
		if bytes.Equal(candidate.print(script), file.Content) {
			return nil, false
		}
		if !found {
			chosen, found = candidate, true
		}
	}
	return chosen, found
}

// styles lists every style that the settings allow, shfmt's default first.
func styles(settings editorconfig.Section, sample []byte) []style {
	var indent uint
	switch settings.Get("indent_style") {
	case "space":
		if indent = uint(max(settings.IndentSize(), 0)); indent == 0 {
			indent = 8
		}
	case "":
		indent = indentOf(sample)
	}
	all := []style{{
		syntax.Indent(indent), syntax.BlockNextLine(settings.Get("block_next_line") == "true"),
	}}
	for _, setting := range []struct {
		value  string
		option func(bool) syntax.PrinterOption
	}{
		{settings.Get("switch_case_indent") + settings.Get("case_indent"), syntax.SwitchCaseIndent},
		{settings.Get("binary_next_line"), syntax.BinaryNextLine},
		{settings.Get("space_redirects"), syntax.SpaceRedirects},
	} {
		for i, base := range all {
			all[i] = append(slices.Clone(base), setting.option(setting.value != "" && setting.value != "false"))
			if setting.value == "" {
				all = append(all, append(slices.Clone(base), setting.option(true)))
			}
		}
	}
	return all
}

// indentOf is the spaces by which the first block is indented, and 0 for a tab.
func indentOf(script []byte) uint {
	opened := false
	for line := range bytes.Lines(script) {
		if opened && line[0] == '\t' {
			break
		} else if opened && line[0] == ' ' {
			return uint(len(line) - len(bytes.TrimLeft(line, " ")))
		}
		words := bytes.Fields(line)
		opened = len(words) > 0 && line[0] > ' ' && line[0] != '#' && slices.Contains([]string{"{", "then", "do", "in"}, string(words[len(words)-1]))
	}
	return 0
}
