package view

import (
	"slices"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
)

func TestAThinnedFieldKeepsItsPeaksAndItsWidestBound(t *testing.T) {
	for _, n := range []int{1000, 1001, 54321} {
		values, bounds := make(record.Quantity, n), make(record.Quantity, n)
		values[501], values[502], bounds[503] = 51.55, -7, 3.3

		p := predictionOf("u", values, bounds)
		if len(p.Values) > drawnValues || p.Places[0] != 0 || p.Places[len(p.Places)-1] != n-1 {
			t.Errorf("%d values are drawn at %v", n, p.Places)
		}
		if peak := slices.Index(p.Values, 51.55); peak < 0 || p.Places[peak] != 501 || slices.Min(p.Values) != -7 ||
			slices.Max(p.Bounds) != 3.3 {
			t.Errorf("of %d values, an extreme is lost", n)
		}
	}
}
