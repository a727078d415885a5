package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	// maxStarts is how many of the latest warm runs, and as many cold ones, starts are chosen by.
	maxStarts = 512
	// maxOrigins is the most states that a prediction draws on.
	maxOrigins = 40
)

// starts is the part of a ledger that chooses what a run of an app with `warm`
// starts from. It reads no file: whoever makes the run finds what is still stored.
type starts struct {
	app    App
	digest string // of the spec's `warm`

	cold, warm                   []pastRun // the valid runs, oldest first
	misses                       []pastRun // where a warm run has not agreed with a cold one
	predicted, nearest, repeated trials
	count                        int // of the runs so far

	missed  bool    // some warm run has not agreed, if only through noise
	balance float64 // what starts have saved, less all that they and their checks have cost, in cold runs
	// The most and the fewest CPUs that a cold run has used on average.
	busiest, idlest float64
}

// pastRun is a run as the choice of starts sees it.
type pastRun struct {
	*record.Run
	number int
	// verified says that its result is known to be the one that a cold run gives.
	verified bool
	state    *record.StoredFile
}

func (a App) newStarts() *starts {
	if a.Spec.Warm == nil {
		return nil
	}
	return &starts{
		app: a, digest: a.Spec.Warm.Digest(), idlest: math.Inf(1),
		predicted: trials{rest: predictedRest}, nearest: trials{rest: nearestRest}, repeated: trials{rest: predictedRest},
	}
}

func (s *starts) add(run record.Run) {
	if s == nil || run.Source != record.FromRun {
		return
	}
	// A run in the user's folder leaves no state, and its time may be that of other work.
	if run.Standing() == record.Incomparable && !slices.ContainsFunc(run.Stored, s.isState) {
		return
	}

	s.count++
	p := pastRun{Run: &run, number: s.count}
	p.verified = !run.Start.IsWarm() || s.app.Spec.StandingOf(run) == record.Compared
	if i := slices.IndexFunc(run.Stored, s.isState); i >= 0 {
		p.state = &run.Stored[i]
	}

	// If the cold run in its place goes wrong too, the start is not to blame.
	valid := run.Status == record.OK
	if valid && run.Warm.Setback == record.Disagreed || run.Start.IsWarm() && s.app.Spec.Disagrees(run) {
		s.addMiss(p)
	}
	if !valid {
		return
	}

	s.charge(p)
	if run.Start.IsWarm() {
		s.warm = latest(append(s.warm, p), maxStarts)
	} else {
		s.cold = latest(append(s.cold, p), maxStarts)
		s.busiest, s.idlest = max(s.busiest, p.busy()), min(s.idlest, p.busy())
	}
}

func (s *starts) isState(f record.StoredFile) bool {
	return f.Role == record.StateFile && f.Name == s.digest
}

// Cold gives a planned run that starts from cold, for the given reason, if its app has a choice.
func (r *References) Cold(run record.Run, why string) record.Run {
	if r.starts == nil {
		return run
	}
	return run.StartedCold(why)
}

