// Package httpauth admits only the HTTP requests that carry the server's token
// and name one of its hosts. The second check keeps a page on another site from
// reaching a loopback port by pointing its own name there.
package httpauth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Guard says who may ask a server.
type Guard struct {
	// Token is the secret. An empty one matches no request.
	Token string
	// Others, if set, says which other tokens are valid now.
	Others func(token string) bool
	// Hosts are the names and addresses, besides loopback, that a request may be
	// sent to. Ports are not compared, since a tunnel changes them.
	Hosts []string
}

// NewToken draws a token.
func NewToken() string { return rand.Text() }

// Wrap guards a handler. Any request may give the token as `Authorization:
// Bearer`. One that only reads may give it as ?token=, which sets a cookie, or
// by that cookie: other sites can make a browser send those.
func (g Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		switch {
		case !g.knows(r.Host):
			http.Error(w, "surtune: this server does not answer to that host name; "+
				"use the one in the link that it printed, or start it with --host NAME", http.StatusForbidden)
		case !g.admits(w, r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "surtune: the token is missing or wrong; "+
				"open the link that the server printed, or send `Authorization: Bearer TOKEN`", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Bearer gives the token in a request's Authorization header, or "".
func Bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

func (g Guard) admits(w http.ResponseWriter, r *http.Request) bool {
	if g.matches(Bearer(r)) {
		return true
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	// Ports share their cookies, so each server's has a name of its own.
	name := fmt.Sprintf("surtune-%.4x", sha256.Sum256([]byte(g.Token)))
	if token := r.URL.Query().Get("token"); g.matches(token) {
		http.SetCookie(w, &http.Cookie{
			Name:     name,
			Value:    url.QueryEscape(token),
			Path:     "/",
			HttpOnly: true,
			Secure:   r.TLS != nil,
			SameSite: http.SameSiteLaxMode,
		})
		return true
	}
	cookie, err := r.Cookie(name)
	if err != nil {
		return false
	}
	token, err := url.QueryUnescape(cookie.Value)
	return err == nil && g.matches(token)
}

func (g Guard) matches(token string) bool {
	if g.Others != nil && g.Others(token) {
		return true
	}
	return g.Token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(g.Token)) == 1
}

func (g Guard) knows(host string) bool {
	name := hostName(host)
	return IsLoopback(name) ||
		name != "" && slices.ContainsFunc(g.Hosts, func(h string) bool { return hostName(h) == name })
}

// hostName takes the port and brackets off a host.
func hostName(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[]"), "."))
}

// IsLoopback reports whether a host name or address, with no port, means this machine alone.
func IsLoopback(name string) bool {
	ip, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && ip.IsLoopback()
}

func isWildcard(name string) bool {
	ip, err := netip.ParseAddr(name)
	return name == "" || err == nil && ip.IsUnspecified()
}

// HostsOf gives the hosts by which others reach a server that listens on an
// address such as ":8080". For loopback there are none to add.
func HostsOf(address string) []string {
	name := hostName(address)
	if IsLoopback(name) {
		return nil
	}
	var hosts []string
	if own, err := os.Hostname(); err == nil {
		short, _, _ := strings.Cut(own, ".")
		hosts = append(hosts, own, short)
	}
	if !isWildcard(name) {
		return append(hosts, name)
	}
	addresses, _ := net.InterfaceAddrs() // the names still serve
	for _, a := range addresses {
		if network, ok := a.(*net.IPNet); ok {
			hosts = append(hosts, network.IP.String())
		}
	}
	return hosts
}

// Link gives the URL that opens a server on that address in a browser.
func (g Guard) Link(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if isWildcard(host) {
		host = "localhost"
		if len(g.Hosts) > 0 {
			host = hostName(g.Hosts[0])
		}
	}
	return "http://" + net.JoinHostPort(host, port) + "/?token=" + url.QueryEscape(g.Token)
}
