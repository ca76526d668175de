// Package team is the client of a team server. It prints nothing and asks nothing, and sends nothing until it is told to.
package team

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/team/api"
)

const (
	connectTimeout = 3 * time.Second
	// A report or a license check has something to fall back on, so it does not wait as long as other calls.
	briefTimeout = 5 * time.Second
	callTimeout  = 20 * time.Second
	maxAnswer    = 32 << 20
)

// Server is the way to one team server.
type Server struct {
	URL  string
	http *http.Client
}

// At checks an address, and sends nothing. GUARDIAN_CA_FILE names further certificates to trust.
func At(address string) (*Server, error) {
	canonical, err := api.BaseURL(address)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: 30 * time.Second,
	}
	if file := os.Getenv("GUARDIAN_CA_FILE"); file != "" {
		certificates, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("GUARDIAN_CA_FILE: %w", err)
		}
		roots, err := x509.SystemCertPool()
		if err != nil || !roots.AppendCertsFromPEM(certificates) {
			return nil, errors.Join(fmt.Errorf("%s: holds no certificate in PEM form", file), err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	// A redirect would carry a password, a key or a page to where the user did not send it.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Server{canonical, &http.Client{Transport: transport, CheckRedirect: stay, Timeout: callTimeout}}, nil
}

// Unreachable means that no team server answered.
type Unreachable struct{ URL, Cause string }

func (u Unreachable) Error() string { return u.URL + " cannot be reached: " + u.Cause }

// declined is an answer from a team server that is not a success. One that the user can mend is also a console.Refusal.
type declined struct{ *api.Problem }

func (d declined) Unwrap() []error {
	if d.Status >= http.StatusInternalServerError {
		return []error{d.Problem}
	}
	return []error{d.Problem, console.Refusal{Reason: d.Message, Hint: d.Hint}}
}

// statusOf is the status with which a team server declined, or 0.
func statusOf(err error) int {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status
	}
	return 0
}

// Call uses a route, with the credential and the parameter that it takes, if any.
func Call[In, Out any](ctx context.Context, s *Server, route api.Route[In, Out], credential, parameter string, in In) (out Out, err error) {
	if err := api.Check(in); err != nil {
		return out, err
	}
	var body []byte
	if route.Limit > 0 {
		if body, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	answer, err := s.exchange(ctx, api.Endpoint(route), credential, parameter, body)
	if _, empty := any(out).(api.None); err == nil && !empty && json.Unmarshal(answer, &out) != nil {
		err = Unreachable{s.URL, "what answers there is not a guardian server"}
	}
	return out, err
}

func (s *Server) exchange(ctx context.Context, to api.Endpoint, credential, parameter string, body []byte) ([]byte, error) {
	if strings.ContainsFunc(credential, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the key or token holds a space or a character that is not ASCII")
	}
	if name := to.Parameter(); name != to.Query && strings.Trim(parameter, ".") == "" { // it would spell another route
		return nil, fmt.Errorf("%q is no %s", parameter, name)
	}
	request, err := http.NewRequestWithContext(ctx, to.Method, s.URL+to.Target(parameter), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "guardian/"+console.Version)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if credential != "" {
		request.Header.Set("Authorization", "Bearer "+credential)
	}
	response, err := s.http.Do(request)
	if err != nil {
		return nil, s.unreachable(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	var problem api.Problem
	switch {
	case err != nil:
		return nil, s.unreachable(err)
	case response.StatusCode == to.Status:
		return answer, nil
	case response.Header.Get("Location") != "":
		return nil, Unreachable{s.URL, fmt.Sprintf("it redirects to %q, and redirects are not followed", shown(response.Header.Get("Location")))}
	case json.Unmarshal(answer, &problem) != nil || problem.Status != response.StatusCode || problem.Code == "":
		return nil, Unreachable{s.URL, fmt.Sprintf("what answers there, with status %d, is not a guardian server", response.StatusCode)}
	}
	problem.Message, problem.Hint = shown(problem.Message), shown(problem.Hint)
	return nil, declined{&problem}
}

// shown makes a server's words safe for a terminal.
func shown(text string) string { return feedback.Clip(page.OneLine(text), 1000) }

// causeOf is an error as a part of a line.
func causeOf(err error) string { return shown(strings.ReplaceAll(err.Error(), "\nhint: ", "; ")) }

func (s *Server) unreachable(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	cause := err.Error()
	if failed, ok := errors.AsType[net.Error](err); ok && failed.Timeout() {
		cause = "it did not answer in time"
	} else if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		cause = "its certificate is from an unknown authority; name that authority's certificate in GUARDIAN_CA_FILE"
	} else if failed, ok := errors.AsType[*os.SyscallError](err); ok {
		cause = failed.Err.Error()
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		cause = "it closed the connection"
	}
	return Unreachable{s.URL, shown(cause)}
}

// Info returns the terms, and who may sign up.
func (s *Server) Info(ctx context.Context) (api.Info, error) {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	info, err := Call(ctx, s, api.GetInfo, "", "", api.None{})
	info.Terms = api.Visible(info.Terms)
	return info, err
}

// ResetPassword has a link mailed to an address, if it has an account. The answer is the same if it has none.
func (s *Server) ResetPassword(ctx context.Context, email string) error {
	_, err := Call(ctx, s, api.MailReset, "", "", api.Address{Email: email})
	return err
}
