package encode

import (
	"maps"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// maxSeen bounds the values of an input without a range that a surrogate tells apart.
const maxSeen = 32

// Layout is what the spec leaves open about a surrogate's vectors and only runs
// can tell. The maps are keyed by the names of inputs and outputs.
type Layout struct {
	// Seen lists the values of each input that has no range, such as a mesh
	// file. Nothing can be said about the values between them.
	Seen map[string][]string
	// Widths gives the length of each output and of each field input.
	Widths map[string]int
	// Files describes those that a surrogate may write.
	Files map[string]FileLayout
	// Curves has the outputs that are resampled to their width.
	Curves map[string]Curve
	// Settings picks the runs that teach, by their knobs.
	Settings Settings
	// Ragged has the other outputs whose length differs between runs, and Failures says
	// whether any run failed. They only serve to word a refusal.
	Ragged   map[string]Lengths
	Failures bool
}

// Extends reports whether every vector of the older layout means the same in l.
func (l Layout) Extends(older Layout) bool {
	for name, values := range older.Seen {
		if len(l.Seen[name]) < len(values) || !slices.Equal(l.Seen[name][:len(values)], values) {
			return false
		}
	}
	return maps.EqualFunc(l.Files, older.Files, FileLayout.equal) && maps.Equal(l.Curves, older.Curves) &&
		l.Settings.Matter == older.Settings.Matter && l.Settings.Since.Equal(older.Settings.Since)
}

// LayoutOf derives the layout from the runs that a surrogate will learn from.
func LayoutOf(s *spec.Spec, runs []record.Run) Layout {
	l := Layout{
		Seen:   map[string][]string{},
		Widths: map[string]int{},
		Files:  map[string]FileLayout{},
		Curves: map[string]Curve{},
	}
	// However many calls fail, the runs that gave a result keep their place, and with it their checks.
	results := record.Without(runs, Crashed)
	if len(results) == 0 {
		results = runs
	}

	for _, v := range s.Inputs {
		switch {
		case v.Field:
			l.Widths[v.Name] = commonest(results, func(r record.Run) int { return len(field(r.Inputs[v.Name])) })
		case v.Shape == spec.Free || v.Shape == spec.File:
			l.Seen[v.Name] = seen(runs, results, v.Name)
		}
	}
	for _, f := range s.AnsweredFiles {
		l.Files[f.Name] = fileLayoutOf(s, f, results)
		l.Widths[f.Name] = max(len(l.Files[f.Name].Slots), 1)
	}
	for _, o := range s.ToleratedOutputs() {
		l.Widths[o.Name] = commonest(results, func(r record.Run) int { return len(r.Outputs[o.Name]) })
	}

	valid := validRuns(s, runs)
	l.Settings, l.Failures = settingsOf(s, valid), len(valid) < len(runs)
	l.Ragged = raggedOutputs(s, valid)
	l.addCurves(s, valid)

	return l
}

func field(v record.Value) []float64 {
	if v.File == nil {
		return nil
	}
	return v.File.Field
}

func commonest(runs []record.Run, width func(record.Run) int) int {
	counts, best := map[int]int{}, 1
	for _, r := range runs {
		if w := width(r); w > 0 {
			counts[w]++
			if counts[w] >= counts[best] {
				best = w
			}
		}
	}
	return best
}

// seen lists the most recently used values, in the order of their first use. Those
// of the preferred runs are taken first.
func seen(runs, preferred []record.Run, name string) []string {
	recent := map[string]bool{}
	for _, some := range [][]record.Run{preferred, runs} {
		for _, r := range slices.Backward(some) {
			if v, ok := r.Inputs[name]; ok && len(recent) < maxSeen {
				recent[v.Key()] = true
			}
		}
	}

	var values []string
	for _, r := range runs {
		if v, ok := r.Inputs[name]; ok && recent[v.Key()] {
			values = append(values, v.Key())
			delete(recent, v.Key())
		}
	}
	return values
}
