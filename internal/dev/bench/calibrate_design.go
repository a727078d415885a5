package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/study/bayes"
)

const designed, designLevels = 8, 21

// benchDesign compares measurements that the ranking picks, one after another,
// with ones picked at random from the same conditions. Both start from one at
// random, and are judged by their exact posteriors.
func benchDesign(e env) error {
	const randomTries = 4
	repeats := min(e.seeds, 12)
	counts := []int{designed, 3 * designed / 2, 2 * designed, 3 * designed, 4 * designed}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "width of %d designed over that of N random", designed)
	for _, n := range counts {
		fmt.Fprintf(w, "\t%d", n)
	}
	fmt.Fprintln(w, "\truns")
	for _, x := range []experiment{
		{"decay", 2, 0.02, 0, decay}, {"saturation", 2, 0.02, 0, saturation}, {"threshold", 2, 0.02, 0, threshold},
	} {
		logRatios, runs := make([]float64, len(counts)), 0
		for seed := range uint64(repeats) {
			r := rand.New(rand.NewPCG(seed, 2))
			truth := x.drawTruth(r)
			ours, made, err := x.designedWidth(truth, seed, r)
			if err != nil {
				return err
			}
			runs += made
			for range randomTries {
				p := x.withCandidates(seed)
				for i, n := range counts {
					for len(p.Measurements) < n {
						x.measure(p, truth, r.IntN(designLevels), r)
					}
					theirs, err := x.width(p)
					if err != nil {
						return err
					}
					logRatios[i] += math.Log(ours/theirs) / float64(repeats*randomTries)
				}
			}
		}
		fmt.Fprint(w, x.name)
		for _, ratio := range logRatios {
			fmt.Fprintf(w, "\t%.2f", math.Exp(ratio))
		}
		fmt.Fprintf(w, "\t%d\n", runs/repeats)
	}
	return w.Flush()
}

func (x experiment) withCandidates(seed uint64) *bayes.Problem {
	p := x.problem(seed)
	for i := range designLevels {
		p.Candidates = append(p.Candidates, x.addCondition(p, float64(i)/(designLevels-1)))
	}
	return p
}

func (x experiment) designedWidth(truth []float64, seed uint64, r *rand.Rand) (width float64, runs int, err error) {
	p := x.withCandidates(seed)
	x.measure(p, truth, r.IntN(designLevels), r)
	var earlier []bayes.Run
	for len(p.Measurements) < designed {
		p.Seed = r.Uint64()
		c, h, err := x.study(p, earlier, r)
		if err != nil {
			return 0, 0, err
		}
		earlier = slices.Concat(earlier, h.Own)
		x.measure(p, truth, c.Gains[0].Condition, r)
	}
	width, err = x.width(p)
	return width, len(earlier), err
}

// width is the geometric mean of the exact 90% intervals.
func (x experiment) width(p *bayes.Problem) (float64, error) {
	intervals, _, err := x.exact(p)
	width := 1.0
	for _, i := range intervals {
		width *= math.Pow(i.Hi-i.Lo, 1/float64(x.unknowns))
	}
	return width, err
}
