package encode

import (
	"hash/fnv"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/tuner"
)

// Tuner translates for the tuner of one spec, as seen from one build and machine.
type Tuner struct {
	Spec        *spec.Spec
	Fingerprint string
	Machine     record.Machine
	Stdin       string // the digest of the file that new trials read on stdin, if any
}

// inputs lists the inputs that the tuner sees. One with a trial value is not
// among them: the point of it is that short runs stand for long ones.
func (t Tuner) inputs() []spec.Variable {
	return slices.DeleteFunc(slices.Clone(t.Spec.Inputs), func(v spec.Variable) bool { return v.Trial != nil })
}

// Space states the spec as the tuner needs it. Constraints are evaluated with
// the inputs that the tuner cannot tell taken from pinned.
func (t Tuner) Space(pinned record.Values) tuner.Space {
	var space tuner.Space
	inputs := t.inputs()
	for _, v := range inputs {
		space.Inputs = append(space.Inputs, dimension(v))
	}
	for _, k := range t.Spec.Knobs {
		space.Knobs = append(space.Knobs, dimension(k))
	}
	space.Default, _ = t.Setting(nil)
	for _, o := range t.Spec.Objectives {
		space.Maximize = append(space.Maximize, o.Maximize)
	}
	// The tuner asks about each knob of one setting in turn.
	var last struct {
		x, knobs []float64
		at       spec.Point
		err      error
		set      bool
	}
	point := func(x, knobs []float64) (spec.Point, error) {
		if !last.set || !slices.Equal(x, last.x) || !slices.Equal(knobs, last.knobs) {
			last.x, last.knobs, last.set = append(last.x[:0], x...), append(last.knobs[:0], knobs...), true
			last.at, last.err = t.Spec.At(decodeInputs(inputs, x, pinned), t.Knobs(knobs))
		}
		return last.at, last.err
	}
	if slices.ContainsFunc(t.Spec.Knobs, func(k spec.Variable) bool { return k.When != nil }) {
		space.Active = func(x, knobs []float64, i int) bool {
			if t.Spec.Knobs[i].When == nil {
				return true
			}
			at, _ := point(x, knobs)
			_, active := at.Knobs[t.Spec.Knobs[i].Name]
			return active
		}
	}
	if len(t.Spec.Where) > 0 {
		space.Allowed = func(x, knobs []float64) bool {
			at, err := point(x, knobs)
			return err == nil && t.Spec.Forbids(at) == nil
		}
	}
	if devices := t.Spec.Narrowed(); devices != nil {
		t.narrow(&space, devices)
	}
	return space
}

// narrow allows only some values of the `device` knob. If the default's is not
// among them, the first of them stands in for it.
func (t Tuner) narrow(space *tuner.Space, devices []string) {
	i := slices.Index(spec.Names(t.Spec.Knobs), spec.DeviceKnob)
	all, allowed := t.Spec.Devices(), space.Allowed
	open := func(knobs []float64) bool { return slices.Contains(devices, all[int(knobs[i])]) }
	if !open(space.Default) && t.Spec.Knobs[i].When == nil {
		space.Default[i] = float64(slices.Index(all, devices[0]))
	}
	space.Allowed = func(x, knobs []float64) bool { return open(knobs) && (allowed == nil || allowed(x, knobs)) }
}

func freeNumber(v spec.Variable) bool {
	return v.Shape == spec.Free && v.Default != nil && v.Default.Kind == record.KindNumber
}

func dimension(v spec.Variable) tuner.Dimension {
	d := tuner.Dimension{Kind: tuner.Named, Min: v.Min, Max: v.Max, Log: v.Log}
	switch {
	case v.Step > 0:
		return steppedDimension(v)
	case v.Shape == spec.Real, freeNumber(v):
		d.Kind = tuner.Real
	case v.Shape == spec.Integer:
		d.Kind = tuner.Integer
	case v.Numeric():
		d.Kind = tuner.Ordered
		for _, c := range v.Choices {
			d.Levels = append(d.Levels, c.Number)
		}
	default:
		d.Count = len(v.Choices)
	}
	return d
}

