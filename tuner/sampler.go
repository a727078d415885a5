package tuner

import (
	"math/rand/v2"
	"slices"
)

const (
	// maxListed is the largest space that is listed in full, so that its end is seen for certain.
	maxListed = 20_000
	// usualDraws bounds the random draws of a step; lastDraws applies while none has been allowed.
	usualDraws, lastDraws = 8_000, 500_000
	// coarseDraws and fineDraws are how many values of a wide range stand for it among a setting's neighbours.
	coarseDraws, fineDraws = 4, 16
)

// sampler draws the allowed settings of a space at fixed inputs.
type sampler struct {
	space  *Space
	inputs []float64
	all    [][]float64  // every allowed setting, if they are few or given
	member map[key]bool // the keys of all; nil if there is no list
	probed bool
	sparse *sparse // set by a probe that shows random draws to be of no use
}

func newSampler(space *Space, inputs []float64) *sampler {
	s := &sampler{space: space, inputs: inputs}
	size := 1.0
	for i := range space.Knobs {
		size *= space.Knobs[i].size()
	}
	switch {
	case space.Settings != nil:
		s.member = make(map[key]bool, len(space.Settings))
		for _, knobs := range space.Settings {
			if space.Active != nil {
				knobs = slices.Clone(knobs)
			}
			s.list(knobs)
		}
	case size <= maxListed:
		s.member = make(map[key]bool, int(size))
		for n := range int(size) {
			knobs := make([]float64, len(space.Knobs))
			for i := range knobs {
				count := int(space.Knobs[i].size())
				knobs[i], n = space.Knobs[i].nth(n%count), n/count
			}
			s.list(knobs)
		}
	}
	return s
}

func (s *sampler) list(knobs []float64) {
	if !s.space.settle(s.inputs, knobs) {
		return
	}
	if k := keyOf(knobs); !s.member[k] {
		s.member[k], s.all = true, append(s.all, knobs)
	}
}

// pool collects distinct, allowed settings that have not been tried.
type pool struct {
	*sampler
	rng      *rand.Rand
	tried    func(key) bool
	seen     map[key]bool
	settings [][]float64
	anchors  [][]float64 // the settings that mutants were made of
	scratch  []float64
}

func (s *sampler) newPool(rng *rand.Rand, tried func(key) bool) *pool {
	return &pool{sampler: s, rng: rng, tried: tried, seen: map[key]bool{}, scratch: make([]float64, len(s.space.Knobs))}
}

// offer adds a setting from elsewhere, if it qualifies.
func (p *pool) offer(knobs []float64) {
	if p.space.contains(knobs) {
		copy(p.scratch, knobs)
		p.offerScratch()
	}
}

func (p *pool) offerScratch() {
	if !p.space.settle(p.inputs, p.scratch) {
		return
	}
	if k := keyOf(p.scratch); (p.member == nil || p.member[k]) && p.fresh(k) {
		p.settings = append(p.settings, append([]float64{}, p.scratch...))
	}
}

func (p *pool) fresh(k key) bool {
	if p.seen[k] || p.tried(k) {
		return false
	}
	p.seen[k] = true
	return true
}

// addRandom adds up to n settings from anywhere in the space. It leaves the
// pool empty only if the space has run out, as far as can be told.
func (p *pool) addRandom(n int) {
	goal := len(p.settings) + n
	if p.member == nil {
		p.addUnlisted(goal)
		return
	}
	take := func(i int) {
		if len(p.settings) < goal && p.fresh(keyOf(p.all[i])) {
			p.settings = append(p.settings, p.all[i])
		}
	}
	if len(p.all) > 2*n {
		for range n {
			take(p.rng.IntN(len(p.all)))
		}
	}
	if len(p.all) <= 2*n || len(p.settings) == 0 {
		for _, i := range p.rng.Perm(len(p.all)) {
			take(i)
		}
	}
}

// addUnlisted fills the pool up to a goal with random draws, or by a search if
// the constraints reject nearly all of those. If the search knows of no allowed
// setting at all, more draws are the last resort: they can hit a small region
// in which nothing is round.
func (p *pool) addUnlisted(goal int) {
	if p.sparse == nil {
		p.addDraws(goal, usualDraws)
		if len(p.settings) < goal && !p.probed {
			p.probed, p.sparse = true, probe(p.space, p.inputs)
		}
	}
	if p.sparse != nil {
		p.addSparse(goal)
		if len(p.sparse.found) > 0 {
			return
		}
	}
	p.addDraws(1, lastDraws-usualDraws)
}

func (p *pool) addDraws(goal, draws int) {
	for i := 0; i < draws && len(p.settings) < goal; i++ {
		p.space.draw(p.scratch, p.rng)
		p.offerScratch()
	}
}

// draw gives each knob a random value.
func (s *Space) draw(knobs []float64, rng *rand.Rand) {
	for i := range knobs {
		knobs[i] = s.Knobs[i].at(rng.Float64())
	}
}

// addNeighbours adds settings that differ from one in a single knob. A knob with many values has some drawn.
func (p *pool) addNeighbours(knobs []float64, drawsPerKnob int) {
	const fewValues = 40
	if !p.space.contains(knobs) {
		return
	}
	change := func(i int, v float64) {
		copy(p.scratch, knobs)
		p.scratch[i] = v
		p.offerScratch()
	}
	for i := range knobs {
		d := &p.space.Knobs[i]
		if d.size() <= fewValues {
			for n := range int(d.size()) {
				change(i, d.nth(n))
			}
			continue
		}
		for range drawsPerKnob {
			change(i, d.near(knobs[i], p.stepSize(), p.rng))
		}
	}
}

// addMutants makes n attempts to add a setting that differs from one in a few knobs.
func (p *pool) addMutants(knobs []float64, n int) {
	const mostChanges = 12
	if len(knobs) < 2 || !p.space.contains(knobs) {
		return
	}
	p.anchors = append(p.anchors, knobs)
	for range n {
		copy(p.scratch, knobs)
		stepSize := p.stepSize()
		for range 2 + p.rng.IntN(min(len(knobs), mostChanges)) {
			i := p.rng.IntN(len(knobs))
			p.scratch[i] = p.space.Knobs[i].near(knobs[i], stepSize, p.rng)
		}
		p.offerScratch()
	}
}

// stepSize draws a step length, so that coarse and fine moves are both on offer.
func (p *pool) stepSize() float64 { return [...]float64{0.02, 0.07, 0.2, 0.5}[p.rng.IntN(4)] }

// narrow keeps only the settings that pass a test, if any does, and reports whether it did.
func (p *pool) narrow(keep func(knobs []float64) bool) bool {
	if !slices.ContainsFunc(p.settings, keep) {
		return false
	}
	p.settings = slices.DeleteFunc(p.settings, func(knobs []float64) bool { return !keep(knobs) })
	return true
}
