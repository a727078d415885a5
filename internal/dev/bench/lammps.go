package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/store/record"
)

// meltCalls makes calls of the melt, each beside the repaired default: LAMMPS's
// own settings with no delay and the optimised pair style.
func meltCalls(e env, s *scratch, inputs [][]string) (valid int, gain float64, err error) {
	rival, err := newScratch(e, "melt")
	if err != nil {
		return 0, 0, err
	}
	defer rival.remove()
	var ours, theirs float64
	for _, words := range inputs {
		call := append([]string{"run", "melt.yaml"}, words...)
		run, err := ask[record.Run](s, call...)
		if err != nil {
			return 0, 0, err
		}
		repaired, err := ask[record.Run](rival, append(call, "delay=0", "pair=lj/cut/opt")...)
		if err != nil {
			return 0, 0, err
		}
		ours, theirs = ours+*run.CPUSeconds, theirs+*repaired.CPUSeconds
		if run.Status == record.OK {
			valid++
		}
	}
	return valid, theirs / ours, nil
}

// benchMelt tunes the melt at one state point, and tries the winner on fresh seeds.
func benchMelt(e env) error {
	const calls = 10
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "40 trials\tvalid calls\tspeed-up over the repaired default\twinner")
	for seed := range min(e.seeds, simulatorSeeds) {
		s, err := newScratch(e, "melt", "lmp")
		if err != nil {
			return err
		}
		defer s.remove()
		result, err := ask[tuned](s, "tune", "melt.yaml", "--trials", "40", "--seed", fmt.Sprint(seed))
		if err != nil {
			return err
		}
		valid, gain, err := meltCalls(e, s, make([][]string, calls))
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "seed %d\t%d/%d\t%.2fx\t%s\n", seed, valid, calls, gain,
			strings.Join(assignments(result.Best.Knobs), " "))
	}
	return w.Flush()
}

// benchMeltAcross tunes the melt across density and temperature, and calls it at new ones.
func benchMeltAcross(e env) error {
	const trials, calls = 100, 60
	s, err := newScratch(e, "melt", "lmp")
	if err != nil {
		return err
	}
	defer s.remove()
	if _, err := ask[tuned](s, "tune", "melt.yaml", "--across", "density,temperature", "--trials",
		fmt.Sprint(trials)); err != nil {
		return err
	}
	inputs := make([][]string, calls)
	for i := range inputs {
		inputs[i] = []string{
			fmt.Sprintf("density=%.4f", 0.8+0.15*rand.Float64()), fmt.Sprintf("temperature=%.3f", 1.5+1.7*rand.Float64()),
		}
	}
	valid, gain, err := meltCalls(e, s, inputs)
	if err == nil {
		fmt.Fprintf(e.out, "after %d trials, %d of %d unseen calls were valid at the first attempt\n", trials,
			valid, calls)
		fmt.Fprintf(e.out, "speed-up over the repaired default: %.2fx\n", gain)
	}
	return err
}

// ionsStatus is the part of `status --json` that benchIons reads.
type ionsStatus struct {
	Surrogate struct {
		Audits, Misses int
		Bound          float64 `json:"miss_rate_bound"`
		Outputs        []struct {
			Name      string
			Tolerance float64
			Relative  bool
		}
	}
	Savings struct {
		Speedup float64 `json:"effective_speedup"`
	}
}

// benchIons sweeps the ions, with the profile among the answered outputs, and
// then makes random calls. It checks some answers by runs that surtune never sees.
func benchIons(e env) error {
	const swept, calls, checkEvery = 100, 1000, 20
	s, err := newScratch(e, "ions", "lmp")
	if err != nil {
		return err
	}
	defer s.remove()
	truth, err := newScratch(e, "ions")
	if err != nil {
		return err
	}
	defer truth.remove()
	// The profile's highest slice lies between 0.2 and 3 ions per nm³.
	if _, err := s.output("sed", "-i.bak", `s/last: 40}/last: 40, tolerance: 0.2}/`, "ions.yaml"); err != nil {
		return err
	}
	if _, err := s.output(s.surtune, "sweep", "ions.yaml", "-n", fmt.Sprint(swept), "-j",
		fmt.Sprint(runtime.NumCPU())); err != nil {
		return err
	}
	var answers int
	var checks [][2]record.Run
	for range calls {
		call := []string{
			"run", "ions.yaml", fmt.Sprintf("gap=%.3f", 3+rand.Float64()), fmt.Sprint("valency=", 1+rand.IntN(3)),
			fmt.Sprintf("conc=%.3f", 0.3*math.Pow(3, rand.Float64())), fmt.Sprintf("diameter=%.3f", 0.5+0.25*rand.Float64()),
		}
		run, err := ask[record.Run](s, call...)
		if err != nil {
			return err
		}
		if run.Source != record.FromSurrogate {
			continue
		}
		answers++
		if answers%checkEvery == 0 {
			actual, err := ask[record.Run](truth, append(call, "--exact")...)
			if err != nil {
				return err
			}
			checks = append(checks, [2]record.Run{run, actual})
		}
	}
	status, err := ask[ionsStatus](s, "status", "ions.yaml")
	if err != nil {
		return err
	}
	wrong := 0
	for _, pair := range checks {
		if !status.within(pair[0], pair[1]) {
			wrong++
		}
	}
	fmt.Fprintf(e.out, "after a sweep of %d, %d of %d calls were answered\n", swept, answers, calls)
	fmt.Fprintf(e.out, "audits: %d, missed: %d (rate at most %.1f%%)\n", status.Surrogate.Audits,
		status.Surrogate.Misses, 100*status.Surrogate.Bound)
	fmt.Fprintf(e.out, "independent checks of answers: %d, outside tolerance: %d (allowed 5%%)\n", len(checks), wrong)
	fmt.Fprintf(e.out, "effective speed-up, with the sweep counted: %.1fx\n", status.Savings.Speedup)
	return nil
}

func (s ionsStatus) within(answer, actual record.Run) bool {
	for _, o := range s.Surrogate.Outputs {
		for i, y := range actual.Outputs[o.Name] {
			allowed := o.Tolerance
			if o.Relative {
				allowed *= math.Abs(y)
			}
			if math.Abs(y-answer.Outputs[o.Name][i]) > allowed {
				return false
			}
		}
	}
	return actual.Status == record.OK
}
