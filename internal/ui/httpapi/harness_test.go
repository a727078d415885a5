package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/dev/testserver"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// The app square gives y = x*x + w and steps = [x, x+1]. A negative x fails, and x = 7 runs until it is stopped.
const (
	squareSpec = `
run: echo {{x}} {{w}} {{mode}} {{threads}} {{seed}}
inputs: {x: {range: [-9, 9]}, w: 0, mode: {choices: [fast, slow], default: fast}}
knobs: {threads: [1, 2]}
where: [x + w < 100]
outputs: {y: 'y (.*)', steps: {file: s, column: 1}}
`
	readerSpec = "run: cat {{data}}\ninputs: {data: {file: true}}\noutputs: {y: {match: 'y (.*)', tolerance: 2%}}\n"
)

func square(ctx context.Context, run *record.Run, _ io.Writer) {
	switch x := run.Inputs["x"].Number; {
	case x < 0:
		run.Status, run.Reason = record.Failed, "x is negative"
	case x == 7:
		<-ctx.Done()
	default:
		run.Outputs = record.Quantities{"y": {x*x + run.Inputs["w"].Number}, "steps": {x, x + 1}}
	}
}

// site is a real server with a worker. Its requests go straight to the handler.
type site struct {
	*testserver.Server
	t       *testing.T
	handler http.Handler
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{Server: testserver.Start(t, statedir.Root(t.TempDir())), t: t}
	s.AddApp("square", squareSpec)
	s.AddApp("reader", readerSpec)
	s.AddWorker(square)

	pages := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	s.handler = New(s.Server.Server, nil, pages)
	return s
}

// request makes one of a route such as "GET /Info", with the server's token.
func (s *site) request(route, body string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequestWithContext(s.t.Context(), method, "http://localhost"+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+s.Identity.Token)
	return r
}

func (s *site) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

// expect checks the status of a reply, and some pieces of its body.
func (s *site) expect(route, body string, status int, pieces ...string) *httptest.ResponseRecorder {
	s.t.Helper()
	w := s.serve(s.request(route, body))
	if w.Code != status {
		s.t.Errorf("%s %.80s gives %d, want %d: %s", route, body, w.Code, status, w.Body)
	}
	for _, piece := range pieces {
		if !strings.Contains(w.Body.String(), piece) {
			s.t.Errorf("%s %.80s gives %s, want %s", route, body, w.Body, piece)
		}
	}
	return w
}

func (s *site) runOf(w *httptest.ResponseRecorder) (run record.Run) {
	s.t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &run); err != nil {
		s.t.Fatal(err)
	}
	return run
}
