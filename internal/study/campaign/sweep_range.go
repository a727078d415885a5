package campaign

import (
	"context"
	"fmt"
	"slices"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

const (
	// maxForbidden is how many points in a row `where` may refuse before allowed ones are searched for.
	maxForbidden = 20_000
	// maxUnrunnable is how many points in a row may turn out to have no allowed knobs before that.
	maxUnrunnable = 4
	// maxRepeats is how many known points in a row show that a discrete space is used up.
	maxRepeats = 1024
)

// Sweeping is a request to cover the inputs' ranges.
type Sweeping struct {
	Pinned record.Values
	Count  int // in all, over every session; 0 for no cap
	// Even keeps to space-filling points, as statistics over the runs need.
	Even bool
	// UntilAccurate stops once the surrogate meets its tolerances over the range.
	UntilAccurate bool
	// Distinct ends the sweep once a discrete space is used up. Otherwise its points are run again.
	Distinct bool
}

// SweepRange runs space-filling points and then, if the spec states a
// tolerance, also those where the surrogate is least sure.
func (s *Session) SweepRange(ctx context.Context, request Sweeping) (*Swept, error) {
	sp := s.App.Spec
	ranges := ""
	for _, v := range sp.Inputs {
		if _, pinned := request.Pinned[v.Name]; !pinned && v.Shape != spec.List && !v.Numeric() {
			return nil, spec.BadCall("input %s has no range to sweep; "+
				"give it a value, as in %s=VALUE, or list its values with --from TABLE", v.Name, v.Name)
		}
		ranges += fmt.Sprintln(v.Range(), v.Log)
	}
	fidelities := ladderPoints{ladder: ladderOf(sp, request.Pinned)}
	if fidelities.input != nil {
		ranges += "fidelity"
	}
	w, err := s.newSweep(ctx, "sweep", request.Pinned, ranges, fmt.Sprint(request.Even))
	if err != nil {
		return nil, err
	}

	for level := range fidelities.truth() + 1 {
		part := request
		part.Pinned = fidelities.pin(request.Pinned, level)
		source, err := newRangePoints(sp, part, s.seedOf(w.name), fidelities.at(level, w.Runs))
		if err != nil {
			return nil, err
		}
		fidelities.levels = append(fidelities.levels, source)
	}
	w.repeatCrashes()

	w.source, w.steered = fidelities.levels[0], len(sp.Tolerated()) > 0 && (!request.Even || request.UntilAccurate)
	w.blind = !w.steered
	if fidelities.input != nil {
		w.source, w.blind = fidelities, false
	}
	return w.run(ctx)
}

// newRangePoints continues from the runs that earlier sessions have made.
func newRangePoints(s *spec.Spec, request Sweeping, seed uint64, made []record.Run) (_ *rangePoints, err error) {
	source := &rangePoints{Sweeping: request, seed: seed, steps: map[int]bool{}, seen: map[string]bool{}}
	source.even = encode.Surrogate{Spec: s, Layout: encode.LayoutOf(s, []record.Run{{Inputs: request.Pinned}})}
	source.evenSpace, err = source.even.Space(request.Pinned, seed)
	for _, r := range made {
		source.steps[r.Step], source.seen[valuesKey(s.Inputs, r.Inputs)] = true, true
	}
	return source, err
}

// rangePoints gives points from the inputs' ranges. A space-filling run's step
// is its place in the sequence; the other runs have none.
type rangePoints struct {
	Sweeping
	seed      uint64
	even      encode.Surrogate
	evenSpace *surrogate.Space
	cursor    int          // the first place in the sequence that may be free
	steps     map[int]bool // taken
	seen      map[string]bool
	// bestAt is the number of runs at which coverage last grew, to bestShare.
	bestAt    int
	bestShare float64
	usedUp    bool
	// search takes over from the sequence once that has proved to be mostly barred.
	search *encode.AllowedInputs

	// These follow from the latest snapshot.
	snapshot *snapshot.Snapshot
	model    encode.Surrogate
	space    *surrogate.Space // nil if the surrogate has not met the pinned inputs
	coverage surrogate.Coverage
}

func (r *rangePoints) total() int { return r.Count }

func (r *rangePoints) status() string {
	if r.space == nil {
		return ""
	}
	return fmt.Sprintf("the surrogate covers %.0f%% of the range", 100*r.coverage.Share)
}

func (r *rangePoints) next(w *sweep) (*point, error) {
	if r.finished(w) {
		return nil, nil
	}
	return r.draw(w)
}

// finished reports whether a sweep that is to stop once it is accurate should stop.
func (r *rangePoints) finished(w *sweep) bool {
	r.follow(w)
	return r.UntilAccurate && (r.coverage.Accurate || r.Count == 0 && r.hopeless(w))
}

// draw gives the next point, whether or not the sweep is finished.
func (r *rangePoints) draw(w *sweep) (*point, error) {
	r.follow(w)
	if p := r.leastSure(w); p != nil && w.runnable(p.Inputs) {
		return p, nil
	}
	return r.fill(w)
}

// hopeless reports whether a sweep with no cap should give up on its tolerances.
func (r *rangePoints) hopeless(w *sweep) bool {
	const allBad, patient, gain = 24, 100, 0.01
	n := len(w.Runs)
	if r.coverage.Share > r.bestShare+gain || r.bestAt == 0 {
		r.bestShare, r.bestAt = r.coverage.Share, max(n, patient)
	}
	return n >= 2*r.bestAt ||
		n >= allBad && !slices.ContainsFunc(w.Runs, func(run record.Run) bool { return run.Status == record.OK }) ||
		r.space != nil && r.snapshot.Surrogate.Status(nil).Gate == surrogate.BelowNoise
}

// follow takes in the sweep's latest snapshot.
func (r *rangePoints) follow(w *sweep) {
	snap := w.Snapshot
	if !w.steered || w.brief() || r.snapshot == snap {
		return
	}

	r.snapshot, r.model = snap, encode.Surrogate{Spec: w.App.Spec, Layout: snap.Layout}
	var err error
	r.space, err = r.model.Space(r.Pinned, r.seed)
	if err == nil {
		r.coverage = snap.Surrogate.Coverage(r.space)
	}
}

func (r *rangePoints) leastSure(w *sweep) *point {
	if r.space == nil || r.Even {
		return nil
	}
	var unlearned [][]float64
	for _, run := range slices.Concat(w.later, w.pending) {
		x, _ := r.model.Point(run.Inputs)
		unlearned = append(unlearned, x)
	}
	x, ok := r.snapshot.Surrogate.Next(r.space, len(w.Runs)+len(w.pending), unlearned)
	if !ok {
		return nil
	}
	inputs := r.model.Inputs(x, r.Pinned)
	r.seen[valuesKey(w.App.Spec.Inputs, inputs)] = true
	return &point{Given: spec.Given{Inputs: inputs}, purpose: record.Refine}
}

// fill gives the next space-filling point. Points repeat only once a discrete
// space has no new one left.
func (r *rangePoints) fill(w *sweep) (*point, error) {
	for repeats := 0; ; {
		inputs, err := r.nextAllowed(w)
		if inputs == nil {
			return nil, err
		}

		key := valuesKey(w.App.Spec.Inputs, inputs)
		switch {
		case r.usedUp && r.Distinct:
			return nil, nil
		case r.usedUp || !r.seen[key]:
			r.seen[key] = true
			return &point{Given: spec.Given{Inputs: inputs}, purpose: record.Fill, step: r.cursor}, nil
		}
		repeats++
		r.usedUp = repeats >= maxRepeats+len(r.seen)
	}
}

// nextAllowed gives the next point of the sequence that may run, or else one of the search.
func (r *rangePoints) nextAllowed(w *sweep) (record.Values, error) {
	for forbidden, unrunnable := 0, 0; r.search == nil && forbidden < maxForbidden && unrunnable < maxUnrunnable; {
		x, allowed := r.evenSpace.Point(r.cursor)
		r.cursor++
		switch {
		case r.steps[r.cursor]:
		case !allowed:
			forbidden++
		case !w.runnable(r.even.Inputs(x, r.Pinned)):
			unrunnable++
		default:
			return r.even.Inputs(x, r.Pinned), nil
		}
	}

	r.cursor++
	for r.steps[r.cursor] {
		r.cursor++
	}
	return r.searched(w)
}

// searched gives the search's next point. A search that has given all that it can find starts again.
func (r *rangePoints) searched(w *sweep) (_ record.Values, err error) {
	s := w.App.Spec
	for fresh := r.search == nil; ; fresh, r.usedUp = true, true {
		if fresh {
			r.search, err = encode.NewAllowedInputs(s, r.Pinned, r.seed)
			if err != nil {
				return nil, err
			}
		}
		for range 4 * maxUnrunnable {
			inputs, ok := r.search.Next()
			if !ok {
				break
			}
			if w.runnable(inputs) {
				return inputs, nil
			}
		}
		if fresh {
			return nil, s.Errorf(0, "found no inputs in their ranges that `where:` allows; "+
				"check the constraints, or list the points with --from TABLE")
		}
	}
}

// runnable reports whether knobs can be found that `where` allows at these inputs.
func (w *sweep) runnable(inputs record.Values) bool {
	_, err := w.App.Nearest(inputs, nil)
	return err == nil
}
