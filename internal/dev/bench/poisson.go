package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/record"
)

// simulatorSeeds caps the repeats of a benchmark that runs a real simulator.
const simulatorSeeds = 5

func newPoisson(e env) (*scratch, error) {
	s, err := newScratch(e, "poisson", "mpicc", "make")
	if err != nil {
		return nil, err
	}
	if _, err := s.output("make"); err != nil {
		s.remove()
		return nil, fmt.Errorf("%w: it needs PETSc; see examples/poisson/README.md", errUnavailable)
	}
	return s, nil
}

// benchPoisson tunes PETSc's solver at one size, from nothing, once for each seed.
func benchPoisson(e env) error {
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "n=320, 30 trials\tspeed-up\tnext run\twinner")
	for seed := range min(e.seeds, simulatorSeeds) {
		s, err := newPoisson(e)
		if err != nil {
			return err
		}
		defer s.remove()
		result, err := ask[tuned](s, "tune", "poisson.yaml", "n=320", "--trials", "30", "--seed", fmt.Sprint(seed))
		if err != nil {
			return err
		}
		run, err := ask[record.Run](s, "run", "poisson.yaml", "n=320")
		if err != nil {
			return err
		}
		winner := assignments(result.Best.Knobs)
		fmt.Fprintf(w, "seed %d\t%.1fx\t%s, same knobs: %t\t%s\n", seed, result.Speedup, run.Status,
			slices.Equal(winner, assignments(run.Knobs)), strings.Join(winner, " "))
	}
	return w.Flush()
}

// benchPoissonSizes tunes across sizes, and then sets `run` at sizes that it
// never tried beside the settings that an expert would choose from.
func benchPoissonSizes(e env) error {
	s, err := newPoisson(e)
	if err != nil {
		return err
	}
	defer s.remove()
	// The rivals get a state folder of their own, where they teach the tuner nothing.
	rivals, err := newPoisson(e)
	if err != nil {
		return err
	}
	defer rivals.remove()
	if _, err := s.output("sed", "-i.bak", `s/\[48, 512\]/[48, 400]/`, "poisson.yaml"); err != nil {
		return err
	}
	if _, err := ask[tuned](s, "tune", "poisson.yaml", "--across", "n", "--trials", "60"); err != nil {
		return err
	}
	settings := []string{
		"ksp=cg pc=hypre", "ksp=cg pc=sor omega=1.9", "ksp=cg pc=icc levels=3", "ksp=cg pc=gamg", "ksp=preonly pc=lu",
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "n (tuned over 48-400 in 60 trials)\tvalid\tCPU s\tbest by hand\tratio\tchosen")
	for _, n := range []string{"71", "137", "211", "293", "379"} {
		const repeats = 5
		times, valid := make([][]float64, 1+len(settings)), 0
		var ours record.Run
		for range repeats {
			ours, err = ask[record.Run](s, "run", "poisson.yaml", "n="+n)
			if err != nil {
				return err
			}
			times[0] = append(times[0], *ours.CPUSeconds)
			if ours.Status == record.OK {
				valid++
			}
			for i, setting := range settings {
				run, err := ask[record.Run](rivals,
					append([]string{"run", "poisson.yaml", "n=" + n}, strings.Fields(setting)...)...)
				if err != nil {
					return err
				}
				times[i+1] = append(times[i+1], *run.CPUSeconds)
			}
		}
		best := math.Inf(1)
		for _, t := range times[1:] {
			best = min(best, stats.Median(t))
		}
		fmt.Fprintf(w, "%s\t%d/%d\t%.3f\t%.3f\t%.2f\t%s\n", n, valid, repeats, stats.Median(times[0]), best,
			stats.Median(times[0])/best, strings.Join(assignments(ours.Knobs), " "))
	}
	return w.Flush()
}
