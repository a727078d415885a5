package encode

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Lengths is the range of a field's length over the valid runs.
type Lengths struct{ Min, Max int }

// raggedOutputs finds the outputs whose length differs between valid runs, as a curve's does with adaptive time
// steps.
func raggedOutputs(s *spec.Spec, valid []record.Run) map[string]Lengths {
	ragged, tolerated := map[string]Lengths{}, s.ToleratedOutputs()
	for _, r := range valid {
		for _, o := range tolerated {
			n := len(r.Outputs[o.Name])
			lengths, seen := ragged[o.Name]
			if !seen {
				lengths.Min = n
			}
			ragged[o.Name] = Lengths{min(lengths.Min, n), max(lengths.Max, n)}
		}
	}
	maps.DeleteFunc(ragged, func(_ string, l Lengths) bool { return l.Min == l.Max })

	return ragged
}

// LeftOut says which runs the surrogate cannot learn from for the length of
// their outputs or the layout of their files, or gives "".
func (l Layout) LeftOut() string {
	return joinNotes(l.raggedFields(), l.oddFiles())
}

// AllLeftOut is LeftOut with the runs that do not teach for their knobs.
func (l Layout) AllLeftOut() string { return joinNotes(l.LeftOut(), l.Settings.String()) }

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(s string) bool { return s == "" }), "; ")
}

func (l Layout) oddFiles() string {
	var causes []string
	for _, name := range slices.Sorted(maps.Keys(l.Files)) {
		if cause := l.Files[name].Cause; cause != "" {
			causes = append(causes, cause)
		}
	}
	return strings.Join(causes, "; ")
}

func (l Layout) raggedFields() string {
	if len(l.Ragged) == 0 {
		return ""
	}

	var fields []string
	for _, name := range slices.Sorted(maps.Keys(l.Ragged)) {
		fields = append(fields, fmt.Sprintf("%s has from %d to %d values, and only runs with %d are learned from",
			name, l.Ragged[name].Min, l.Ragged[name].Max, l.Widths[name]))
	}

	return strings.Join(fields, "; ") + "; print it at fixed points, or read it with pick or last"
}

// Reason words a surrogate's reason. The surrogate is given a run with a field of another length as one that
// failed, so only the layout can tell the two apart.
func (l Layout) Reason(r surrogate.Reason) string {
	switch {
	case r != surrogate.RunsFailHere || l.LeftOut() == "":
		return r.String()
	case l.oddFiles() != "" && l.Failures:
		return "runs fail or a file's layout varies"
	case l.oddFiles() != "":
		return "a file's layout varies"
	case l.Failures:
		return "runs fail or a field's length varies"
	}

	return "a field's length varies"
}

// Explain is Reason for a whole verdict.
func (l Layout) Explain(v surrogate.Verdict) string {
	switch {
	case v.Reason == surrogate.Vouched:
		return joinNotes(v.String(), l.Resampled())
	case l.LeftOut() == "":
		return v.String()
	case v.Reason == surrogate.RunsFailHere:
		return l.Reason(v.Reason) + ": " + l.LeftOut()
	case v.Reason == surrogate.TooFewRuns, v.Reason == surrogate.OutsideData:
		return v.String() + "; " + l.LeftOut()
	}

	return v.String()
}