func encode(v spec.Variable, value record.Value) (float64, bool) {
	switch {
	case v.Shape == spec.List:
		i := v.Choice(value)
		return float64(i), i >= 0
	case v.Step > 0:
		return encodeStepped(v, value.Number), value.Kind == record.KindNumber
	case v.Numeric(), freeNumber(v):
		return value.Number, value.Kind == record.KindNumber
	default:
		h := fnv.New32a()
		_, _ = h.Write([]byte(value.Key())) // a hash never fails
		return float64(h.Sum32()), true
	}
}

func decode(v spec.Variable, x float64) record.Value {
	if v.Shape == spec.List {
		return v.Choices[int(x)]
	}
	if v.Step > 0 {
		return decodeStepped(v, x)
	}
	return record.Number(x)
}

// Point encodes inputs, with NaN for those that are absent. It reports false
// if a value is not among the choices of its list.
func (t Tuner) Point(inputs record.Values) ([]float64, bool) {
	var x []float64
	for _, v := range t.inputs() {
		number, fits := math.NaN(), true
		if value, given := inputs[v.Name]; given {
			number, fits = encode(v, value)
		}
		if !fits {
			return nil, false
		}
		x = append(x, number)
	}
	return x, true
}

// Inputs decodes a point, taking from pinned what the point cannot tell.
func (t Tuner) Inputs(x []float64, pinned record.Values) record.Values {
	return decodeInputs(t.inputs(), x, pinned)
}

func decodeInputs(variables []spec.Variable, x []float64, pinned record.Values) record.Values {
	inputs := make(record.Values, len(pinned)+len(x))
	for name, value := range pinned {
		inputs[name] = value
	}
	for i, v := range variables {
		if (v.Shape == spec.List || v.Numeric() || freeNumber(v)) && !math.IsNaN(x[i]) {
			value, ok := pinned[v.Name]
			if held, fits := encode(v, value); !ok || !fits || held != x[i] {
				inputs[v.Name] = decode(v, x[i])
			}
		}
	}
	return inputs
}

// Setting encodes knobs, with the default for those that are absent. It
// reports false if one is unknown or outside today's range.
func (t Tuner) Setting(knobs record.Values) ([]float64, bool) {
	setting := make([]float64, len(t.Spec.Knobs))
	used := 0
	for i, k := range t.Spec.Knobs {
		value, given := knobs[k.Name]
		if given {
			used++
		} else {
			value = *k.Default
		}
		if !k.Covers(value) {
			return nil, false
		}
		setting[i], _ = encode(k, value)
	}
	return setting, used == len(knobs)
}

// Knobs decodes a setting, inactive knobs included.
func (t Tuner) Knobs(setting []float64) record.Values {
	knobs := make(record.Values, len(setting))
	for i, k := range t.Spec.Knobs {
		knobs[k.Name] = decode(k, setting[i])
	}
	return knobs
}

// ActiveKnobs decodes a setting, leaving out the knobs that have no effect at these inputs.
func (t Tuner) ActiveKnobs(inputs record.Values, setting []float64) record.Values {
	knobs := t.Knobs(setting)
	if at, err := t.Spec.At(inputs, knobs); err == nil {
		return at.Knobs
	}
	return knobs
}

// Options states a campaign at the pinned inputs, and across the range of the others.
func (t Tuner) Options(pinned record.Values) (tuner.Options, error) {
	var o tuner.Options
	for _, v := range t.inputs() {
		value, given := pinned[v.Name]
		x, fits := encode(v, value)
		switch {
		case !given && v.Shape != spec.List && !v.Numeric():
			return o, spec.BadCall("input %s has no range to tune across; give it a value, as in %s=VALUE", v.Name, v.Name)
		case !given:
			o.Open, x = append(o.Open, len(o.Inputs)), 0
		case !fits:
			return o, spec.BadCall("%s=%s is not among the values in the spec (%s); add it there to tune for it", v.Name,
				value.Text, v.Range())
		}
		o.Inputs = append(o.Inputs, x)
	}
	o.Timed, o.Ablate = t.Spec.Timed(), true
	if len(o.Open) > 0 && len(t.Spec.Where) > 0 {
		o.Repair = t.repair(pinned)
	}
	return o, nil
}
