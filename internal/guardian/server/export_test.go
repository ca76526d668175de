package server

import (
	"reflect"

	"guardrails/internal/guardian/team/api"
)

// Route is one that the server really has.
type Route struct {
	api.Endpoint
	In, Out reflect.Type
}

func (s *Server) Routes() (all []Route) {
	for _, r := range s.routes {
		all = append(all, Route{r.Endpoint, r.in, r.out})
	}
	return all
}
