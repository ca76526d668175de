package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"guardrails/internal/gendocs"
	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/server/servertest"
	"guardrails/internal/guardian/team/api"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
)

type object = map[string]any

func routes(t *testing.T) []server.Route {
	s, err := server.New(t.Context(), server.Options{Database: filepath.Join(t.TempDir(), "server.db"), PublicURL: "http://localhost"})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	return s.Routes()
}

func TestGeneratedOpenAPI(t *testing.T) {
	schemas := object{}
	var reference func(of reflect.Type) object
	reference = func(of reflect.Type) object {
		if of.Kind() == reflect.Slice {
			return object{"type": "array", "items": reference(of.Elem())}
		}
		schema, err := jsonschema.ForType(of, &jsonschema.ForOptions{
			TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"}},
		})
		require.NoError(t, err)
		schemas[of.Name()] = schema
		return object{"$ref": "#/components/schemas/" + of.Name()}
	}
	with := func(described object, of reflect.Type) object {
		if of != reflect.TypeFor[api.None]() {
			described["content"] = object{"application/json": object{"schema": reference(of)}}
		}
		return described
	}
	paths := map[string]object{}
	for _, route := range routes(t) {
		operation := object{"summary": route.Summary, "security": []object{}, "responses": object{
			fmt.Sprint(route.Status): with(object{"description": http.StatusText(route.Status)}, route.Out),
			"default":                object{"$ref": "#/components/responses/Problem"},
		}}
		if route.Access != api.Public {
			operation["security"] = []object{{string(route.Access): []string{}}}
		}
		if route.Limit > 0 {
			operation["requestBody"] = with(object{"required": true, "description": fmt.Sprintf("At most %d bytes", route.Limit)}, route.In)
		}
		if name := route.Parameter(); name != "" {
			place := map[bool]string{true: "path", false: "query"}[route.Query == ""]
			operation["parameters"] = []object{{"name": name, "in": place, "required": route.Query == "", "schema": object{"type": "string"}}}
		}
		if paths[route.Path] == nil {
			paths[route.Path] = object{}
		}
		paths[route.Path][strings.ToLower(route.Method)] = operation
	}
	bearer := func(description string) object {
		return object{"type": "http", "scheme": "bearer", "description": description}
	}
	text, err := json.MarshalIndent(object{
		"openapi": "3.1.0", "info": object{"title": "Guardian team server", "version": "1"}, "servers": []object{{"url": "."}}, "paths": paths,
		"components": object{
			"responses": object{"Problem": with(object{"description": "The cause of a failure"}, reflect.TypeFor[api.Problem]())},
			"schemas":   schemas,
			"securitySchemes": object{
				"key": bearer("An installation's key"), "session": bearer("A token from POST /v1/sessions"), "admin": bearer("GUARDIAN_ADMIN_TOKEN"),
			},
		},
	}, "", " ")
	require.NoError(t, err)
	gendocs.Keep(t, "openapi.json", string(text)+"\n")
}

func (s *serverSuite) TestEveryOperationAnswersAsTheServedDescriptionSays() {
	smtp, _ := servertest.CatchMail(s.T())
	open := s.start()
	ann := s.user("ann@example.com")
	s.start(mailingTo(smtp), func(o *server.Options) { o.Signup = api.ByEmail })

	type content struct {
		Content map[string]struct{ Schema json.RawMessage }
	}
	var described struct {
		Paths map[string]map[string]struct {
			RequestBody content
			Responses   map[string]content
			Security    []map[string]any
		}
		Components struct{ Schemas json.RawMessage }
	}
	s.Require().NoError(json.Unmarshal([]byte(s.send("GET", open.URL+"/openapi.json", nil).Body), &described))
	conforms := func(to content, body string) {
		var schema jsonschema.Schema
		var value any
		whole := fmt.Sprintf(`{"allOf": [%s], "$defs": %s}`, to.Content["application/json"].Schema, described.Components.Schemas)
		s.Require().NoError(json.Unmarshal([]byte(strings.ReplaceAll(whole, "#/components/schemas/", "#/$defs/")), &schema), body)
		resolved, err := schema.Resolve(nil)
		s.Require().NoError(err)
		s.Require().NoError(json.Unmarshal([]byte(body), &value))
		s.NoError(resolved.Validate(value), body)
	}
	use := func(to api.Endpoint, parameter string, in any) {
		operation, listed := described.Paths[to.Path][strings.ToLower(to.Method)]
		s.Require().True(listed, to.Path)
		delete(described.Paths[to.Path], strings.ToLower(to.Method))
		credential := ""
		for _, schemes := range operation.Security {
			for scheme := range schemes {
				credential = map[string]string{"key": ann.Key, "session": ann.session, "admin": admin}[scheme]
			}
		}
		if in != nil {
			sent, _ := json.Marshal(in)
			conforms(operation.RequestBody, string(sent))
		}
		got := s.sendTo(s.at, to, credential, parameter, in)
		response, documented := operation.Responses[fmt.Sprint(got.Status)]
		if s.True(documented, "%s %s: %s", to.Method, to.Path, got) && (got.Body != "" || response.Content != nil) {
			conforms(response, got.Body)
		}
	}
	proposal := must(s, api.Propose, ann.Key, "", api.Contribution{Title: "Retry", Text: "Retry with backoff."})
	spare := must(s, api.Install, ann.session, "", api.NewInstallation{Repo: "spare"}).Installation.ID
	bob := newAccount("bob@example.com")
	bob.Invite = must(s, api.Invite, admin, "", api.Invitation{Days: 1}).Value
	type to = api.Endpoint
	use(to(api.GetHealth), "", nil)
	use(to(api.GetInfo), "", nil)
	use(to(api.SignUp), "", bob)
	use(to(api.MailInvite), "", api.Address{Email: "new@example.com"})
	use(to(api.MailReset), "", api.Address{Email: ann.email})
	use(to(api.SendReport), "", report("r", 90))
	use(to(api.LogIn), "", api.Login{Email: ann.email, Password: password})
	use(to(api.Install), "", api.NewInstallation{Repo: "more"})
	use(to(api.Reissue), spare, nil)
	use(to(api.GetHistory), ann.Installation.ID, nil)
	use(to(api.GetLicense), "", nil)
	use(to(api.Propose), "", api.Contribution{Title: "Other", Text: "Other", Tags: []string{"a"}, Model: "m", Embedding: []float32{1}})
	use(to(api.ListProposals), api.Pending, nil)
	use(to(api.GetProposal), proposal.ID, nil)
	use(to(api.Approve), proposal.ID, api.Approval{})
	use(to(api.Sync), "", api.Pages{Model: api.Hashing, Pages: []api.Page{pageOf("retry", "Retry", "Use backoff.")}})
	use(to(api.Reject), proposal.ID, api.Rejection{Reason: "no"})
	use(to(api.Invite), "", api.Invitation{Days: 1})
	use(to(api.IssueKey), bob.Email, api.KeyOrder{Repo: "ci", Days: 1})
	use(to(api.ListAccounts), "", nil)
	use(to(api.SetQuota), bob.Email, api.Quota{})
	use(to(api.Suspend), bob.Email, nil)
	use(to(api.Resume), bob.Email, nil)
	use(to(api.IssueReset), bob.Email, nil)
	use(to(api.DeleteAccount), bob.Email, nil)
	use(to(api.RevokeKey), spare, nil)
	use(to(api.DropKey), "", nil)
	use(to(api.EndSession), "", nil)
	for path, untried := range described.Paths {
		s.Empty(untried, path)
	}
}
