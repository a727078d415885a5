package tuner

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/stats"
)

// importance gives each knob's share of the modelled variation. Its interval comes from
// a jackknife: the model is fitted again with each of a few parts of the settings left out.
func (s *searchState) importance() []Interval {
	const minSettings, parts, mostRefitted = 6, 4, 48
	trials := thin(s.scale, s.here, maxModelled)
	settings := groupBy(trials, byKnobs)
	if len(settings) < minSettings {
		return nil
	}
	m := fitModel(&s.space, trials, lossesOf(s.scale, trials), nil, &memory{}, len(trials))
	shares := s.totalEffects(m, settings, 400)
	if !(m.loss.skill() > minSkill) || shares == nil {
		return nil
	}

	squares := make([]float64, len(shares))
	for part := range parts {
		var rest []*Trial
		for n, runs := range settings {
			if n%parts != part {
				rest = append(rest, runs...)
			}
		}
		rest = thin(s.scale, rest, mostRefitted) // which saves time, and errs towards a wide interval
		again := s.totalEffects(fitModel(&s.space, rest, lossesOf(s.scale, rest), nil, &memory{}, len(rest)), settings, 50)
		for i, share := range again {
			squares[i] += (share - shares[i]) * (share - shares[i])
		}
	}

	intervals := make([]Interval, len(shares))
	for i, share := range shares {
		halfWidth := stats.StudentCritical(alpha, parts-1) * math.Sqrt(squares[i]*(parts-1)/parts)
		intervals[i] = Interval{share, max(share-halfWidth, 0), min(share+halfWidth, 1)}
	}
	return intervals
}

// totalEffects gives each knob's share of how much the modelled loss moves when that knob
// alone takes its value from another setting, over so many pairs of them. Knobs that
// a constraint ties together move together, and share their effect. It is nil if none has any.
func (s *searchState) totalEffects(m *model, settings [][]*Trial, pairs int) []float64 {
	rng := rand.New(rand.NewPCG(s.options.Seed, 0))
	shares := make([]float64, len(s.space.Knobs))
	for i := range shares {
		var before, after [][]float64
		var parts []float64
		for range pairs {
			t := settings[rng.IntN(len(settings))][0]
			if knobs, moved := s.space.borrow(t, settings[rng.IntN(len(settings))][0].Knobs, i); knobs != nil {
				parts = append(parts, 1/float64(moved))
				before = append(before, m.append(nil, t.Inputs, t.Knobs, 0))
				after = append(after, m.append(nil, t.Inputs, knobs, 0))
			}
		}
		a, _ := m.loss.predict(before)
		b, _ := m.loss.predict(after)
		for k, part := range parts {
			shares[i] += part * (a[k] - b[k]) * (a[k] - b[k]) / float64(len(parts))
		}
	}

	total := floats.Sum(shares)
	if !(total > 0) {
		return nil
	}
	floats.Scale(1/total, shares)
	return shares
}

// borrow gives t's setting with the donor's i-th knob, and with as few more of
// the donor's as the constraints need. It also counts the knobs that it took.
// The setting is nil if it finds none that is allowed.
func (sp *Space) borrow(t *Trial, donor []float64, i int) (knobs []float64, moved int) {
	knobs = slices.Clone(t.Knobs)
	knobs[i] = donor[i]
	if sp.settle(t.Inputs, knobs) {
		return knobs, 1
	}
	knobs, moved = slices.Clone(donor), 1
	for j, own := range t.Knobs {
		if j == i || knobs[j] == own {
			continue
		}
		knobs[j] = own
		if !sp.settle(t.Inputs, slices.Clone(knobs)) {
			knobs[j], moved = donor[j], moved+1
		}
	}
	if !sp.settle(t.Inputs, knobs) {
		return nil, 0
	}
	return knobs, moved
}
