package server

import "guardrails/internal/guardian/team/api"

// routeInstallations serves sessions and keys. Every query here is given the caller's account.
func (s *Server) routeInstallations() {
	handle(s, api.Install, func(c *call, in api.NewInstallation) (api.Grant, error) {
		return s.store.Install(c, c.account.ID, in.Repo, 0)
	})
	handle(s, api.Reissue, func(c *call, _ api.None) (api.Grant, error) { return s.store.Reissue(c, c.account.ID, c.parameter) })
	handle(s, api.GetHistory, func(c *call, _ api.None) ([]api.Point, error) { return s.store.History(c, c.account.ID, c.parameter) })

	handle(s, api.GetLicense, s.license)
	handle(s, api.DropKey, func(c *call, none api.None) (api.None, error) {
		return none, s.store.Revoke(c, c.account.ID, c.key.InstallationID)
	})
	handle(s, api.SendReport, func(c *call, in api.Report) (api.Receipt, error) { return s.store.AddReport(c, c.key, in) })
	handle(s, api.Sync, s.related)
	handle(s, api.Propose, func(c *call, in api.Contribution) (api.Proposal, error) { return s.store.Propose(c, c.account.ID, in) })
}

func (s *Server) license(c *call, _ api.None) (api.License, error) {
	license := api.License{Status: c.key.Standing(), Email: c.account.Email, Quota: c.key.Quota}
	installations, err := s.store.Installations(c, c.account.ID)
	for _, installation := range installations {
		if !installation.Revoked {
			license.Repositories++
		}
		if installation.ID == c.key.InstallationID {
			license.Installation = installation
		}
	}
	return license, err
}
