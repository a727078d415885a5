package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"text/tabwriter"

	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/models/train"
)

// creasedRuns draws runs of a function of ten inputs with waves, a crease and noise.
func creasedRuns(n int, noise float64, r *rand.Rand) models.Data {
	d := models.Data{Inputs: make([]models.Input, 10), Outputs: []models.Output{{Name: "y"}}}
	for range n {
		x := make([]float64, len(d.Inputs))
		for j := range x {
			x[j] = r.Float64()
		}
		y := 10*math.Sin(3*math.Pi*x[0]*x[1]) + 20*math.Abs(x[2]-x[5]) + 10*x[3]*math.Cos(6*x[6]*x[7]) + 5*x[4]
		d.X, d.Y = append(d.X, x), append(d.Y, []float64{y + noise*r.NormFloat64()})
	}
	return d
}

// benchLargeFit fits 100,000 runs, and times what a wrapped call pays to use the model.
func benchLargeFit(e env) error {
	const noise = 0.3
	r := rand.New(rand.NewPCG(1, 2))
	training, test := creasedRuns(100_000, noise, r), creasedRuns(2000, noise, r)
	var fitted *models.Model
	var err error
	fit := cpuTime(func() { fitted, err = models.Fit(training, models.Options{Network: train.Trainer{}}) })
	if err != nil {
		return err
	}
	file, err := fitted.MarshalBinary()
	if err != nil {
		return err
	}
	var m models.Model
	load := cpuTime(func() {
		err = m.UnmarshalBinary(file)
		if err == nil {
			m.Predict(test.X[0])
		}
	})
	if err != nil {
		return err
	}
	rmse, covered := testError(&m, test, 0, 1)
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "model\t%s, %d kB\n", m.Describe(), len(file)/1000)
	fmt.Fprintf(w, "fit\t%.0f CPU s\n", fit.Seconds())
	fmt.Fprintf(w, "test RMSE\t%.3f (the noise alone: %g)\n", rmse, noise)
	fmt.Fprintf(w, "90%% covers\t%.1f%%\n", covered.percent())
	fmt.Fprintf(w, "load and first prediction\t%.1f ms\n", 1e3*load.Seconds())
	fmt.Fprintf(w, "each later prediction\t%.2f ms\n", 1e3*secondsPerCall(func() { m.Predict(test.X[1]) }))
	return w.Flush()
}
