package surrogate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surtune/surtune/internal/models/vec"
)

// quantisedStored offers 8 bits to the stored network, with its tolerances multiplied by a factor.
// It gives the surrogate as it is after saving and loading, and points that the network vouches for.
func quantisedStored(t *testing.T, factor float64) (*Surrogate, [][]float64) {
	t.Helper()
	if !vec.BytesAccelerated() {
		t.Skip("this processor has no vector instructions for bytes")
	}

	s := openStored(t)
	p, net := s.state.Problem, s.state.Student
	probes := slices.DeleteFunc(s.probes(600, rand.New(rand.NewPCG(1, 2))), func(pr *probe) bool { return !pr.vouched() })
	x, at := vec.NewMatrix[float32](len(probes), len(net.Features)), NewPrediction(p)
	var points [][]float64
	for i, pr := range probes {
		net.encode(x.Row(i), pr.w)
		copy(at.X, p.unwarp(pr.w))
		if s.Gate(nil).askNetwork(at) == Vouched {
			points = append(points, slices.Clone(at.X))
		}
	}

	for o := range p.Outputs {
		p.Outputs[o].Tolerance *= factor
	}
	if err := (distillation{Surrogate: s, probes: probes}).quantise(net, x); err != nil {
		t.Fatal(err)
	}

	var loaded Surrogate
	file, err := s.MarshalBinary()
	if err == nil {
		err = loaded.UnmarshalBinary(file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &loaded, points
}

// looker gives the network's prediction at one point after another.
func looker(t *testing.T, s *Surrogate, rough bool) func(x []float64) *Prediction {
	g, at := s.Gate(nil), NewPrediction(s.Problem())
	at.Rough = rough
	return func(x []float64) *Prediction {
		t.Helper()
		copy(at.X, x)
		if reason := g.askNetwork(at); reason != Vouched {
			t.Fatalf("at %v the network says %q", x, reason)
		}
		return at
	}
}

func TestEightBitsAreNotUsedUnderATightTolerance(t *testing.T) {
	s, points := quantisedStored(t, 0.01)
	got, want := looker(t, s, true)(points[0]), looker(t, s, false)(points[0])
	if s.Distilled().Quantised != nil || !slices.Equal(got.Mean, want.Mean) || !slices.Equal(got.Bound, want.Bound) {
		t.Errorf("got %v ± %v, want %v ± %v and no 8-bit weights", got.Mean, got.Bound, want.Mean, want.Bound)
	}
}

func TestRoughAnswersCountTheirRoundingInTheBound(t *testing.T) {
	s, points := quantisedStored(t, 30)
	out, width := s.Problem().Outputs[0], s.Distilled().Widths[0]
	rough, exact, worst := looker(t, s, true), looker(t, s, false), 0.0
	for _, x := range points {
		got := rough(x)
		worst = max(worst, out.errorOf(got.Mean[:1], exact(x).Mean[:1]))
		if z := got.rough.rounded; z != nil {
			own := width.spread(z[len(s.Distilled().Values)])
			if want := width.Scale * (own + width.Rounding) * out.allowed(got.Mean[0]); math.Abs(got.Bound[0]/want-1) > 1e-9 {
				t.Fatalf("at %v the bound is %g, want %g", x, got.Bound[0], want)
			}
		}
	}

	if worst < width.Rounding/2 || worst > 1.01*width.Rounding || !(width.Rounding > 0 && width.Rounding < 0.1) {
		t.Errorf("8 bits moved the answers by up to %g tolerances, and %g was measured", worst, width.Rounding)
	}
}

func TestCloseRoughAnswersDifferAsTheNetworkDoes(t *testing.T) {
	s, points := quantisedStored(t, 30)
	rough, exact := looker(t, s, true), looker(t, s, false)
	out, width := s.Problem().Outputs[0], s.Distilled().Widths[0]
	for _, x := range points[:20] {
		beside := slices.Clone(x)
		beside[0] *= 1.001
		at := NewPrediction(s.Problem())
		copy(at.X, beside)
		if s.Gate(nil).askNetwork(at) != Vouched {
			continue
		}

		before := rough(x).Mean[0]
		got := rough(beside).Mean[0] - before
		before = exact(x).Mean[0]
		if want := exact(beside).Mean[0] - before; math.Abs(got-want) > 0.01*width.Rounding*out.allowed(before) {
			t.Errorf("from %v the answer moves by %g, want %g", x, got, want)
		}
	}
}
