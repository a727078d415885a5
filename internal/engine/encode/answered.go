package encode

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Answered encodes a surrogate's answer. Values that its record lacks, such as those of a file, are NaN.
func (t Surrogate) Answered(answer record.Run) surrogate.Answered {
	var a surrogate.Answered
	a.X, _ = t.Point(answer.Inputs)
	for _, out := range t.Spec.Tolerated() {
		values, width := answer.Outputs[out.Name], t.Layout.Widths[out.Name]
		if len(values) != width {
			values = slices.Repeat([]float64{math.NaN()}, width)
		}
		a.Mean = append(a.Mean, values...)
	}
	return a
}
