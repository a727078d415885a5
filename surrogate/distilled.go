package surrogate

import (
	"fmt"
	"strings"

	"github.com/surtune/surtune/internal/models/network"
)

// Distilled is a small network that was distilled from a surrogate's model. It
// answers in a fraction of a microsecond, and predicts its own error.
//
// The network takes the Features. It gives one number for each of the Values of
// a result, and then one for each of the Widths. It never changes.
type Distilled = Student

// Student is the first name of [Distilled].
type Student struct {
	ID       string
	Features []Feature
	Layers   []network.Layer
	Values   []Value
	Widths   []Width // one for each output
	// Share is the part of the model's answers that the network gives too.
	Share float64
	// Quantised lets the network answer in 8 bits. It is nil if that would add too much error.
	Quantised *network.Quantised

	region   region
	network  *network.Network
	eightBit *network.EightBit // nil without Quantised, and on a processor that gains nothing by it
}

// Feature is one input of a distilled network, made from one place in a point.
type Feature struct {
	Place int
	// Level is -1 for a number. Otherwise the feature starts as 1 if the place
	// holds that level, and as 0 if not.
	Level int
	// The feature is (v - Center) * Scale, where v is the logarithm if Log is set.
	Log           bool
	Center, Scale float64
}

// Value turns a network's output z into z*Scale + Center or, if Log is set, the
// exponential of that.
type Value struct {
	Log           bool
	Center, Scale float64
}

// Width turns a network's output z into an error bound of Scale * max(z, Floor)²
// tolerances. Scale comes from calibration.
type Width struct {
	Floor, Scale float64
	// Rounding is the most that 8 bits were seen to move the output, in tolerances.
	// An answer in 8 bits adds Scale * Rounding to its bound.
	Rounding float64
}

// distilledMark is in the ID of every distilled network, and of no other model.
const distilledMark = "/"

func (f *Forecast) byNetwork() bool { return f != nil && strings.Contains(f.Model, distilledMark) }

// Student is the first name of [Surrogate.Distilled].
func (s *Surrogate) Student() *Distilled { return s.Distilled() }

// Distilled gives the distilled network of s, or nil if it has none. s may be nil.
func (s *Surrogate) Distilled() *Distilled {
	if s == nil {
		return nil
	}
	return s.state.Student
}

// encode writes the features of the warped point w.
func (net *Distilled) encode(features []float32, w []float64) {
	all := net.Features
	features = features[:len(all)]
	for i := range all {
		f := &all[i]
		v := w[f.Place]
		if f.Level >= 0 {
			v = 0
			if w[f.Place] == float64(f.Level) {
				v = 1
			}
		}
		features[i] = float32((v - f.Center) * f.Scale)
	}
}

func (v *Value) of(z float32) float64 {
	y := float64(z)*v.Scale + v.Center
	if v.Log {
		return quickExp(y)
	}
	return y
}

// spread gives the bound before calibration, in tolerances.
func (w *Width) spread(z float32) float64 {
	root := float64(z)
	if root < w.Floor {
		root = w.Floor
	}
	return root * root
}

// describe says what the network is, for a status.
func (net *Distilled) describe() string {
	text := fmt.Sprintf("; distilled into a network of %d units, which gives %.0f%% of its answers",
		2*len(net.Layers[0].Bias), 100*net.Share)
	if net.Quantised != nil {
		text += " and may multiply in 8 bits"
	}
	return text
}
