package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/summary"
)

// warmStudy is a series of calls of one solver, from an empty history.
type warmStudy struct {
	folder  string // with the spec, from the repository's root
	spec    string
	needs   string // a program
	prepare string // a shell command
	calls   int
	early   int // the first calls, which the median leaves out
	inputs  func(call int, random *rand.Rand) []string
}

func benchWarmOpenFOAM(e env) error {
	return warmStudy{
		folder: "examples/openfoam", spec: "pitzdaily.yaml", needs: "simpleFoam", prepare: "sh copy-case",
		calls: 100, early: 15,
		inputs: func(_ int, random *rand.Rand) []string {
			return []string{
				fmt.Sprintf("speed=%.3f", 8+5*random.Float64()), fmt.Sprintf("viscosity=%.3e", 1e-5*math.Pow(4, random.Float64())),
			}
		},
	}.run(e)
}

func benchWarmPETSc(e env) error {
	return warmStudy{
		folder: "internal/dev/bench/testdata/bratu", spec: "bratu.yaml", needs: "mpicc",
		prepare: "mpicc -O2 bratu.c -o bratu $(pkg-config --cflags --libs petsc) -lm", calls: 30, early: 15,
		inputs: func(_ int, random *rand.Rand) []string {
			return []string{fmt.Sprintf("lambda=%.3f", 2+4*random.Float64()), fmt.Sprintf("load=%.3f", 2*random.Float64())}
		},
	}.run(e)
}

// benchWarmEspresso steps through the equation of state of silicon. Its states are binary.
func benchWarmEspresso(e env) error {
	return warmStudy{
		folder: "internal/dev/bench/testdata/silicon", spec: "silicon.yaml", needs: "pw.x", prepare: "true",
		calls: 17, early: 5,
		inputs: func(call int, _ *rand.Rand) []string {
			return []string{fmt.Sprintf("lattice=%.2f", 9.8+0.05*float64(call))}
		},
	}.run(e)
}

// warmTally sums up calls, and their twins: cold runs with surtune switched off.
type warmTally struct {
	wrapped float64   // CPU seconds
	bare    []float64 // CPU seconds of each twin
	checks  int
	fewer   []float64 // times fewer iterations, in each of the later calls
	worst   float64   // relative difference of a result
	starts  map[record.Start]int
}

func (w warmStudy) run(e env) error {
	if _, err := exec.LookPath(w.needs); err != nil {
		return fmt.Errorf("%w: it needs %s", errUnavailable, w.needs)
	}
	s, err := newScratch(e, "")
	if err != nil {
		return err
	}
	defer s.remove()

	if err := os.CopyFS(s.dir, os.DirFS(w.folder)); err != nil {
		return err
	}
	if _, err := s.output("sh", "-c", "rm -rf .surtune && "+w.prepare); err != nil {
		return fmt.Errorf("%w: %w", errUnavailable, err)
	}

	t, random := warmTally{starts: map[record.Start]int{}}, rand.New(rand.NewPCG(1, 2))
	for call := range w.calls {
		words := append([]string{w.spec}, w.inputs(call, random)...)
		run, seconds, err := timedCall(s, "SURTUNE_OFF=0", words)
		if err != nil {
			return err
		}
		t.add(run, seconds)
		fmt.Fprintf(os.Stderr, "call %d: %s, %s, %g iterations, %.2f s of CPU\n",
			call+1, run.Start, run.Standing(), run.Outputs["iterations"][0], seconds)
		if call%max(e.twins, 1) != 0 {
			continue
		}

		cold, _, err := timedCall(s, "SURTUNE_OFF=1", words)
		if err != nil {
			return err
		}
		t.addTwin(run, cold, call >= w.early)
	}
	return w.report(e, s, t)
}

func (t *warmTally) add(run record.Run, seconds float64) {
	t.wrapped += seconds
	t.starts[run.Start]++
	if run.Standing() == record.Compared || run.Warm.Setback == record.Disagreed {
		t.checks++
	}
}

func (t *warmTally) addTwin(run, cold record.Run, late bool) {
	t.bare = append(t.bare, *cold.CPUSeconds)
	for name, value := range cold.Outputs {
		if name != "iterations" {
			t.worst = max(t.worst, math.Abs(run.Outputs[name][0]/value[0]-1))
		} else if late {
			t.fewer = append(t.fewer, value[0]/max(run.Outputs[name][0], 1))
		}
	}
}

// timedCall gives a call's run, and the CPU time of the command with all the runs that it made.
func timedCall(s *scratch, setting string, call []string) (run record.Run, seconds float64, err error) {
	cmd := exec.Command(s.surtune, append([]string{"run", "--json"}, call...)...)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Environ(), setting, "SURTUNE_DIR="+filepath.Join(s.dir, ".surtune"))
	out, err := cmd.Output()
	if err != nil {
		return run, 0, fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}

	err = json.Unmarshal(out, &run)
	return run, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), err
}

// learning gives the time of the learner, which works in the background, where no call's CPU time covers it.
func (w warmStudy) learning(s *scratch) (seconds float64, err error) {
	status, err := ask[summary.App](s, "status", w.spec)
	if err != nil {
		return 0, err
	}

	// What was invested includes the checks, which the calls have paid for already.
	seconds = status.Savings.Invested.CoreSeconds
	app := statedir.App{Root: statedir.Root(filepath.Join(s.dir, ".surtune")), Name: strings.TrimSuffix(w.spec, ".yaml")}
	runs, _, err := app.Journal().ReadAll()
	for _, run := range runs {
		if run.Purpose == record.Reference && run.CPUSeconds != nil {
			seconds -= *run.CPUSeconds
		}
	}
	return seconds, err
}

func (w warmStudy) report(e env, s *scratch, t warmTally) error {
	learning, err := w.learning(s)
	if err != nil {
		return err
	}

	t.wrapped += learning
	bare := stat.Mean(t.bare, nil) * float64(w.calls)
	fmt.Fprintf(e.out, "%d calls: %d cold, %d from the nearest state, %d from a predicted one; "+
		"%d checked, %d with a twin\n",
		w.calls, t.starts[record.Cold], t.starts[record.Nearest], t.starts[record.Predicted], t.checks, len(t.bare))
	fmt.Fprintf(e.out, "CPU time, with checks and all overhead: %.1f s against %.1f s unwrapped, %.2fx less\n",
		t.wrapped, bare, bare/t.wrapped)
	fmt.Fprintf(e.out, "median call after the first %d: %.1fx fewer iterations\n", w.early, stats.Median(t.fewer))
	fmt.Fprintf(e.out, "largest difference of a result from the cold run's: %.2g%%\n", 100*t.worst)
	return nil
}
