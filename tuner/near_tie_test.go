package tuner

import (
	"slices"
	"testing"
)

// nearTies is a history at n=128 in which several settings seem a little faster than
// the default. An earlier call at another size makes the policy span inputs.
func nearTies() []Trial {
	history := []Trial{{Inputs: []float64{64}, Knobs: []float64{preonly, jacobi, 1, 0}, Role: Call, Outcome: Broke}}
	history = append(history, solverRun(gmres, ilu, Baseline, 1.25))
	for i, pc := range []float64{hypre, gamg, lu, icc, cholesky, sor, jacobi, none} {
		history = append(history, solverRun(cg, pc, Search, 0.9+0.03*float64(i)))
	}
	return history
}

func solverRun(method, pc float64, role Role, seconds float64) Trial {
	return Trial{
		Inputs: []float64{128}, Knobs: []float64{method, pc, 1, 0}, Role: role, Outcome: Valid,
		Objectives: []float64{seconds}, Current: true,
	}
}

func TestCallKeepsTheDefaultWhereTheReportTrustsNoWinner(t *testing.T) {
	space, inputs := solverSpace(), []float64{128}
	history := append(nearTies(), solverRun(cg, hypre, Search, 0.92), solverRun(cg, hypre, Confirmation, 0.93),
		solverRun(cg, gamg, Search, 1.3))

	r := campaign(t, space, Options{Inputs: inputs}).Report(history)
	c := choose(t, learnStored(t, space, history), space, inputs)
	if r.Trusted || !space.isDefault(c.Knobs) {
		t.Errorf("reported %v, trusted %v, but the call used %v: %s", r.Verdict, r.Trusted, c.Knobs, c.Reason)
	}
}

func TestLeadThatChangesHandsToTheEndIsNoGain(t *testing.T) {
	space, inputs := solverSpace(), []float64{128}
	history := append(nearTies(),
		solverRun(cg, hypre, Confirmation, 1.2), solverRun(gmres, ilu, Confirmation, 1.05),
		solverRun(cg, gamg, Confirmation, 0.95), solverRun(gmres, ilu, Confirmation, 1.2))

	r := campaign(t, space, Options{Inputs: inputs}).Report(history)
	c := choose(t, learnStored(t, space, history), space, inputs)
	if r.Verdict != NoGain || !slices.Equal(c.Knobs, r.Best.Knobs) {
		t.Errorf("reported %v with %v, and the call used %v", r.Verdict, r.Best.Knobs, c.Knobs)
	}
}
