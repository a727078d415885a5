package tuner

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surtune/surtune/internal/models/stats"
)

// attempts is how many inputs a step tries before it takes the space for used up.
const attempts = 24

// nextOpen is the next step of a campaign that tunes across inputs. Each search
// trial runs at new inputs. The last third of the budget validates ordinary
// calls: it runs what would be chosen, at the corners of the range and inside it.
func (s *searchState) nextOpen() Step {
	if step, ok := s.baseline(s.inputsAt(func(int) float64 { return 0.5 })); ok {
		return step
	}

	runs := 12
	if h := s.horizon(); h > 0 {
		runs = h / 3
	}
	closing := s.closing(runs, float64(runs)*s.spent()/float64(max(len(s.current), 1))) || s.timeLeft < s.spent()/3
	if closing && !s.options.Exact {
		if step, ok := s.validate(); ok {
			return step
		}
	}

	for i := range attempts {
		n := len(s.here) + len(s.pending) + 100*i
		options := make([][]float64, 5)
		for j := range options {
			options[j] = s.scattered(n + j)
		}
		if step, ok := s.searcher.open(s, options...); ok {
			return step
		}
	}
	if !s.options.Exact && len(s.validations()) < 12 {
		if step, ok := s.validate(); ok {
			return step
		}
	}
	return Step{Reason: "no untried setting was found that the constraints allow"}
}

// inputsAt gives the campaign's inputs, with the j-th open one at share(j) of its range.
func (s *searchState) inputsAt(share func(j int) float64) []float64 {
	inputs := slices.Clone(s.options.Inputs)
	for j, i := range s.options.Open {
		inputs[i] = s.space.Inputs[i].at(share(j))
	}
	if s.options.Repair != nil {
		return s.options.Repair(inputs)
	}
	return inputs
}

// scattered gives the n-th of a sequence of inputs that covers the range evenly.
func (s *searchState) scattered(n int) []float64 {
	rng := rand.New(rand.NewPCG(s.options.Seed, 1))
	return s.inputsAt(func(j int) float64 { return evenShare(n, j, len(s.options.Open), rng.Float64()) })
}

// evenShare is the j-th coordinate of the n-th point of Roberts's additive
// sequence in the unit cube. It is stretched a little beyond the cube, so that
// some points land on its faces, where a model has the least support.
func evenShare(n, j, dimensions int, shift float64) float64 {
	root := 2.0
	for range 30 {
		root = math.Pow(1+root, 1/float64(dimensions+1))
	}
	_, share := math.Modf(shift + float64(n)*math.Pow(root, -float64(j+1)))
	return 1.16*share - 0.08
}

// secondsFor gives the wall time of a run with a given loss, or 0 if unknown.
func (s *searchState) secondsFor(sc scale, loss float64) float64 {
	var ratios []float64
	for _, t := range last(s.here, maxModelled) {
		if t.valid() && t.Seconds > 0 {
			ratios = append(ratios, t.Seconds/t.objective(0))
		}
	}
	if !sc.Log || sc.Maximize || len(ratios) == 0 {
		return 0
	}
	return stats.Median(ratios) * math.Exp(loss)
}

func (s *searchState) validations() []*Trial {
	return filter(s.current, isConfirmation)
}

// validate runs the present choice at fresh inputs: two opposite corners, and then
// inputs inside the range and further corners by turns.
func (s *searchState) validate() (Step, bool) {
	if !slices.ContainsFunc(s.all, (*Trial).valid) {
		return Step{}, false
	}

	made := s.validations()
	pairs := 0
	for i, t := range made {
		if i > 0 && s.space.isDefault(t.Knobs) && !s.space.isDefault(made[i-1].Knobs) &&
			slices.Equal(t.Inputs, made[i-1].Inputs) {
			pairs++
		}
	}
	if len(made) > 0 {
		if step, ok := s.besideChoice(made[len(made)-1], pairs); ok {
			return step, true
		}
	}

	n := len(made) - pairs
	a := newContextModel(&s.space, s.all, nil, &s.usual)
	for i := range attempts {
		inputs := s.scattered(10_000 + n/2 + 50*(n%2) + 100*i)
		if corner := (n + 1) / 2; (n == 0 || n%2 == 1) && i == 0 && corner < 2<<min(len(s.options.Open), 20) {
			inputs = s.corner(corner)
		}
		if knobs := a.choose(inputs, exploratory); knobs != nil {
			return Step{
				Action: Run, Inputs: inputs, Knobs: knobs, Role: Confirmation,
				Reason: "what a call would choose at these inputs",
			}, true
		}
	}
	return Step{}, false
}

// besideChoice runs the default at the inputs of a choice. The first few such pairs measure the
// speed-up. Later ones go where the default has not been, since calls keep it there.
func (s *searchState) besideChoice(choice *Trial, pairs int) (Step, bool) {
	const maxPairs = 4
	knobs, allowed := s.space.defaultAt(choice.Inputs)
	if !allowed || s.space.isDefault(choice.Knobs) || !s.defaultHolds() {
		return Step{}, false
	}

	axes := axesOf(&s.space, s.here)
	defaults := filter(slices.Concat(s.here, s.pending), func(t *Trial) bool { return s.space.isDefault(t.Knobs) })
	step := Step{
		Action: Run, Inputs: choice.Inputs, Knobs: knobs, Role: Confirmation, Reason: "the default, beside the choice",
	}
	return step, pairs < maxPairs || !regionOf(axes, defaults).holds(appendInputs(nil, axes, choice.Inputs))
}

// corner gives the n-th corner of the open inputs. Opposite corners come in
// pairs, starting with all inputs high, which is often the hardest case.
func (s *searchState) corner(n int) []float64 {
	return s.inputsAt(func(j int) float64 { return float64((n>>(j+1) ^ n ^ 1) & 1) })
}

// defaultHolds reports whether the default has run, and was always valid.
func (s *searchState) defaultHolds() bool {
	runs := filter(s.here, func(t *Trial) bool { return s.space.isDefault(t.Knobs) })
	return len(runs) > 0 && len(filter(runs, (*Trial).valid)) == len(runs)
}
