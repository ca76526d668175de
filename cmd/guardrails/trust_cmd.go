package main

import "fmt"

type trustCmd struct {
	Revoke bool `help:"Withdraw all trust in this repository."`
}

func (c trustCmd) Run(a *app) error {
	p := a.project
	if c.Revoke {
		fmt.Fprintln(a.stdout, "nothing in", p.ConfigPath(), "is trusted now")
		return p.Store.Distrust(p.TrustKey())
	}
	if p.ConfigErr != nil {
		return p.ConfigErr
	}
	if len(p.Config.Sensitive) == 0 {
		fmt.Fprintln(a.stdout, "nothing in", p.ConfigPath(), "needs your trust")
		return nil
	}
	if err := p.Store.Trust(p.TrustKey(), p.Config.TrustDigest()); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "trusted in %s, until any of them changes:\n", p.ConfigPath())
	for _, value := range p.Config.Sensitive {
		fmt.Fprintf(a.stdout, "  %s: %s\n", value.Key, value.Text())
	}
	return nil
}
