package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"github.com/surtune/surtune/tuner"
)

// benchManyKnobs tunes generated programs in 100 trials, confirmations included,
// with exact times and with 3% noise. Each seed draws another program.
func benchManyKnobs(e env) error {
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "the winner's true fraction of the optimum, %d seeds\tno noise\t3%% noise\n", e.seeds)
	for _, family := range landscapeFamilies() {
		all := newTuningCurve(0, 0)
		for _, member := range family.members {
			one := newTuningCurve(0, 0)
			for seed := range uint64(e.seeds) {
				var fractions []float64
				for _, noise := range []float64{0, 0.03} {
					fraction, err := family.tune(member, seed, noise)
					if err != nil {
						return err
					}
					fractions = append(fractions, fraction)
				}
				one.add(fractions)
			}
			all.add(one.means())
			fmt.Fprintf(w, "  %s\t%v\n", member.name, one)
		}
		fmt.Fprintf(w, "%s\t%v\n", family.name, all)
	}
	return w.Flush()
}

// tune draws a program, tunes it, and gives its least time over the winner's.
// Switches are off by default, and real knobs have a random default.
func (f landscapeFamily) tune(member landscapeMember, seed uint64, noise float64) (float64, error) {
	rng := rand.New(rand.NewPCG(seed, 1))
	time, places := member.draw(f.matter, rng), rng.Perm(f.knobs)[:f.matter]
	truth := func(knobs []float64) float64 {
		x := make([]float64, f.matter)
		for i, place := range places {
			x[i] = knobs[place]
		}
		return time(x)
	}

	space := tuner.Space{
		Knobs: slices.Repeat([]tuner.Dimension{f.knob}, f.knobs), Default: uniforms(f.knobs, 0, f.knob.Max, rng),
	}
	campaign, err := tuner.NewCampaign(space, tuner.Options{Seed: seed, Trials: 100, Ablate: true})
	if err != nil {
		return 0, err
	}

	var history []tuner.Trial
	for {
		step := campaign.Next(history, math.Inf(1))
		if step.Action != tuner.Run {
			return 1 / truth(campaign.Best(history).Knobs), nil
		}
		measured := truth(step.Knobs) * math.Exp(noise*rng.NormFloat64())
		history = append(history, tuner.Trial{
			Knobs: step.Knobs, Role: step.Role, Outcome: tuner.Valid, Objectives: []float64{measured}, Current: true,
		})
	}
}
