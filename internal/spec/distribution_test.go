package spec

import (
	"math"
	"strings"
	"testing"
)

func withInputs(inputs string) (*Spec, error) {
	return Parse("a.yaml", ".", []byte("run: echo {{x}}\ninputs: {"+inputs+"}\n"))
}

func TestQuantilesFollowTheDistributionWithinTheRange(t *testing.T) {
	for input, want := range map[string]float64{
		"range: [0, 20], distribution: {normal: [10, 1.5]}":   11.9223,
		"range: [0, 20], distribution: {normal: [0, 1]}":      1.6449,
		"range: [0, 99], distribution: {lognormal: [1, 0.5]}": 5.1592,
		"int: [0, 20], distribution: {normal: [10, 1.5]}":     12,
		"range: [0, 20], distribution: uniform":               18,
		"range: [1, 1e10], log: true":                         1e9,
		"int: [1, 4]":                                         4,
		"range: [0, 1], step: 0.25":                           1,
	} {
		s, err := withInputs("x: {" + input + "}")
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Inputs[0].Quantile(0.9); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("%s: the 90%% quantile is %g, want %g", input, got, want)
		}
	}
}

func TestDistributionAndFidelityLeaveAnAppWhatItWas(t *testing.T) {
	plain, _ := withInputs("x: {range: [0, 20]}, m: {choices: [1, 2]}")
	stated, err := withInputs("x: {range: [0, 20], distribution: {normal: [9, 1]}}, m: {choices: [1, 2], fidelity: true}")
	if err != nil || plain.Recipe() != stated.Recipe() || plain.Goal() != stated.Goal() {
		t.Errorf("the recipe or the goal has changed (%v)", err)
	}
}

func TestBadDistributionsNameTheirCause(t *testing.T) {
	for input, want := range map[string]string{
		"range: [0, 1], distribution: normal":                                   "is one of",
		"range: [0, 1], distribution: {nromal: [0, 1]}":                         `"normal"`,
		"range: [0, 1], distribution: {normal: [0]}":                            "[MEAN, SD]",
		"range: [0, 1], distribution: {normal: [0, 0]}":                         "above 0",
		"range: [0, 1], distribution: {normal: [50, 1]}":                        "almost none",
		"range: [1, 900], distribution: {lognormal: [200, 20]}":                 "logarithm",
		"distribution: {normal: [0, 1]}":                                        "needs a range",
		"range: [0, 1], fidelity: true":                                         "needs choices",
		"choices: [1, 2], fidelity: true}, m: {choices: [1, 2], fidelity: true": "already",
	} {
		if _, err := withInputs("x: {" + input + "}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", input, err, want)
		}
	}
}
