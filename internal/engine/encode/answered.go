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
		a.Mean = append(a.Mean, t.Layout.answeredField(answer, out.Name)...)
	}
	return a
}

// answeredField gives an output of an answer at today's points. A curve may have been answered
// at fewer or more, and those were evenly spaced unless the answer holds their axis.
func (l Layout) answeredField(answer record.Run, name string) []float64 {
	values := answer.Outputs[name]
	if curve, resampled := l.Curves[name]; resampled && len(values) != l.Widths[name] {
		if answer.Outputs[curve.Axis] == nil {
			curve = Curve{}
		}
		values = curve.resample(answer, name, l.Widths[name])
	}

	if len(values) != l.Widths[name] {
		return slices.Repeat([]float64{math.NaN()}, l.Widths[name])
	}
	return values
}
