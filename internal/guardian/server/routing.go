package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"os"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team/api"
)

// route is what the API's description is made of.
type route struct {
	api.Endpoint
	in, out reflect.Type
}

// call is one request, and who made it.
type call struct {
	context.Context
	header          http.Header // of the answer
	from, parameter string
	credential      string
	account         store.Account // of a session or a key
	key             store.Key
}

func (s *Server) newCall(w http.ResponseWriter, r *http.Request) *call {
	return &call{Context: r.Context(), header: w.Header(), from: s.clientOf(r)}
}

// recorder notes the status for the log.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	started := time.Now()
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if strings.HasPrefix(s.PublicURL, "https:") {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	answer, r := &recorder{w, http.StatusOK}, r.WithContext(ctx)
	s.mux.ServeHTTP(answer, r)
	level := slog.LevelInfo
	if r.URL.Path == api.GetHealth.Path && answer.status == http.StatusOK {
		level = slog.LevelDebug
	}
	// The pattern stands for the address, which can hold a reset token or an e-mail address.
	s.Log.LogAttrs(ctx, level, "request", slog.String("route", r.Pattern), slog.Int("status", answer.status),
		slog.String("client", s.clientOf(r)), slog.Float64("ms", float64(time.Since(started).Microseconds())/1000))
}

// handle serves a route. The caller is known before the body is read, and the body is within its limits before work runs.
func handle[In, Out any](s *Server, to api.Route[In, Out], work func(*call, In) (Out, error)) {
	endpoint := api.Endpoint(to)
	s.routes = append(s.routes, route{endpoint, reflect.TypeFor[In](), reflect.TypeFor[Out]()})
	s.mux.HandleFunc(to.Method+" "+to.Path, func(w http.ResponseWriter, r *http.Request) {
		c := s.newCall(w, r)
		c.parameter = cmp.Or(r.PathValue(endpoint.Parameter()), r.URL.Query().Get(to.Query))
		var in In
		var out Out
		err := s.admit(c, endpoint, r.Header.Get("Authorization"))
		if err == nil && to.Limit > 0 {
			err = decode(w, r, to.Limit, &in)
		}
		if err == nil {
			err = cmp.Or(api.CheckParameter(endpoint.Parameter(), c.parameter), api.Check(in))
		}
		if err == nil {
			out, err = work(c, in)
		}
		if _, empty := any(out).(api.None); err != nil {
			s.fail(w, r, err)
		} else if empty {
			w.WriteHeader(to.Status)
		} else {
			writeJSON(w, to.Status, out)
		}
	})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

func problem(status int, code, message, hint string) *api.Problem {
	return &api.Problem{Status: status, Code: code, Message: message, Hint: hint}
}

func readBody(w http.ResponseWriter, r *http.Request, kind string, limit int64) ([]byte, error) {
	tooLarge := problem(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is over this route's limit of %d bytes", limit), "")
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	if given, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); given != kind || r.Header.Get("Content-Encoding") != "" {
		return nil, problem(http.StatusUnsupportedMediaType, "media_type", "the body must have the Content-Type "+kind+", and no Content-Encoding", "")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, problem(http.StatusRequestTimeout, "timeout", "the body did not arrive in time", "")
	} else if err != nil {
		// Not 400, which would tell a client that sending it again is of no use.
		return nil, problem(http.StatusRequestTimeout, "cut_off", "the body was cut off", "")
	}
	return body, nil
}

func decode(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	body, err := readBody(w, r, "application/json", limit)
	if err != nil {
		return err
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	var cause string
	switch wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case !bytes.HasPrefix(body, []byte("{")):
		cause = "the body must be a JSON object"
	case !utf8.Valid(body):
		cause = "the body is not UTF-8"
	case mistyped:
		cause = fmt.Sprintf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	case err != nil:
		cause = "the body's JSON cannot be read: " + strings.TrimPrefix(err.Error(), "json: ")
	case decoder.InputOffset() < int64(len(body)):
		cause = "the body goes on after its JSON object"
	default:
		return nil
	}
	return problem(http.StatusBadRequest, "malformed", feedback.Clip(cause, 300), "")
}

// explain turns an error into what the caller may know of it.
func (s *Server) explain(r *http.Request, err error) *api.Problem {
	if known, ok := errors.AsType[*api.Problem](err); ok {
		return known
	}
	if quota, ok := errors.AsType[store.QuotaError](err); ok {
		return problem(http.StatusPaymentRequired, "quota", "this installation is "+quota.Error(),
			"revoke another with guardian logout or on the account's page, or ask the admin for more; local features go on working")
	}
	if conflict, ok := errors.AsType[store.Conflict](err); ok {
		return problem(http.StatusConflict, "conflict", conflict.Error(), "")
	}
	if errors.Is(err, store.ErrNotFound) {
		return problem(http.StatusNotFound, "not_found", "no installation or proposal has that id", "")
	}
	if r.Context().Err() != nil {
		return problem(http.StatusServiceUnavailable, "busy", "the server did not finish in time", "try again")
	}
	s.Log.Error("a request failed", "route", r.Pattern, "error", err)
	return problem(http.StatusInternalServerError, "internal", "the server failed", "its log has the cause")
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	told := s.explain(r, err)
	if told.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, told.Status, told)
}

func (s *Server) unknownRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		s.fail(w, r, problem(http.StatusNotFound, "no_route", "this server has no such route", "check the address; /openapi.json lists the routes"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	s.fail(w, r, problem(http.StatusMethodNotAllowed, "method", "this route takes only "+strings.Join(allowed, " or "), ""))
}
