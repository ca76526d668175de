package main

import (
	"fmt"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/project"
)

type configCmd struct {
	JSON   bool `xor:"format" help:"Print the settings as JSON."`
	Schema bool `xor:"format" help:"Print the JSON Schema of a config file, for editors."`
}

func (c configCmd) Run(a *app) error {
	if c.Schema {
		schema, err := config.Schema(project.Catalog())
		if err == nil {
			_, err = a.stdout.Write(schema)
		}
		return err
	}
	p := a.project
	if p.ConfigErr != nil {
		return p.ConfigErr
	}
	if !p.Config.Trusted {
		defer fmt.Fprintln(a.stderr, p.UntrustedNotice())
	}
	if c.JSON {
		return a.printJSON(p.Config.Values())
	}
	table := a.table()
	fmt.Fprintln(table, "KEY\tFROM\tVALUE")
	for _, value := range p.Config.Values() {
		var from []string
		for _, origin := range value.Origins {
			if origin.Line > 0 {
				origin.Layer += fmt.Sprint(":", origin.Line)
			}
			from = append(from, origin.Layer)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", value.Key, strings.Join(from, " + "), value.Text())
	}
	fmt.Fprintf(table, "\n%s is %s\n%s is %s\n", config.LayerGlobal, p.GlobalConfig(), config.LayerRepo, p.ConfigPath())
	return table.Flush()
}
