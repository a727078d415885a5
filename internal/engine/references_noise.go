package engine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Two reference runs at some inputs show whether the program is noisy. If it is not,
// one will do at any other. If it is, its scatter is measured well at one place, the
// gauge, and other places borrow from that.
const (
	gaugeReferences = 8
	noisyReferences = 3
	mostReferences  = 12
)

const (
	// nearZero is the share of an output's usual size below which a value counts as near zero.
	nearZero = 0.1
	// peerDistance is how far off, as a share of the inputs' ranges, a run may lie and still show the same bias.
	peerDistance = 0.25
	maxPeers     = 32
)

// Wanted gives the number of reference runs that must be made before a run can be compared.
func (r *References) Wanted(run record.Run) int {
	if r.isReference(run) {
		return 0
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	return r.wanted(run)
}

func (r *References) wanted(run record.Run) int {
	key := r.PlaceOf(run)
	own, have := r.places[key], 0
	if own != nil {
		have = len(own.runs)
	}

	need := noisyReferences
	switch gauge := r.gauge(run.Inputs); {
	case gauge == nil && run.Start.IsWarm() && !r.starts.everMissed() && r.hasReferenceKnobs(run):
		need = 1 // a short series would not pay for a second, and noise matters only once a start seems to miss
	case gauge == nil, have == 1 && own.restarted:
		need = 2
	case !r.noisy(gauge) && !r.noisy(own):
		need = 1
	case len(gauge.runs) < gaugeReferences:
		need = gaugeReferences
	case run.Purpose.Tuning():
		// The mean of a finalist's runs is no surer than that of the references.
		for _, c := range r.checks[r.setting(run)] {
			if c.place == key && c.ID != run.ID {
				need = min(need+1, mostReferences)
			}
		}
	}
	return max(need-have, 0)
}

// gauge gives the nearest of the places where the scatter is known best, or nil.
func (r *References) gauge(inputs record.Values) (gauge *place) {
	most, nearest := 0, 0.0
	for _, p := range r.repeated {
		n := min(len(p.runs), gaugeReferences)
		if n < most {
			continue
		}
		if d := r.distance(inputs, p.inputs); n > most || d < nearest {
			gauge, most, nearest = p, n, d
		}
	}
	return gauge
}

// noisy reports whether the runs of a place, which may be nil, scatter enough to matter.
func (r *References) noisy(p *place) bool {
	return p != nil && slices.ContainsFunc(r.agreeing, func(o spec.Output) bool {
		return p.measured[o.Name].Scatter != nil
	})
}

// contradicts reports whether a new run is far from a place's earlier ones, though
// no noise is known. Something may have changed that the fingerprint does not cover,
// which must not pass for noise. Only runs that were made together can show that.
func (r *References) contradicts(run record.Run, p *place) bool {
	if len(p.runs) == 0 || r.noisy(p) || r.noisy(r.gauge(p.inputs)) {
		return false
	}
	if run.Purpose == record.Reference && p.runs[len(p.runs)-1].Purpose == record.Reference {
		return false
	}
	return slices.ContainsFunc(r.agreeing, func(o spec.Output) bool {
		return !o.Compare(run.Outputs[o.Name], p.measured[o.Name]).Agrees()
	})
}

// measure sums up an output over the place's own runs. Of a field, only those count that are as long as the latest.
func (p *place) measure(o spec.Output) record.Expected {
	last := p.runs[len(p.runs)-1].Outputs[o.Name]
	runs := slices.DeleteFunc(slices.Clone(p.runs), func(r record.Run) bool { return len(r.Outputs[o.Name]) != len(last) })
	e := record.Expected{Mean: last, Runs: len(runs)}
	if len(last) > 1 {
		e.Floor = nearZero * floats.Norm(last, math.Inf(1))
	}
	if !slices.ContainsFunc(runs, func(r record.Run) bool { return !slices.Equal(r.Outputs[o.Name], last) }) {
		return e
	}

	e.Mean = make(record.Quantity, len(last))
	scatter, values, largest := make(record.Quantity, len(last)), make([]float64, len(runs)), 0.0
	for i := range last {
		for j, run := range runs {
			values[j] = run.Outputs[o.Name][i]
		}
		e.Mean[i], scatter[i] = stat.MeanStdDev(values, nil)
		largest = max(largest, scatter[i]/o.Allowed(e, i))
	}

	// Two runs may well lie close together by chance.
	if largest > 0.03 || len(runs) == 2 && largest > 0.001 {
		e.Scatter = scatter
	}
	return e
}

// expected says what a run at the place is held against.
func (r *References) expected(p *place, o spec.Output) record.Expected {
	e := p.measured[o.Name]
	e.Scatter = slices.Clone(e.Scatter)
	if o.Agree.Relative && len(e.Mean) == 1 {
		e.Floor = r.floor(o)
	}

	if gauge := r.gauge(p.inputs); gauge != nil && len(gauge.runs) > e.Runs && e.Scatter != nil {
		borrow(e, gauge.measured[o.Name])
	}
	// Some of a field's many values would otherwise seem steady by chance.
	usual := floats.Norm(e.Scatter, 2) / math.Sqrt(float64(len(e.Mean)))
	for i := range e.Scatter {
		e.Scatter[i] = max(e.Scatter[i], usual)
	}
	return e
}

// borrow pools a scatter that rests on few runs with a gauge's, as far as those runs let it be the same.
func borrow(e, gauge record.Expected) {
	const mostFactor = 4
	if len(gauge.Scatter) != len(e.Scatter) {
		return
	}

	weight := float64(e.Runs-1) / float64(e.Runs+gauge.Runs-2)
	for i, own := range e.Scatter {
		pooled := math.Sqrt(weight*own*own + (1-weight)*gauge.Scatter[i]*gauge.Scatter[i])
		e.Scatter[i] = min(max(pooled, own), mostFactor*own)
	}
}

// floor gives the size below which a number counts as near zero. Only one that is
// known to reach or cross zero has any: a rate that spans decades is small in earnest.
func (r *References) floor(o spec.Output) float64 {
	var sizes []float64
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, p := range latest(r.order, maxChecks) {
		x := p.runs[len(p.runs)-1].Outputs[o.Name][0]
		sizes, lowest, highest = append(sizes, math.Abs(x)), min(lowest, x), max(highest, x)
	}
	if lowest > 0 || highest < 0 {
		return 0
	}

	slices.Sort(sizes)
	return nearZero * sizes[len(sizes)/2]
}

// peers sums up the other runs of a run's setting that were compared close by, and were no plain miss.
func (r *References) peers(run record.Run, o spec.Output) record.Peers {
	var peers record.Peers
	own := r.places[r.PlaceOf(run)]
	references := map[string]int{own.key: len(own.runs)}
	sum := make(record.Quantity, len(own.runs[len(own.runs)-1].Outputs[o.Name]))
	for _, c := range slices.Backward(r.checks[r.setting(run)]) {
		p := r.places[c.place]
		if c.ID == run.ID || !c.plausible || p == nil || r.distance(run.Inputs, c.Inputs) > peerDistance {
			continue
		}
		if mean := p.measured[o.Name].Mean; len(mean) == len(sum) && len(c.Outputs[o.Name]) == len(sum) {
			floats.Add(sum, c.Outputs[o.Name])
			floats.Sub(sum, mean)
			peers.Runs, references[p.key] = peers.Runs+1, len(p.runs)
		}
		if peers.Runs == maxPeers {
			break
		}
	}
	if peers.Runs == 0 {
		return peers
	}

	for _, n := range references {
		peers.References += n
	}
	floats.Scale(1/float64(peers.Runs), sum)
	peers.Offset = sum
	return peers
}

// withoutPeers gives a compared run as it would stand alone.
func withoutPeers(run record.Run) record.Run {
	alone := *run.Agreement
	alone.Outputs = map[string]record.Expected{}
	for name, e := range run.Agreement.Outputs {
		e.Peers = record.Peers{}
		alone.Outputs[name] = e
	}
	run.Agreement = &alone
	return run
}