// withStart gives a planned run with its start, unless it has one.
func (r *References) withStart(run record.Run) record.Run {
	if r.starts == nil || run.Start != "" {
		return run
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	return r.starts.plan(run)
}

func (s *starts) plan(run record.Run) record.Run {
	if run.Purpose.Tuning() || run.Purpose == record.Explore {
		return run.StartedCold("so that its time compares with that of other knobs")
	}

	origins := s.origins(run.Inputs)
	cold := s.coldCostOf(run)
	if len(origins) == 0 || cold.usual == 0 {
		return run.StartedCold("since no state of a like run is stored yet")
	}

	repeat := s.distance(run.Inputs, origins[0].Inputs) == 0
	start, why := s.choose(len(origins) > 1, cold.usual)
	if repeat {
		start, why = s.chooseForRepeat(cold.usual)
	}
	switch {
	case s.barred(run.Inputs, start):
		return run.StartedCold("since a warm start did not agree with a cold run near these inputs")
	case start == record.Cold:
		return run.StartedCold(why)
	}

	// A run's time varies, and starting again costs more than a short wait.
	plan := &record.StartPlan{Target: s.numbers(run.Inputs), Cutoff: 1.25*cold.longest + 0.25}
	for _, p := range origins {
		plan.Origins = append(plan.Origins, record.Origin{Inputs: s.numbers(p.Inputs), State: *p.state})
	}

	from := "the state predicted from " + human.Count(len(origins), "run")
	if start == record.Nearest {
		from = "the state of the nearest run, " + string(origins[0].ID)
	}
	run.Start, run.Decision.Start = start, fmt.Sprintf("from %s, %s", from, why)
	run.Warm = record.WarmStart{
		Tried: start, Repeat: repeat, ColdSeconds: cold.usual, ColdCPUSeconds: cold.cpu, Plan: plan,
	}
	if !s.affords(run) {
		return run.StartedCold("since a warm start here would not pay for its checks; " +
			s.trialsOf(run.Warm).describe(start))
	}
	return run
}

// origins gives the runs to start from, nearest first, and one for each set of inputs.
// They share the nearest's words and files, since nothing lies between two of those.
func (s *starts) origins(inputs record.Values) (origins []pastRun) {
	// Once a second solution has shown, an earlier run that nobody checked may hold it.
	doubtful := 0
	for _, miss := range s.misses {
		if !miss.slight() {
			doubtful = miss.number
		}
	}
	runs := slices.DeleteFunc(slices.Concat(s.warm, s.cold), func(p pastRun) bool {
		return p.state == nil || !p.verified && p.number < doubtful
	})
	slices.Reverse(runs) // at equal inputs a cold run comes first, and then the newest

	for _, p := range nearestFirst(runs, func(p pastRun) float64 { return s.remoteness(inputs, p.Inputs) }) {
		at := s.numbers(p.Inputs)
		repeats := func(o pastRun) bool { return slices.Equal(s.numbers(o.Inputs), at) }
		if len(origins) > 0 && (!s.alike(origins[0].Inputs, p.Inputs) || slices.ContainsFunc(origins, repeats)) {
			continue
		}

		origins = append(origins, p)
		if len(origins) == maxOrigins || s.distance(inputs, p.Inputs) == 0 {
			break
		}
	}
	return origins
}

func nearestFirst(runs []pastRun, distance func(pastRun) float64) []pastRun {
	distances := make(map[int]float64, len(runs))
	for _, p := range runs {
		distances[p.number] = distance(p)
	}
	return slices.SortedStableFunc(slices.Values(runs), func(a, b pastRun) int {
		return cmp.Compare(distances[a.number], distances[b.number])
	})
}

// distance is the root mean square of the gaps between two sets of inputs.
func (s *starts) distance(a, b record.Values) float64 {
	sum := 0.0
	for _, v := range s.app.Spec.Inputs {
		g := gap(v, a[v.Name], b[v.Name])
		sum += g * g
	}
	return math.Sqrt(sum / float64(max(len(s.app.Spec.Inputs), 1)))
}

// remoteness is a distance by which any other choice, word or file is further off than
// all numbers, and another whole number further than its gap: it may be another mesh.
func (s *starts) remoteness(a, b record.Values) float64 {
	d := s.distance(a, b)
	for _, v := range s.app.Spec.Inputs {
		switch g := math.Abs(gap(v, a[v.Name], b[v.Name])); {
		case g == 0:
		case v.Shape == spec.List || a[v.Name].Kind != record.KindNumber:
			d++
		case v.Shape == spec.Integer:
			d += 0.25
		}
	}
	return d
}

// alike reports whether two sets of inputs differ only in numbers.
func (s *starts) alike(a, b record.Values) bool {
	return !slices.ContainsFunc(s.app.Spec.Inputs, func(v spec.Variable) bool {
		x, y := a[v.Name], b[v.Name]
		return x.Kind != y.Kind || x.Kind != record.KindNumber && x.Key() != y.Key()
	})
}

// numbers gives the inputs as a point, in which what is no number counts as 0.
func (s *starts) numbers(inputs record.Values) []float64 {
	x := make([]float64, len(s.app.Spec.Inputs))
	for i, v := range s.app.Spec.Inputs {
		if value := inputs[v.Name]; value.Kind == record.KindNumber {
			x[i] = value.Number
		}
		if v.Log {
			x[i] = math.Log(max(x[i], math.SmallestNonzeroFloat64))
		}
	}
	return x
}
