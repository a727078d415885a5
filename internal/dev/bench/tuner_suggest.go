package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/surtune/surtune/tuner"
)

//go:embed tuner_suggest.py
var optunaScript string

const timedSuggestions = 30

// benchSuggest sets the CPU time of a suggestion beside that of Optuna's TPE, on
// a problem with four real, two integer and two named knobs. Our figure starts
// from a new campaign, so it includes a first fit.
func benchSuggest(e env) error {
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	version, err := exec.Command(python, "-c", "import optuna; print(optuna.__version__)").Output()
	if err != nil {
		return fmt.Errorf("%w: %s cannot import optuna; install python3-optuna, or set PYTHON to a Python that has it",
			errUnavailable, python)
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "observations\tsurtune, CPU ms\tOptuna %s TPE\tratio\n",
		strings.TrimSpace(string(version)))
	for _, n := range []int{100, 1000, 10_000, 100_000} {
		ours, err := suggestionSeconds(n)
		if err != nil {
			return err
		}
		if n > 1000 {
			fmt.Fprintf(w, "%d\t%.1f\t\t\n", n, 1000*ours)
			continue
		}
		peer := exec.Command(python, "-c", optunaScript, strconv.Itoa(n), strconv.Itoa(timedSuggestions))
		peer.Env, peer.Stderr = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), os.Stderr
		out, err := peer.Output()
		if err != nil {
			return fmt.Errorf("optuna: %w", err)
		}
		theirs, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		if err != nil {
			return fmt.Errorf("optuna: %w", err)
		}
		fmt.Fprintf(w, "%d\t%.1f\t%.1f\t%.2f\n", n, 1000*ours, 1000*theirs, ours/theirs)
	}
	return w.Flush()
}

func suggestionSeconds(observations int) (float64, error) {
	share, count, name := tuner.Dimension{Max: 1}, tuner.Dimension{Kind: tuner.Integer, Min: 1,
		Max: 64}, tuner.Dimension{Kind: tuner.Named, Count: 4}
	space := tuner.Space{Knobs: []tuner.Dimension{share, share, share, share, count, count, name, name}}
	measure := func(k []float64) tuner.Trial {
		cost := 1 + (math.Abs(math.Log(k[4]/12))+math.Abs(math.Log(k[5]/12)))/4 + (k[6]+k[7])/10
		for _, x := range k[:4] {
			cost += (x - 0.3) * (x - 0.3)
		}
		return tuner.Trial{Knobs: k, Outcome: tuner.Valid, Objectives: []float64{cost}, Current: true}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	history := make([]tuner.Trial, observations, observations+timedSuggestions)
	for i := range history {
		history[i] = measure([]float64{
			rng.Float64(), rng.Float64(), rng.Float64(), rng.Float64(),
			float64(1 + rng.IntN(64)), float64(1 + rng.IntN(64)), float64(rng.IntN(4)), float64(rng.IntN(4)),
		})
	}
	campaign, err := tuner.NewCampaign(space, tuner.Options{Seed: 1, Trials: 10 * observations})
	if err != nil {
		return 0, err
	}
	used := cpuTime(func() {
		for range timedSuggestions {
			history = append(history, measure(campaign.Next(history, math.Inf(1)).Knobs))
		}
	})
	return used.Seconds() / timedSuggestions, nil
}
