package surrogate

import (
	"math"
	"testing"
)

func TestASearchIsRunWhereAnswersCouldDecideItsComparisons(t *testing.T) {
	ridge := func(x []float64) float64 { return 3*math.Abs(x[0]-0.5) + 0.1*math.Sin(3*x[1]) }
	a := newApp(t, 2, 0.3, ridge)
	a.problem.NoAudits = true
	a.sweep(50)

	zigzag := func(size float64) func(i float64) []float64 {
		return func(i float64) []float64 { return []float64{0.5 + size*math.Sin(2.4*i), 0.5 + size*math.Cos(2.4*i)} }
	}
	for name, c := range map[string]struct {
		at     func(i float64) []float64
		pinned bool
		want   Reason
	}{
		"a search":       {zigzag(0.02), false, BoundTooWide},
		"a close search": {zigzag(0.002), false, BoundTooWide},
		"a pinned model": {zigzag(0.02), true, Vouched},
		"a wide search":  {zigzag(0.2), false, Vouched},
		"a trajectory":   {func(i float64) []float64 { return zigzag(0.05)(i / 8) }, false, Vouched},
		"a chance meeting": {func(i float64) []float64 {
			return zigzag(0.02 + 0.3*math.Floor(math.Mod(i+2, 4)/3))(i)
		}, false, Vouched},
		"finite differences": {func(i float64) []float64 {
			return moved(zigzag(0.02)(math.Floor(i/2)), 0, 1e-3*math.Mod(i, 2))
		}, false, Vouched},
	} {
		a.served, a.since = nil, Since{Pinned: c.pinned}
		var v Verdict
		for i := range 2 * maxServed {
			_, v = a.serve(c.at(float64(i)))
		}
		if v.Reason != c.want {
			t.Errorf("%s ends with the verdict %q", name, v)
		}
	}
}
