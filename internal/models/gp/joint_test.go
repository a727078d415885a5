package gp

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Adding a row at a lowers the variance at b by cov(a, b)² / (var(a) + noise).
func TestJointCovarianceForetellsWhatARowTeaches(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	points := func(n int) (x [][]float64, y []float64) {
		for range n {
			a, b := r.Float64(), r.Float64()
			x, y = append(x, []float64{a, b}), append(y, 5+3*math.Sin(4*a)*b)
		}
		return x, y
	}
	for _, m := range []int{3, 30} {
		x, y := points(15)
		p, err := Condition(x, y, Hyper{Scales: []float64{0.5, 0.7}, Signal: 1, Noise: 0.05})
		if err != nil {
			t.Fatal(err)
		}
		at, _ := points(m)
		mean, cov := make([]float64, m), make([]float64, m*m)
		p.PredictJoint(at, mean, cov)
		if err := p.Add(at[1], mean[1]); err != nil {
			t.Fatal(err)
		}
		for i := range at {
			want := cov[i*m+i] - cov[i*m+1]*cov[m+i]/(cov[m+1]+p.NoiseSD()*p.NoiseSD())
			if got, spread := p.Predict(at[i]); math.Abs(got-mean[i]) > 1e-8 || math.Abs(spread*spread-want) > 1e-8 {
				t.Errorf("row %d of %d: mean %g and variance %g, want %g and %g", i, m, got, spread*spread, mean[i], want)
			}
		}
	}
}
