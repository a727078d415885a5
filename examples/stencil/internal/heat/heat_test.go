package heat

import "testing"

func TestErrorIsSmallOnlyAfterTheRightNumberOfSteps(t *testing.T) {
	for _, n := range []int{32, 301} {
		u := Advance(Start(n), n, 200)
		if right, wrong := Error(u, n, 200), Error(u, n, 201); right > 1e-3 || wrong < 2e-3 {
			t.Errorf("n = %d: got %g, and %g for one step more", n, right, wrong)
		}
	}
}
