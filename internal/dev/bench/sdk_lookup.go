package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/surrogate"
	"github.com/surtune/surtune/wrap"
	_ "github.com/surtune/surtune/wrap/learn"
)

// borehole holds the inputs of the usual test function of that name.
type borehole struct {
	Radius    float64 `surtune:"range: [0.05, 0.15]"`
	Influence float64 `surtune:"range: [100, 50000], log: true"`
	UpperFlow float64 `surtune:"range: [63070, 115600]"`
	UpperHead float64 `surtune:"range: [990, 1110]"`
	LowerFlow float64 `surtune:"range: [63.1, 116]"`
	LowerHead float64 `surtune:"range: [700, 820]"`
	Length    float64 `surtune:"range: [1120, 1680]"`
	Conduct   float64 `surtune:"range: [9855, 12045]"`
}

type waterFlow struct {
	Flow float64 `surtune:"tolerance: 2%"`
}

func boreholeFlow(_ context.Context, b borehole, _ struct{}) (waterFlow, error) {
	spread := math.Log(b.Influence / b.Radius)
	resistance := spread * (1 + 2*b.Length*b.UpperFlow/(spread*b.Radius*b.Radius*b.Conduct) + b.UpperFlow/b.LowerFlow)
	return waterFlow{2 * math.Pi * b.UpperFlow * (b.UpperHead - b.LowerHead) / resistance}, nil
}

func randomBorehole(r *rand.Rand) borehole {
	in := func(lo, hi float64) float64 { return lo + (hi-lo)*r.Float64() }
	return borehole{
		in(0.05, 0.15), 100 * math.Pow(500, r.Float64()), in(63070, 115600), in(990, 1110), in(63.1, 116), in(700, 820),
		in(1120, 1680), in(9855, 12045),
	}
}

// lookupPoints is enough inputs that the processor cannot learn their branches by heart.
const lookupPoints = 20_000

// benchLookup times gated look-ups of a formula, which is itself faster than any network.
func benchLookup(e env) error {
	dir, err := os.MkdirTemp("", "surtune-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, config := context.Background(), wrap.Config{Name: "borehole", Version: "1", Dir: dir}
	f, err := wrap.New(config, boreholeFlow)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if learning := cpuTime(func() { err = f.Sweep(ctx, 300) }); err == nil {
		fmt.Fprintf(e.out, "8 inputs, 300 runs, learned and distilled in %.1f CPU s\n", learning.Seconds())
	}
	r := rand.New(rand.NewPCG(1, 1))
	points, answers, wrong, beyond := make([]borehole, lookupPoints), 0.0, 0.0, 0.0
	for i := range points {
		points[i] = randomBorehole(r)
		if got, bound, err := f.Lookup(points[i]); err == nil {
			want, _ := boreholeFlow(ctx, points[i], struct{}{})
			answers++
			if math.Abs(got.Flow-want.Flow) > bound.Flow {
				beyond++
			}
			if math.Abs(got.Flow/want.Flow-1) > 0.02 {
				wrong++
			}
		}
	}
	fmt.Fprintf(e.out, "of the answers, %.2f%% are outside their bound and %.2f%% outside tolerance (allowed 5%%)\n",
		100*beyond/answers, 100*wrong/answers)
	formula := secondsPerCall(func() {
		for _, p := range points {
			_, _ = boreholeFlow(ctx, p, struct{}{})
		}
	}) / lookupPoints
	return errors.Join(err, timeLookups(e, f, config, points, formula))
}

func distilledOf(config wrap.Config) (*surrogate.Distilled, error) {
	app, err := catalog.Load(statedir.App{Root: statedir.Root(config.Dir), Name: config.Name})
	if err != nil {
		return nil, err
	}
	snap, err := snapshot.Load(app.State.Snapshot(app.Fingerprint))
	if err != nil {
		return nil, err
	}
	if snap.Surrogate.Distilled() == nil {
		return nil, errors.New("the model was not distilled")
	}
	return snap.Surrogate.Distilled(), nil
}

// timeLookups sets look-ups beside the network alone, and beside a real run of the given length.
func timeLookups[In, Out any](
	e env, f *wrap.Func[In, struct{}, Out], config wrap.Config, asked []In, run float64,
) error {
	distilled, err := distilledOf(config)
	if err != nil {
		return err
	}
	net, err := network.New(distilled.Layers)
	if err != nil {
		return err
	}
	// A refusal is cheaper than an answer, so only answers are timed.
	var points []In
	for _, p := range asked {
		if _, _, err := f.Lookup(p); err == nil {
			points = append(points, p)
		}
	}
	if len(points) == 0 {
		return errors.New("the gate refused every look-up")
	}
	var weights Out
	pass, features := net.NewPass(), uniformValues[float32](len(points)+len(distilled.Features))
	lookups := func() {
		for i := range points {
			_, _, _ = f.Lookup(points[i])
		}
	}
	loops := []func(){lookups, func() {
		for i := range points {
			pass.Forward(features[i:])
		}
	}, func() {
		for i := range points {
			_, _, _ = f.Gradient(points[i], weights)
		}
	}}
	seconds := interleaved(loops...)
	gated, bare, gradient := seconds[0]/float64(len(points)), seconds[1]/float64(len(points)),
		seconds[2]/float64(len(points))
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "answered\t%.1f%% of random inputs, by a network %d wide\n",
		100*float64(len(points))/float64(len(asked)), len(distilled.Layers[0].Bias))
	fmt.Fprintf(w, "bare network\t%.0f ns\n", 1e9*bare)
	fmt.Fprintf(w, "gated look-up\t%.0f ns, %.2fx the network, %g allocations\n", 1e9*gated, gated/bare,
		testing.AllocsPerRun(100, func() { _, _, _ = f.Lookup(points[0]) }))
	fmt.Fprintf(w, "with a gradient\t%.0f ns\n", 1e9*gradient)
	fmt.Fprintf(w, "real run\t%.3g s, %.3gx a look-up\n", run, run/gated)
	cores := runtime.GOMAXPROCS(0)
	fmt.Fprintf(w, "on %d cores\t%.2fx the look-ups per second; the bare network, which shares nothing, %.2fx\n", cores,
		scaling(cores, lookups), scaling(cores, func() {
			own := net.NewPass()
			for i := range points {
				own.Forward(features[i:])
			}
		}))
	return w.Flush()
}

// interleaved gives the median CPU seconds of each function, over rounds that take them in turn.
func interleaved(loops ...func()) []float64 {
	const rounds = 15
	samples, medians := make([][]float64, len(loops)), make([]float64, len(loops))
	for range rounds {
		for i, loop := range loops {
			samples[i] = append(samples[i], threadTime(loop).Seconds())
		}
	}
	for i := range loops {
		medians[i] = stats.Median(samples[i])
	}
	return medians
}

// scaling gives the gain in throughput from running f on every core at once. It
// takes the best wall times, as those are the least disturbed by other programs.
func scaling(cores int, f func()) float64 {
	const rounds = 100
	best := func(goroutines int) time.Duration {
		least := time.Hour
		for range rounds {
			var group sync.WaitGroup
			start := time.Now()
			for range goroutines {
				group.Go(f)
			}
			group.Wait()
			least = min(least, time.Since(start))
		}
		return least
	}
	return float64(cores) * best(1).Seconds() / best(cores).Seconds()
}
