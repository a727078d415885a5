package spec

import (
	"math"
	"slices"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/mathext"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/spec/yamlread"
	"github.com/surtune/surtune/internal/store/record"
)

// Law is a family of distributions, under the name that a spec gives it.
type Law string

// The laws. An input with none is uniform.
const (
	Normal    Law = "normal"
	Lognormal Law = "lognormal"
	Sampled   Law = "samples"
)

// leastInRange is the share of a distribution that its input's range must hold.
const leastInRange = 0.01

// Distribution says how likely the values of an input are. It is no part of a
// fingerprint or a goal, since it changes no run and no model.
type Distribution struct {
	Law Law
	// Mean and SD are those of the value or, for a lognormal one, of its natural logarithm.
	Mean, SD float64
	Table    string // of the samples, from the spec's folder
}

// below gives the probability of a value under x, for a normal or lognormal law.
func (d Distribution) below(x float64) float64 {
	if d.Law == Lognormal {
		x = math.Log(max(x, 0))
	}
	return stats.NormalCDF((x - d.Mean) / d.SD)
}

// ends gives the stretch of the real line that an input's values stand for.
func (v Variable) ends() (lo, hi float64) {
	if v.Shape == Integer && v.Distribution.Law != "" {
		return v.Min - 0.5, v.Max + 0.5
	}
	return v.Min, v.Max
}

// OutOfRange gives the probability that an input's range cuts off a normal or lognormal distribution.
func (v Variable) OutOfRange() float64 {
	d := v.Distribution
	if d.Law != Normal && d.Law != Lognormal {
		return 0
	}
	lo, hi := v.ends()
	return 1 - d.below(hi) + d.below(lo)
}

// Quantile gives the value of an input with a range that the share u of its values lie below.
// A distribution is cut off at the range. With none, the values are even on the input's own scale.
func (v Variable) Quantile(u float64) float64 {
	d := v.Distribution
	lo, hi := v.ends()
	var x float64
	switch {
	case d.Law != "":
		x = d.Mean + d.SD*mathext.NormalQuantile(min(d.below(lo)*(1-u)+d.below(hi)*u, 1))
		if d.Law == Lognormal {
			x = math.Exp(x)
		}
	case v.Step > 0 && !v.Log:
		x = v.AtStep(math.Floor(u * (v.Steps() + 1)))
	case v.Shape == Integer && v.Log:
		x = math.Floor(lo * math.Pow((hi+1)/lo, u))
	case v.Shape == Integer:
		x = math.Floor(lo + u*(hi+1-lo))
	case v.Log:
		x = lo * math.Pow(hi/lo, u)
	default:
		x = lo + u*(hi-lo)
	}

	if v.Shape == Integer {
		x = math.Round(x)
	}
	return v.Snap(min(max(x, v.Min), v.Max))
}

// Fidelity gives the input whose choices run from coarse to fine, or nil.
func (s *Spec) Fidelity() *Variable {
	if i := slices.IndexFunc(s.Inputs, func(v Variable) bool { return v.Fidelity }); i >= 0 {
		return &s.Inputs[i]
	}
	return nil
}

// Event compiles a condition on the inputs and outputs.
func (s *Spec) Event(source string) (*formula.Formula, error) {
	var names []formula.Name
	for _, v := range s.Inputs {
		names = append(names, v.formulaName())
	}
	for _, o := range s.Outputs {
		names = append(names, formula.Name{Name: o.Name})
	}

	p := newParser(s)
	p.Errorf = func(_ int, format string, args ...any) error { return BadCall(format, args...) }
	c := p.condition(&yaml.Node{Kind: yaml.ScalarNode, Value: source}, "--event", names)
	return c.Formula, p.Err
}

// uncertainty reads the keys of an input that `propagate` and sweeps act on.
func (p *parser) uncertainty(v *Variable, keys mapping, what string) {
	if n := keys.Get("distribution"); !yamlread.IsNull(n) && n.Value != "uniform" {
		p.distribution(v, n, what+": distribution")
	}

	n := keys.Get("fidelity")
	v.Fidelity = p.Boolean(n, what+": fidelity")
	switch {
	case !v.Fidelity:
	case len(v.Choices) < 2:
		p.Failf(n, "%s: fidelity needs choices from coarse to fine, as in {choices: [16, 64], fidelity: true}", what)
	case v.Distribution.Law != "":
		p.Failf(n, "%s: a fidelity has no distribution, since its last choice is the truth; remove one of them", what)
	case p.spec.Fidelity() != nil:
		p.Failf(n, "%s: %s is the fidelity already; keep one, and compute the other from it", what, p.spec.Fidelity().Name)
	}
}

func (p *parser) distribution(v *Variable, n *yaml.Node, what string) {
	var laws mapping
	if n.Kind == yaml.MappingNode {
		laws = p.Mapping(n, what, distributionKeys...)
	}
	if len(laws) != 1 {
		p.Failf(n, "%s is one of {normal: [MEAN, SD]}, {lognormal: [MEAN, SD]} and {samples: TABLE}", what)
		return
	}

	d := &v.Distribution
	d.Law, n = Law(laws[0].Key.Value), laws[0].Value
	if d.Law == Sampled {
		d.Table = p.Text(n, what+": samples")
		if d.Table == "" || v.Shape == Free || v.Shape == File {
			p.Failf(n, "%s: samples names a table, and needs an input with a range or choices", what)
		}
		return
	}

	numbers := p.List(n)
	if len(numbers) != 2 {
		p.Failf(n, "%s: %s takes [MEAN, SD]", what, d.Law)
		return
	}
	d.Mean, d.SD = p.Number(numbers[0], what+": mean"), p.Number(numbers[1], what+": sd")
	switch {
	case v.Shape != Real && v.Shape != Integer:
		p.Failf(n, "%s: %s needs a range, at which it is cut off; add one", what, d.Law)
	case d.SD <= 0:
		p.Failf(n, "%s: the standard deviation must lie above 0; to hold the input still, give %s=VALUE", what, v.Name)
	case v.OutOfRange() > 1-leastInRange && d.Law == Lognormal:
		p.Failf(n, "%s: its median, %s, lies far from the range (%s); the two numbers describe the natural logarithm",
			what, record.FormatNumber(math.Exp(d.Mean)), v.Range())
	case v.OutOfRange() > 1-leastInRange:
		p.Failf(n, "%s: almost none of it lies in the range (%s); correct one of them", what, v.Range())
	}
}
