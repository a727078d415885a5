package encode

import (
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// TrainingRuns selects the runs that the surrogate of a fingerprint may learn from, oldest first.
func TrainingRuns(s *spec.Spec, runs []record.Run, fingerprint string) []record.Run {
	training := record.Select(runs, func(r record.Run) bool {
		return r.Fingerprint == fingerprint && r.Source == record.FromRun && !onlyCounted(r) && r.Status != record.Lost &&
			!r.Short && r.Purpose != record.Manual && offered(s, r) && !s.Disagrees(r) && filesWereRead(s, r)
	})
	return Unsuperseded(record.InOrder(training))
}

// onlyCounted reports whether a record says no more than that calls were made.
func onlyCounted(r record.Run) bool { return r.Count > 0 && len(r.Inputs)+len(r.Knobs) == 0 }

// offered reports whether today's spec could have chosen a run's knobs. A user
// who narrows a knob, as when a long time step proves wrong, disowns such runs.
func offered(s *spec.Spec, r record.Run) bool {
	if s.StandingOf(r) == record.IsReference {
		return true
	}
	for _, k := range s.Knobs {
		if value, active := r.Knobs[k.Name]; active && !k.Covers(value) {
			return false
		}
	}
	if len(s.Where) == 0 {
		return true
	}
	at, err := s.At(r.Inputs, r.Knobs)
	return err == nil && s.Forbids(at) == nil
}

// Observations encodes runs that TrainingRuns selected, under today's limits.
func (t Surrogate) Observations(runs []record.Run) []surrogate.Observation {
	tolerated := t.Spec.Tolerated()
	var observations []surrogate.Observation
	for _, r := range runs {
		x, unknown := t.Point(r.Inputs)
		if unknown != "" || !t.Layout.Settings.teach(t.Spec, r) {
			continue
		}
		r = t.withFileFields(r)
		o := surrogate.Observation{ID: string(r.ID), X: x, Origin: origin(r.Purpose), Forecast: r.Forecast}
		o.Valid = t.Spec.Assess(r).Status == record.OK
		for _, out := range tolerated {
			// A field of another length cannot be answered, just like a failed run.
			values := t.Layout.field(r, out.Name)
			o.Valid = o.Valid && len(values) == t.Layout.Widths[out.Name]
			o.Y = append(o.Y, values...)
		}
		if !o.Valid {
			o.Y = nil
		}
		observations = append(observations, o)
	}
	return observations
}

func origin(p record.Purpose) surrogate.Origin {
	switch p {
	case record.Call:
		return surrogate.Call
	case record.Fill, record.Listed:
		return surrogate.Filling
	case record.Refine, record.Seek, record.Check:
		return surrogate.Active
	default:
		return surrogate.Trial
	}
}
