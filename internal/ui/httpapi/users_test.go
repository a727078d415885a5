package httpapi

import (
	"net/http"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
)

func TestTokenDecidesWhoCallsAndCancels(t *testing.T) {
	s := newSite(t)
	tokens := map[string]string{}
	for name, role := range map[string]credentials.Role{
		"ada": credentials.Member, "bob": credentials.Member, "visitor": credentials.Reader,
	} {
		file, _ := credentials.Load(s.AddUser(name, role))
		tokens[name] = file.Token
	}
	expect := func(user, route, body string, status int) (location string) {
		t.Helper()
		r := s.request(route, body)
		r.Header.Set("Authorization", "Bearer "+tokens[user])
		w := s.serve(r)
		if w.Code != status {
			t.Errorf("%s by %s gives %d, want %d: %s", route, user, w.Code, status, w.Body)
		}
		return w.Header().Get("Location")
	}

	const calls, detached = "POST /api/v1/apps/square/calls", `{"inputs": {"x": 2}, "detach": true}`
	run := expect("ada", calls, detached, http.StatusAccepted)
	s.expect("GET "+run, "", http.StatusAccepted, `"user":"ada"`, "no worker is shared")

	expect("visitor", "GET "+run, "", http.StatusAccepted)
	expect("visitor", "GET /metrics", "", http.StatusOK)
	expect("visitor", calls, "["+detached+"]", http.StatusForbidden)
	expect("visitor", "POST /Evaluate", `{"name": "square", "input": [[2, 0]]}`, http.StatusForbidden)
	expect("visitor", "DELETE "+run, "", http.StatusForbidden)
	expect("bob", "DELETE "+run, "", http.StatusForbidden)

	cancelled, err := transport.Request(t.Context(), s.Dial(), protocol.RevokeUser, "ada")
	if err != nil || len(cancelled) != 1 {
		t.Errorf("the revocation cancelled %v: %v", cancelled, err)
	}
	expect("ada", "GET "+run, "", http.StatusUnauthorized)
}
