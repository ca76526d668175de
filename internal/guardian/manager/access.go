package manager

import (
	"crypto/subtle"
	"fmt"
	"net/http"
)

// The token is in every address and in no cookie, which a browser would also send to the other servers on loopback.
const (
	tokenField  = "token"
	ticketField = "ticket"
)

const maxForm = 256 << 10

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// admit lets a request through if it has this launch's token, and comes from no other site.
func (m *Manager) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Referrer-Policy", "same-origin") // with no-referrer, a form's Origin would be null
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		query, origin := r.URL.Query(), r.Header.Get("Origin")
		switch {
		case r.Host != m.listener.Addr().String() && r.Host != fmt.Sprint("localhost:", m.Port):
			http.Error(w, "The manager answers only at its own address.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The manager takes no request from another site.", http.StatusForbidden)
		case same(query.Get(ticketField), m.ticket) && !m.ticketUsed.Swap(true):
			http.Redirect(w, r, m.URL(), http.StatusSeeOther)
		case !same(query.Get(tokenField), m.token):
			http.Error(w, "This address lacks the token of the manager that is running.\nOpen the one that guardian desktop printed.", http.StatusForbidden)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxForm)
			next.ServeHTTP(w, r)
		}
	})
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
