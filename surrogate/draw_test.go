package surrogate

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSpacedAuditsKeepTheirRateAndLeaveNoLongGap(t *testing.T) {
	const calls = 100_000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, rate := range []float64{0.02, 0.1, 0.3, 1} {
		var served Served
		audits, longest := 0.0, 0
		for range calls {
			served.Unaudited++
			longest = max(longest, served.Unaudited)
			if (auditLot{draw: rng.Float64(), served: &Served{Unaudited: served.Unaudited - 1}}).draws(rate) {
				audits, served.Unaudited = audits+1, 0
			}
		}
		if share := audits / calls; share < rate || share > 1.25*rate || float64(longest) > math.Ceil(1.6/rate) {
			t.Errorf("at a rate of %g, %g are audited, with gaps up to %d", rate, share, longest)
		}
	}
}

func TestNoAuditsMeansNone(t *testing.T) {
	a := newApp(t, 2, 0.05, smooth).sweep(50)
	a.problem.NoAudits, a.problem.Inputs[1].Max = true, 2
	a.learn()
	a.since.Answers = 1000
	for _, x := range [][]float64{{0.5, 0.5}, {0.5, a.s.state.Support.Axes[1].Max + 1e-3}} {
		if v := a.s.Judge(x, a.since, 0); v.Reason != Vouched {
			t.Errorf("at %v the verdict is %q", x, v)
		}
	}
}
