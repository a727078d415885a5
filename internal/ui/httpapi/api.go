// Package httpapi is the server's HTTP face for programs: a JSON API, Prometheus
// metrics and UM-Bridge 1.0.
package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/cluster/client"
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/spec/calls"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/httpauth"
)

const (
	maxBody = 1 << 20
	// tokenPrefix starts a path that carries the token, for clients that take only a URL.
	tokenPrefix = "/t/"
)

type api struct {
	*server.Server
	metrics *metrics
}

// New gives a handler for the server's routes. It leaves all others to pages, which must guard itself.
func New(s *server.Server, hosts []string, pages http.Handler) http.Handler {
	a := &api{Server: s, metrics: newMetrics(s)}
	routes := http.NewServeMux()
	routes.Handle("GET /api/v1/apps", handle(a.listApps))
	routes.Handle("POST /api/v1/apps/{name}/calls", batched(a, a.call))
	routes.Handle("POST /api/v1/apps/{name}/gradients", batched(a, a.gradient))
	routes.Handle("GET /api/v1/runs/{id}", handle(a.getRun))
	routes.Handle("DELETE /api/v1/runs/{id}", handle(a.cancelRun))
	routes.Handle("GET /api/v1/queue", handle(a.queue))
	routes.Handle("GET /metrics", a.metrics.handler)
	a.bridge(routes)
	guarded := httpauth.Guard{Others: a.isUsers, Hosts: hosts}.Wrap(routes)
	// What can read the dashboard can be given to Prometheus.
	viewed := httpauth.Guard{Token: s.Identity.ViewToken, Others: s.Users.Viewer, Hosts: hosts}.Wrap(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = withBearer(r)
		switch path := r.URL.Path; {
		case path == "/metrics" && !a.isUsers(httpauth.Bearer(r)):
			viewed.ServeHTTP(w, r)
		case strings.HasPrefix(path, "/api/"), path == "/metrics", slices.Contains(bridgePaths(), path):
			// No cookie is ever to carry a token that runs code.
			r.Header.Del("Cookie")
			if r.URL.Query().Has("token") {
				r.URL.RawQuery = ""
			}
			guarded.ServeHTTP(w, r)
		default:
			pages.ServeHTTP(w, r)
		}
	})
}

// isUsers reports whether a token is that of the administrator or a user.
func (a *api) isUsers(token string) bool {
	_, valid := a.Holder(token)
	return valid
}

// caller gives the user of a request that the guard has admitted.
func (a *api) caller(r *http.Request) credentials.User {
	if u, valid := a.Holder(httpauth.Bearer(r)); valid {
		return u
	}
	return credentials.User{Name: "-", Role: credentials.Revoked} // since the guard looked; no user has that name
}

// withBearer gives a copy of a request with its token in the usual header,
// whether it came there, in the path or as the password of a URL.
func withBearer(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	if rest, inPath := strings.CutPrefix(r.URL.Path, tokenPrefix); inPath {
		token, path, _ := strings.Cut(rest, "/")
		r.URL.Path, r.URL.RawPath = "/"+strings.TrimLeft(path, "/"), ""
		r.Header.Set("Authorization", "Bearer "+token)
	} else if _, password, basic := r.BasicAuth(); basic && r.Header.Get("Origin") == "" {
		// A browser remembers such a password, and would send it for any site.
		r.Header.Set("Authorization", "Bearer "+password)
	}
	return r
}

// failure is an error as both the JSON API and UM-Bridge give it.
type failure struct {
	status  int
	Type    string `json:"type"`
	Message string `json:"message"`
}

type errorBody struct {
	Error *failure `json:"error"`
}

func (f *failure) Error() string { return f.Message }

func badInput(format string, args ...any) error {
	return &failure{http.StatusBadRequest, "InvalidInput", fmt.Sprintf(format, args...)}
}

func failureOf(err error) *failure {
	_, badCall := errors.AsType[*spec.Error](err)
	_, refused := errors.AsType[client.Refusal](err)
	switch f, known := errors.AsType[*failure](err); {
	case known:
		return f
	case errors.Is(err, credentials.ErrDenied):
		return &failure{http.StatusForbidden, "Forbidden", err.Error()}
	case badCall || refused:
		return &failure{http.StatusBadRequest, "InvalidInput", err.Error()}
	}
	return &failure{http.StatusInternalServerError, "InvalidOutput", err.Error()}
}

// handle turns a function into a route. The function may set headers and, if it succeeds, the status.
func handle[A any](serve func(*reply, *http.Request) (A, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		out := &reply{Header: w.Header(), status: http.StatusOK}
		answer, err := serve(out, r)
		w.Header().Set("Content-Type", "application/json")
		// If a write fails, the client is gone.
		if err == nil {
			w.WriteHeader(out.status)
			_ = json.NewEncoder(w).Encode(answer)
			return
		}
		f := failureOf(err)
		w.WriteHeader(f.status)
		_ = json.NewEncoder(w).Encode(errorBody{f})
	})
}

type reply struct {
	http.Header
	status int
}

// body reads a request's JSON. An empty body gives the zero value.
func body[Q any](r *http.Request) (q Q, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxBody))
	if err := decoder.Decode(&q); err != nil && !errors.Is(err, io.EOF) {
		return q, badInput("the request's JSON: %v", err)
	}
	if decoder.More() {
		return q, badInput("the request must hold one JSON value, and nothing after it")
	}
	return q, nil
}

// app finds an app of the caller. For an unknown one it gives the status that is passed.
func (a *api) app(r *http.Request, name string, missing int) (server.App, error) {
	apps, err := a.Apps(a.caller(r))
	if err != nil {
		return server.App{}, err
	}
	var names []string
	for _, app := range apps {
		if app.Name == name || app.Key == name {
			return app, nil
		}
		names = append(names, app.Name)
	}
	remedy := "name its spec when you start `surtune serve`, or submit it once"
	if len(names) > 0 {
		remedy = text.Suggest(name, names)
	}
	return server.App{}, &failure{missing, "ModelNotFound", fmt.Sprintf("no app %q; %s", name, remedy)}
}

// callOf checks values as the command line's are checked, and adds the defaults.
func callOf(s *spec.Spec, values record.Values, exact bool) (engine.Call, error) {
	for name, v := range values {
		if input := s.Input(name); v.File != nil || input != nil && input.Shape == spec.File {
			return engine.Call{}, badInput("%s: a file cannot be given over HTTP; use `surtune submit`", name)
		}
	}
	given, err := calls.Parse(s, values)
	if err != nil {
		return engine.Call{}, err
	}

	if i := slices.IndexFunc(s.Inputs, func(v spec.Variable) bool { return v.Shape == spec.File }); i >= 0 {
		return engine.Call{}, badInput("%s needs the file %s, which cannot be given over HTTP; use `surtune submit`",
			s.Name, s.Inputs[i].Name)
	}
	if v := calls.Complete(s, given.Inputs, calls.Defaults(s)); v != nil {
		return engine.Call{}, badInput("input %s has no default; give it (%s)", v.Name, v.Range())
	}
	if err := s.CheckScript(given.Inputs, given.Knobs); err != nil {
		return engine.Call{}, err
	}

	call := engine.Call{
		Inputs:   given.Inputs,
		Knobs:    given.Knobs,
		Seed:     given.Seed,
		MayRetry: true,
		Random:   newRandom(),
	}
	if exact {
		call.MustRun = "the call asks for an exact result"
	}
	return call, nil
}
