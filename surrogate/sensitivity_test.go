package surrogate

import (
	"math"
	"testing"
)

func TestAModelThatKnowsTooLittleGivesNoSensitivities(t *testing.T) {
	rough := newApp(t, 3, 0.05, func(x []float64) float64 {
		return x[0] + math.Sin(40*x[1])*math.Cos(31*x[2])
	}).sweep(30)

	alongOneInput := newApp(t, 2, 0.05, smooth)
	for i := range 20 {
		alongOneInput.run([]float64{float64(i) / 19, 0.5}, Filling, nil)
	}
	alongOneInput.learn()

	for name, a := range map[string]*app{"rough": rough, "along one input": alongOneInput} {
		if got, err := a.s.Sensitivities(a.space()); err != nil || len(got) > 0 {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}
