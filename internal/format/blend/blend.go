// Package blend predicts a program's files at new inputs as a weighted sum of
// the files of earlier runs, and writes them in the layout of the nearest.
// Memory does not grow with the size of the files.
package blend

import (
	"io"
	"math"

	"github.com/surtune/surtune/internal/format/numfile"
	"github.com/surtune/surtune/internal/models/interpolant"
)

// Run is an earlier run.
type Run struct {
	Inputs []float64
	Files  map[string]*numfile.Packed // by name
}

// Prediction is the files at new inputs, ready to be written.
type Prediction struct {
	files   map[string]*file
	model   interpolant.Interpolant
	weights map[string][]float64 // by the set of runs that have a block
	runs    int
}

// Predict prepares the files of runs[0] for the inputs target. The runs have
// distinct inputs and come nearest first. One that shares under half of its
// numbers with the first, as on another mesh, is left out. All files get the
// same weights, so that fields which belong together stay consistent.
func Predict(runs []Run, target []float64) (*Prediction, error) {
	files, points := lineUp(runs)
	p := &Prediction{files: files, weights: map[string][]float64{}, runs: len(points)}

	s, err := takeSample(files, len(points))
	if err != nil {
		return nil, err
	}

	p.model = s.fit(points, target)
	return p, nil
}

// Runs says how many runs the prediction draws on.
func (p *Prediction) Runs() int { return p.runs }

// Write writes the named file of the first run, which template reads as the
// program wrote it, with the predicted numbers. What does not line up between
// the runs stays as it is, and so do whole numbers such as counts.
func (p *Prediction) Write(w io.Writer, name string, template io.Reader) error {
	f, s := p.files[name], newSum(p.runs)
	blocks, index := f.blocks, 0

	return f.layout.Write(w, template, func(values []float64) error {
		for len(values) > 0 {
			b := blocks[0]
			n := min(len(values), b.Len-index, stretch)
			if err := s.predict(values[:n], b, index, p.weightsFor(b)); err != nil {
				return err
			}

			values, index = values[n:], index+n
			if index == b.Len {
				blocks, index = blocks[1:], 0
			}
		}
		return nil
	})
}

func (p *Prediction) weightsFor(b *block) []float64 {
	used, key := make([]bool, p.runs), make([]byte, p.runs)
	for run, start := range b.starts {
		if start != numfile.Absent {
			used[run], key[run] = true, 1
		}
	}

	weights, known := p.weights[string(key)]
	if !known {
		weights = p.model.Weights(used)
		p.weights[string(key)] = weights
	}
	return weights
}

// varies says whether a number is to be predicted, from its range and a sum of it over the runs: it is
// finite, differs between them, and is no count or index. Among fractions, a large number that was whole
// in every run may be a real printed with six digits.
func varies(lo, hi, sum float64, whole bool, c *numfile.Column) bool {
	isCount := whole && (!c.Fractional || math.Abs(hi) < 1e5)
	return math.Abs(sum) <= math.MaxFloat64 && lo < hi && !isCount
}
