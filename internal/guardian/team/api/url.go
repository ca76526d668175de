package api

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// IsLoopback reports whether a host is this machine by its very name.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// BaseURL returns the one spelling of a server's address. Plain HTTP is for loopback only.
func BaseURL(typed string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(typed))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", fmt.Errorf("%q is not a server's address\nhint: write it as https://HOST or http://127.0.0.1:PORT", typed)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", fmt.Errorf("%s://%s: a server's address has no user, query or fragment", u.Scheme, u.Host)
	case u.Scheme == "http" && !IsLoopback(u.Hostname()):
		return "", fmt.Errorf("%s: plain HTTP is for loopback only, since anyone on the way could read the credentials\nhint: use https", u)
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/"), nil
}

// Parameter is the name of the endpoint's parameter, or "".
func (e Endpoint) Parameter() string {
	if _, rest, inPath := strings.Cut(e.Path, "{"); inPath {
		name, _, _ := strings.Cut(rest, "}")
		return name
	}
	return e.Query
}

// Target is the path and query for a value of the parameter.
func (e Endpoint) Target(value string) string {
	if e.Query != "" && value != "" {
		return e.Path + "?" + url.Values{e.Query: {value}}.Encode()
	}
	return strings.Replace(e.Path, "{"+e.Parameter()+"}", url.PathEscape(value), 1)
}
