package encode

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Settings says under which knobs a run teaches the surrogate. An answer stands for the run that a call
// would get, so where knobs such as a cut-off change the results, runs with other knobs would blur it.
type Settings struct {
	// Matter says that runs at the same inputs have differed with their knobs. Otherwise all runs teach.
	Matter bool
	// InUse holds the settings of the calls and sweeps that were made from Since on.
	InUse map[string]bool
	Since time.Time
	// LeftOut counts the runs that do not teach.
	LeftOut int
}

// settingsOf judges the knobs by the valid runs, oldest first.
func settingsOf(s *spec.Spec, valid []record.Run) Settings {
	if len(s.Knobs) == 0 || !knobsMatter(s, valid) {
		return Settings{}
	}

	settings := Settings{Matter: true, InUse: map[string]bool{}, Since: tunedSince(s, valid)}
	for _, r := range valid {
		if settings.current(s, r) {
			settings.InUse[settingKey(s, r.Knobs)] = true
		}
	}
	for _, r := range valid {
		if !settings.teach(s, r) {
			settings.LeftOut++
		}
	}
	return settings
}

// WithKnobsInUse leaves out those of the runs, oldest first, whose knobs give other results than calls get.
func WithKnobsInUse(s *spec.Spec, runs []record.Run) []record.Run {
	settings := settingsOf(s, validRuns(s, runs))
	return record.Without(runs, func(r record.Run) bool { return !settings.teach(s, r) })
}

func validRuns(s *spec.Spec, runs []record.Run) []record.Run {
	return record.Without(runs, func(r record.Run) bool { return s.Assess(r).Status != record.OK })
}

func (g Settings) teach(s *spec.Spec, r record.Run) bool {
	return !g.Matter || g.current(s, r) || g.InUse[settingKey(s, r.Knobs)]
}

func (g Settings) current(s *spec.Spec, r record.Run) bool {
	return ordinary(s, r) && !r.Position().Before(g.Since)
}

// String says which runs are left out, or gives "".
func (g Settings) String() string {
	if g.LeftOut == 0 {
		return ""
	}
	return human.Count(g.LeftOut, "run") + " with other knobs than calls get, since the knobs change the results"
}

// ordinary reports whether a run has the knobs that a call got at its time.
func ordinary(s *spec.Spec, r record.Run) bool {
	return origin(r.Purpose) != surrogate.Trial ||
		r.Purpose == record.Imported && settingKey(s, r.Knobs) == settingKey(s, nil)
}

// tunedSince gives the end of the latest tuning that enough ordinary runs have followed
// to do without the earlier ones, which is half as many. It is zero if there is none.
func tunedSince(s *spec.Spec, runs []record.Run) time.Time {
	before, after := 0, 0
	for _, r := range runs {
		if ordinary(s, r) {
			before++
		}
	}

	for _, r := range slices.Backward(runs) {
		if ordinary(s, r) {
			before, after = before-1, after+1
		} else if r.Purpose.Tuning() && before > 0 && 2*after >= before {
			return r.Position()
		}
	}
	return time.Time{}
}

// knobsMatter reports whether some output differs more between runs at one
// point that have other knobs than between those that have the same.
func knobsMatter(s *spec.Spec, runs []record.Run) bool {
	var alike, unlike [][2]record.Run
	lastAt, lastWith := map[string]record.Run{}, map[[2]string]record.Run{}
	for _, r := range runs {
		point := valuesKey(s.Inputs, r.Inputs)
		call := [2]string{point, settingKey(s, r.Knobs)}
		if last, repeated := lastWith[call]; repeated {
			alike = append(alike, [2]record.Run{last, r})
		} else if last, seen := lastAt[point]; seen {
			unlike = append(unlike, [2]record.Run{last, r})
		}
		lastAt[point], lastWith[call] = r, r
	}

	const roundOff = 1e-3 // of a tolerance
	return slices.ContainsFunc(comparedOutputs(s), func(o spec.Output) bool {
		return difference(o, unlike) > 2*difference(o, alike)+roundOff
	})
}

// comparedOutputs gives the outputs that have a tolerance. A study needs none, and then all are held to 1%.
func comparedOutputs(s *spec.Spec) []spec.Output {
	if tolerated := s.Tolerated(); len(tolerated) > 0 {
		return tolerated
	}

	outputs := slices.Clone(s.Outputs)
	for i := range outputs {
		outputs[i].Tolerance = spec.Tolerance{Amount: 0.01, Relative: true}
	}
	return outputs
}

// difference gives the root mean square difference within pairs of runs, in tolerances.
func difference(o spec.Output, pairs [][2]record.Run) float64 {
	var squares, count float64
	for _, pair := range pairs {
		a, b := pair[0].Outputs[o.Name], pair[1].Outputs[o.Name]
		if len(a) != len(b) {
			squares, count = squares+1, count+1
			continue
		}
		for i := range a {
			if a[i] != b[i] {
				squares += math.Pow((a[i]-b[i])/o.Tolerance.At(max(math.Abs(a[i]), math.Abs(b[i]))), 2) / float64(len(a))
			}
		}
		count++
	}
	return math.Sqrt(squares / max(count, 1))
}

func settingKey(s *spec.Spec, knobs record.Values) string { return valuesKey(s.Knobs, knobs) }

// valuesKey is equal for equal values of some variables. One that is absent counts as its default.
func valuesKey(variables []spec.Variable, values record.Values) string {
	var key strings.Builder
	for _, v := range variables {
		value, given := values[v.Name]
		if !given && v.Default != nil {
			value = *v.Default
		}
		fmt.Fprintf(&key, "%q", value.Key())
	}
	return key.String()
}
