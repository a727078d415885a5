// Command bench measures surtune against its baselines. Run it with
// `make bench`, or `make bench NAME=...` for one benchmark.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// benchmarks lists everything that `make bench` runs, in order.
func benchmarks() []benchmark {
	return []benchmark{
		// Models.
		{"kernel", benchKernel},
		{"regression", benchRegression},
		{"families", benchFamilies},
		{"gp-speed", benchGPSpeed},
		{"large-fit", benchLargeFit},

		// Surrogates.
		{"gate", benchGate},
		{"sweep", benchSweep},
		{"opening", benchOpening},

		// Tuning.
		{"tuner", benchTuner},
		{"many-knobs", benchManyKnobs},
		{"transfer", benchTransfer},
		{"suggest", benchSuggest},
		{"noise", benchNoise},
		{"first-choice", benchFirstChoice},

		// The wrapper.
		{"overhead", benchOverhead},
		{"replay", benchReplay},
		{"poisson", benchPoisson},
		{"poisson-sizes", benchPoissonSizes},
		{"melt", benchMelt},
		{"melt-across", benchMeltAcross},
		{"tuning-time", benchTuningTime},
		{"silicon", benchSilicon},
		{"ions", benchIons},
		{"warm-openfoam", benchWarmOpenFOAM},
		{"warm-petsc", benchWarmPETSc},
		{"warm-espresso", benchWarmEspresso},
		{"warm-large", benchWarmLarge},
		{"streams", benchStreams},
		{"scale", benchScale},
		{"crowd", benchCrowd},

		// The SDK.
		{"onnx", benchONNX},
		{"lookup", benchLookup},
		{"lookup-ions", benchLookupIons},
		{"tuned-call", benchTunedCall},
		{"library", benchLibrary},
		{"tissue", benchTissue},
		inExample("matmul", "matmul", "AgainstExhaustive"),
		inExample("anneal", "anneal", "AgainstFixedStep"),
		inExample("anneal-long", "anneal", "TenMillionSteps"),
		inExample("coarse", "coarse", "PairDistribution"),

		// The service.
		{"launch", benchLaunch},
		{"throughput", benchThroughput},
		{"distance", benchDistance},
		{"fleet", benchFleet},
		{"soak", benchSoak},
		{"large-file", benchLargeFile},
		{"placement", benchPlacement},
		{"placement-scale", benchPlacementScale},
		{"dashboard", benchDashboard},

		// Task graphs.
		{"plan-exact", benchPlanExact},
		{"plan", benchPlan},
		{"plan-noise", benchPlanNoise},
		{"plan-others", benchPlanOthers},
		{"plan-large", benchPlanLarge},

		// Steering.
		{"calibrate", benchCalibrate},
		{"calibrate-ions", benchCalibrateIons},
		{"design", benchDesign},
		{"rare-events", benchRareEvents},
		{"fidelity", benchFidelity},
		{"states", benchStates},
		inExample("control", "control", "AgainstTrueModel"),
		inExample("missing-term", "missingterm", "Studies"),
	}
}

type benchmark struct {
	name string
	run  func(env) error
}

// env is what a benchmark may use.
type env struct {
	out     io.Writer
	data    string // folder of recorded tables; may be empty
	seeds   int
	twins   int    // one in so many calls of a series of warm starts has a cold run beside it
	surtune string // the built command
}

// errUnavailable marks a benchmark that needs something this machine lacks.
var errUnavailable = errors.New("not run")

// dataFile gives the path of a recorded table, such as "spaces/peer-results.csv".
func (e env) dataFile(name string) (string, error) {
	if e.data == "" {
		return "", fmt.Errorf("%w: it needs recorded tables; give their folder as DATA=path", errUnavailable)
	}
	path := filepath.Join(e.data, filepath.FromSlash(name))
	_, err := os.Stat(path)
	return path, err
}

func main() {
	e := env{out: os.Stdout}
	flag.StringVar(&e.data, "data", "", "folder of recorded tables (spaces/, simulations/)")
	flag.IntVar(&e.seeds, "seeds", 30, "repeats of each seeded experiment")
	flag.IntVar(&e.twins, "twins", 1, "in a series of warm starts, make a cold run beside every Nth call")
	flag.StringVar(&e.surtune, "surtune", "bin/surtune", "the built command")
	flag.Parse()
	if err := runNamed(e, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// runNamed runs the named benchmarks, or all that this machine can run.
func runNamed(e env, names []string) error {
	var known []string
	for _, b := range benchmarks() {
		known = append(known, b.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no benchmark %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	for _, b := range benchmarks() {
		if len(names) > 0 && !slices.Contains(names, b.name) {
			continue
		}
		fmt.Fprintf(e.out, "== %s\n", b.name)
		err := b.run(e)
		if errors.Is(err, errUnavailable) && len(names) == 0 {
			fmt.Fprintln(e.out, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		fmt.Fprintln(e.out)
	}
	return nil
}
