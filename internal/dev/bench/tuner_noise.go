package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/study/replay"
	"github.com/surtune/surtune/tuner"
)

// benchNoise tunes the compared tables in 40 trials with 10% noise on each
// result, from a random working default. It then does so with every result made
// the same, so that any gain claimed is false.
func benchNoise(e env) error {
	spaces, err := recordedSpaces(e)
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "share of %d seeds\tinterval holds the truth\tgain found\tfalse gain when no knob matters\n", e.seeds)
	all := newTuningCurve(0, 0, 0)
	for i, s := range spaces {
		if len(s.peers) == 0 {
			continue
		}
		one := newTuningCurve(0, 0, 0)
		for seed := range e.seeds {
			rng := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
			working := slices.DeleteFunc(slices.Clone(s.Rows), replay.Row.Failed)
			base := working[rng.IntN(len(working))]
			noisy, err := noisyCampaign(s, base, rng, func(r replay.Row) float64 { return r.Objective })
			if err != nil {
				return err
			}
			flat, err := noisyCampaign(s, base, rng, func(replay.Row) float64 { return 1 })
			if err != nil {
				return err
			}
			// With no gain the best is the default, so the claim to check is the one about its rival.
			claim, held := noisy.Best, false
			if noisy.Rival != nil {
				claim = noisy.Rival
			}
			if claim != nil && claim.Speedup != nil {
				truth := base.Objective / s.Row(claim.Knobs).Objective
				held = claim.Speedup.Low <= truth && truth <= claim.Speedup.High
			}
			one.add([]float64{
				oneIf(held), oneIf(noisy.Verdict == tuner.Gain), oneIf(flat.Trusted && flat.Verdict != tuner.NoGain),
			})
		}
		all.add(one.means())
		fmt.Fprintf(w, "  %s\t%v\n", s.name, one)
	}
	fmt.Fprintf(w, "mean\t%v\n", all)
	return w.Flush()
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func noisyCampaign(
	s recordedSpace, base replay.Row, rng *rand.Rand, truth func(replay.Row) float64,
) (tuner.Report, error) {
	space := s.Space()
	space.Default = base.Setting
	campaign, err := tuner.NewCampaign(space, tuner.Options{Seed: rng.Uint64(), Trials: 40})
	if err != nil {
		return tuner.Report{}, err
	}
	var history []tuner.Trial
	for {
		step := campaign.Next(history, math.Inf(1))
		if step.Action != tuner.Run {
			return campaign.Report(history), nil
		}
		row := s.Row(step.Knobs)
		row.Objective = truth(row) * (1 + 0.1*rng.NormFloat64())
		trial := row.Trial(0)
		trial.Role, trial.Current = step.Role, true
		history = append(history, trial)
	}
}
