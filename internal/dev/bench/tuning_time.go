package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/store/record"
)

// tuningCase is an example to tune. Its edit, for sed, gives it an input with a trial value.
type tuningCase struct {
	example string
	open    func(env) (*scratch, error)
	edit    []string
}

// benchTuningTime tunes PETSc and the melt on full runs and by screening on short ones.
func benchTuningTime(e env) error {
	cases := []tuningCase{
		{"poisson", newPoisson, []string{`s/default: 320/default: 320, trial: 128/`, "poisson.yaml"}},
		{"melt", func(e env) (*scratch, error) { return newScratch(e, "melt", "lmp") }, []string{
			`s/block 0 6 0 6 0 6/block 0 6 0 6 0 ${cells}/; s/-log none/& -var cells {{cells}}/; ` +
				`s/^inputs:/inputs:\n  cells: {default: 6, trial: 2}/`, "melt.yaml", "in.melt",
		}},
	}

	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "30 trials\tscreened\tseed\tCPU s of trials\tCPU s of a call\tvalid calls\twinner")
	for _, c := range cases {
		for seed := range min(e.seeds, simulatorSeeds) {
			for _, screened := range []bool{false, true} {
				cells, err := c.measure(e, seed, screened)
				if err != nil {
					return err
				}
				fmt.Fprintf(w, "%s\t%t\t%d\t%s\n", c.example, screened, seed, cells)
			}
		}
	}
	return w.Flush()
}

func (c tuningCase) measure(e env, seed int, screened bool) (cells string, _ error) {
	const calls = 3
	s, err := c.open(e)
	if err != nil {
		return "", err
	}
	defer s.remove()
	if screened {
		if _, err := s.output("sed", append([]string{"-i.bak"}, c.edit...)...); err != nil {
			return "", err
		}
	}

	spec := c.example + ".yaml"
	result, err := ask[struct {
		tuned
		Trials []record.Run
	}](s, "tune", spec, "--trials", "30", "--seed", fmt.Sprint(seed))
	if err != nil {
		return "", err
	}

	later, valid := make([]record.Run, calls), 0
	for i := range later {
		later[i], err = ask[record.Run](s, "run", spec)
		if err != nil {
			return "", err
		}
		if later[i].Status == record.OK {
			valid++
		}
	}
	return fmt.Sprintf("%.1f\t%.3f\t%d/%d\t%s", cpuSecondsOf(result.Trials), cpuSecondsOf(later)/calls, valid, calls,
		strings.Join(assignments(result.Best.Knobs), " ")), nil
}

func cpuSecondsOf(runs []record.Run) (sum float64) {
	for _, r := range runs {
		if r.CPUSeconds != nil {
			sum += *r.CPUSeconds
		}
	}
	return sum
}
