// Package web draws the team server's pages. They have no script, and load nothing.
package web

import (
	"crypto/sha256"
	_ "embed" // for the templates and the style
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"guardrails/internal/guardian/team/api"
)

//go:embed pages.html
var pages string

//go:embed style.css
var style string

// Page is the data of the template that it names.
type Page interface{ template() string }

// Login is the form to sign in.
type Login struct{ Email, Notice string }

// Reset is the form for a new password.
type Reset struct {
	Email, Token string
	MinLength    int
}

// Terms shows the terms.
type Terms struct{ Text string }

// Account shows an account its repositories.
type Account struct {
	Email, Name string
	Days        int
	Repos       []Repo
}

func (Login) template() string   { return "login" }
func (Reset) template() string   { return "reset" }
func (Terms) template() string   { return "terms" }
func (Account) template() string { return "account" }

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":    func() template.CSS { return template.CSS(style) },
		"when":     func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
		"sentence": func(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." },
		"percent":  percent,
	}).Parse(pages))
})

// Write shows a page, a problem, or a page with a problem.
func Write(w http.ResponseWriter, page Page, problem *api.Problem) {
	sum := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+
		"'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if problem != nil {
		w.WriteHeader(problem.Status)
	}
	name := "problem"
	if page != nil {
		name = page.template()
	}
	_ = templates().ExecuteTemplate(w, name, struct { // the client has gone
		Page    Page
		Problem *api.Problem
	}{page, problem})
}
