package httpapi

import "testing"

const named = `{"name": "square"`

func TestBridgeDescribesItsModels(t *testing.T) {
	s := newSite(t)
	s.expect("GET /Info", "", 200, `{"protocolVersion":1.0,"models":["reader","square"]}`)
	s.expect("POST /ModelInfo", named+`}`, 200, `"Evaluate":true,"Gradient":true`)
	s.expect("POST /InputSizes", named+`, "config": []}`, 200, `{"inputSizes":[2]}`)
	s.expect("POST /InputSizes", named+`, "config": {"w": 1}}`, 200, `{"inputSizes":[1]}`)
	s.expect("POST /OutputSizes", named+`, "config": {"outputs": ["y"]}}`, 200, `{"outputSizes":[1]}`)
}

func TestBridgeEvaluatesAVectorAndSaysWhereItIsFrom(t *testing.T) {
	s := newSite(t)
	s.expect("POST /OutputSizes", named+`}`, 500, "not known before the first valid run")

	header := s.expect("POST /Evaluate", named+`, "input": [[3, 1]]}`, 200, `{"output":[[10,3,4]]}`).Header()
	if header.Get("Surtune-Source") != "run" {
		t.Errorf("the headers are %v", header)
	}
	s.expect("GET /api/v1/runs/"+header.Get("Surtune-Run"), "", 200, `"y":10`)
	s.expect("POST /OutputSizes", named+`}`, 200, `{"outputSizes":[3]}`)

	s.expect("POST /Evaluate", named+`, "input": [[2]], "config": {"w": 5, "exact": true, "outputs": ["steps", "y"]}}`,
		200, `{"output":[[2,3,9]]}`)
	s.expect("POST /Evaluate", named+`, "input": [[-1, 0]]}`, 500, "InvalidOutput", "x is negative")
}

func TestBridgeRefusesBadRequestsWithTheProtocolsErrors(t *testing.T) {
	s := newSite(t)
	for rest, want := range map[string]string{
		`}`:                               "one vector of 2 numbers",
		`, "input": [[1]]}`:               "one vector of 2 numbers",
		`, "input": [[1], [2]]}`:          "one vector of 2 numbers",
		`, "input": [["a", 1]]}`:          "the request's JSON",
		`, "input": [[null, 1]]}`:         "null",
		`, "input": [[1, 99]]}`:           "constraint",
		`, "config": 3}`:                  "config must be an object",
		`, "config": {"thraeds": 1}}`:     "did you mean",
		`, "config": {"exact": "yes"}}`:   "config exact",
		`, "config": {"outputs": ["z"]}}`: "has no output",
	} {
		s.expect("POST /Evaluate", named+rest, 400, "InvalidInput", want)
	}

	for _, path := range bridgePaths()[1:] {
		s.expect("POST "+path, `{"name": "cube"}`, 400, "ModelNotFound")
	}
	s.expect("POST /ApplyHessian", named+`}`, 400, "UnsupportedFeature")
}
