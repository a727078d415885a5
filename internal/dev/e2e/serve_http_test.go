package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/store/record"
)

// httpReply is what the server under test has answered.
type httpReply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func httpAsk(t *testing.T, method, url, token, body string) httpReply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(response.Body)
	return httpReply{t, response.StatusCode, response.Header, strings.TrimSpace(string(data))}
}

func (r httpReply) is(status int, texts ...string) httpReply {
	r.t.Helper()
	for _, text := range append(texts, "") {
		if r.status != status || !strings.Contains(r.body, text) {
			r.t.Fatalf("want status %d and %q, got %d: %s", status, text, r.status, r.body)
		}
	}
	return r
}

func (r httpReply) run() record.Run {
	return decode[record.Run](result{t: r.t, stdout: r.body})
}

// servedSquare serves an app that was swept before there was a server.
func servedSquare(t *testing.T, runs int) (*site, credentials.File) {
	p := newProject(t, squareApp)
	p.ok("sweep", "square.yaml", "-n", fmt.Sprint(runs), "--seed", "1")
	s := newSite(t, p.path("square.yaml"))
	file, err := credentials.Load(s.access)
	if err != nil {
		t.Fatal(err)
	}
	return s, file
}

func TestJSONAPICallsQueuesAndCancels(t *testing.T) {
	t.Parallel()
	s, file := servedSquare(t, 1)
	api := func(method, path, body string) httpReply {
		t.Helper()
		return httpAsk(t, method, file.HTTP+path, file.Token, body)
	}
	_, viewToken, _ := strings.Cut(file.Dashboard, "token=")
	for _, token := range []string{"", "wrong", viewToken} {
		httpAsk(t, "POST", file.HTTP+"/api/v1/apps/square/calls", token, `{"inputs": {"x": 1}}`).is(401)
		httpAsk(t, "POST", file.HTTP+"/t/"+token+"/Evaluate", "", `{"name": "square", "input": [[1]]}`).is(401)
	}
	httpAsk(t, "GET", file.HTTP+"/metrics", "", "").is(401)
	httpAsk(t, "GET", file.Dashboard, "", "").is(200, "<html")

	api("GET", "/api/v1/apps", "").is(200, `"name":"square"`, `"max":2`, `"tolerance":"0.05"`)
	api("POST", "/api/v1/apps/sqare/calls", "{}").is(404, `did you mean \"square\"`)
	api("POST", "/api/v1/apps/square/calls", `{"inputs": {"x": "1; ls"}}`).is(400, "not a number")
	api("POST", "/api/v1/apps/square/calls", `{"input": {"x": 1}}`).is(400, "unknown field")
	api("POST", "/api/v1/apps/square/calls", "").is(400, "x has no default")

	unwanted := api("POST", "/api/v1/apps/square/calls", `{"inputs": {"x": 1}, "detach": true}`).is(202,
		`"state":"waiting"`).header.Get("Location")
	wanted := api("POST", "/api/v1/apps/square/calls", `{"inputs": {"x": 2}, "detach": true}`).is(202).header.Get(
		"Location")
	httpAsk(t, "GET", file.HTTP+"/metrics", viewToken, "").is(200, `surtune_jobs{queue="default",state="waiting"} 2`)
	api("DELETE", unwanted, "")
	s.worker()
	s.ok("queue", "--wait")
	api("GET", unwanted, "").is(200, `"status":"lost"`)
	api("GET", wanted, "").is(200, `"outputs":{"y":4}`)
	api("GET", "/api/v1/runs/0", "").is(404)
	if run := api("POST", "/api/v1/apps/square/calls", `{"inputs": {"x": 1.5}}`).is(200).run(); run.Outputs["y"][0] !=
		2.25 {
		t.Errorf("got %+v", run)
	}
	api("GET", "/metrics", "").is(200, `surtune_calls_total{app="square",source="run",status="ok"} 3`, "surtune_workers 1")
}

func TestUMBridgeClientGetsAnswersAndRealRuns(t *testing.T) {
	t.Parallel()
	s, file := servedSquare(t, 60)
	s.worker()
	bridge := func(path, more string) httpReply {
		t.Helper()
		return httpAsk(t, "POST", file.HTTP+"/t/"+file.Token+path, "", `{"name": "square"`+more+`}`)
	}
	httpAsk(t, "GET", strings.Replace(file.HTTP, "://", "://surtune:"+file.Token+"@", 1)+"/Info", "", "").is(200,
		`{"protocolVersion":1.0,"models":["square"]}`)
	bridge("/ModelInfo", "").is(200,
		`{"support":{"Evaluate":true,"Gradient":true,"ApplyJacobian":true,"ApplyHessian":false}}`)
	bridge("/InputSizes", `, "config": {}`).is(200, `{"inputSizes":[1]}`)
	bridge("/InputSizes", `, "config": {"x": 1.5}`).is(200, `{"inputSizes":[0]}`)
	bridge("/OutputSizes", `, "config": []`).is(200, `{"outputSizes":[1]}`)
	bridge("/ApplyHessian", "").is(400, "UnsupportedFeature")
	bridge("/Evaluate", `, "input": [[1, 2]]`).is(400, "InvalidInput")
	bridge("/Evaluate", `, "input": [[1]], "config": {"exat": true}`).is(400, `did you mean \"exact\"`)
	httpAsk(t, "POST", file.HTTP+"/Evaluate", file.Token, `{"name": "cube", "input": [[1]]}`).is(400, "ModelNotFound")
	if r := bridge("/Evaluate", `, "input": [[1.5]], "config": {"exact": true}`); r.body != `{"output":[[2.25]]}` ||
		r.header.Get("Surtune-Source") != "run" {
		t.Errorf("got %+v", r)
	}
	// Any call may be drawn for an audit.
	for range 30 {
		r := bridge("/Evaluate", `, "input": [[1.25]]`).is(200)
		var e struct{ Output [][]float64 }
		if err := json.Unmarshal([]byte(r.body), &e); err != nil || math.Abs(e.Output[0][0]-1.5625) > 0.05 {
			t.Fatalf("got %s", r.body)
		}
		if r.header.Get("Surtune-Source") == "surrogate" {
			return
		}
	}
	t.Error("the surrogate never answered")
}
