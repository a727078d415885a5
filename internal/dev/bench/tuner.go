package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/study/replay"
	"github.com/surtune/surtune/tuner"
)

// recordedSpace is one table of the spaces folder.
type recordedSpace struct {
	*replay.Table
	name, path string
	optimum    float64
	peers      []peerFigure // none if the public tuners were not run on it
}

// peerFigure is the fraction of the optimum that a public tuner reached.
type peerFigure struct {
	method   string
	trials   int
	fraction float64
}

// recordedSpaces loads every table, with the peers' figures for it.
func recordedSpaces(e env) ([]recordedSpace, error) {
	peersPath, err := e.dataFile("spaces/peer-results.csv")
	if err != nil {
		return nil, err
	}
	peers, err := peerFigures(peersPath)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(filepath.Dir(peersPath))
	if err != nil {
		return nil, err
	}
	var spaces []recordedSpace
	for _, f := range files {
		s := recordedSpace{path: filepath.Join(filepath.Dir(peersPath), f.Name()), optimum: math.Inf(1)}
		var isTable bool
		s.name, _, isTable = strings.Cut(f.Name(), ".csv")
		if !isTable || s.path == peersPath {
			continue
		}
		s.Table, err = replay.Load(s.path)
		if err != nil {
			return nil, err
		}
		for _, row := range s.Rows {
			if row.Objective < s.optimum {
				s.optimum = row.Objective
			}
		}
		s.peers = peers[s.name]
		spaces = append(spaces, s)
	}
	return spaces, nil
}

func peerFigures(path string) (map[string][]peerFigure, error) {
	t, err := table.Read(path)
	if err != nil {
		return nil, err
	}
	var cols [4]int
	for i, name := range []string{"table", "method", "evaluations", "fraction_of_optimum"} {
		cols[i], err = t.Column(name)
		if err != nil {
			return nil, err
		}
	}
	figures := map[string][]peerFigure{}
	for row := range t.Rows {
		trials, err := t.Number(row, cols[2])
		if err != nil {
			return nil, err
		}
		fraction, err := t.Number(row, cols[3])
		if err != nil {
			return nil, err
		}
		name := t.Text(row, cols[0])
		figures[name] = append(figures[name], peerFigure{t.Text(row, cols[1]), int(trials), fraction})
	}
	return figures, nil
}

// tuningCurve averages the fraction of the optimum found after each of several
// numbers of trials.
type tuningCurve struct {
	marks []int
	sums  []float64
	runs  float64
}

func newTuningCurve(marks ...int) *tuningCurve {
	return &tuningCurve{marks: marks, sums: make([]float64, len(marks))}
}

func (c *tuningCurve) add(fractions []float64) {
	c.runs++
	for i, f := range fractions {
		c.sums[i] += f
	}
}

func (c *tuningCurve) means() []float64 {
	means := slices.Clone(c.sums)
	for i := range means {
		means[i] /= c.runs
	}
	return means
}

// String gives the means as cells of a table.
func (c *tuningCurve) String() string {
	var cells []string
	for _, mean := range c.means() {
		cells = append(cells, fmt.Sprintf("%.3f", mean))
	}
	return strings.Join(cells, "\t")
}

// replay tunes the space once, as far as the last mark, and adds the result.
func (c *tuningCurve) replay(s recordedSpace, seed int, priors []tuner.Trial) error {
	result, err := s.Run(replay.Options{Seed: uint64(seed), Trials: slices.Max(c.marks), Priors: priors})
	fractions := make([]float64, len(c.marks))
	for i, mark := range c.marks {
		for _, trial := range result.Trials[:min(mark, len(result.Trials))] {
			if !trial.Failed() {
				fractions[i] = max(fractions[i], s.optimum/trial.Objective)
			}
		}
	}
	c.add(fractions)
	return err
}

// benchTuner tunes each table with no history.
func benchTuner(e env) error {
	spaces, err := recordedSpaces(e)
	if err != nil {
		return err
	}
	marks := []int{25, 50, 100}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "fraction of the optimum, %d seeds\t25 trials\t50\t100\n", e.seeds)
	for _, compared := range []bool{true, false} {
		all := newTuningCurve(marks...)
		for _, s := range spaces {
			if len(s.peers) > 0 != compared {
				continue
			}
			one := newTuningCurve(marks...)
			for seed := range e.seeds {
				if err := one.replay(s, seed, nil); err != nil {
					return err
				}
			}
			all.add(one.means())
			fmt.Fprintf(w, "  %s\t%v\n", s.name, one)
		}
		if compared {
			fmt.Fprintf(w, "surtune, mean of these\t%v\n", all)
			methods, curves := peerCurves(spaces, marks)
			for _, method := range methods {
				fmt.Fprintf(w, "%s\t%v\n", method, curves[method])
			}
		} else if all.runs > 0 {
			fmt.Fprintf(w, "surtune, mean of the tables without peers\t%v\n", all)
		}
	}
	return w.Flush()
}

func peerCurves(spaces []recordedSpace, marks []int) (methods []string, curves map[string]*tuningCurve) {
	curves = map[string]*tuningCurve{}
	for _, s := range spaces {
		for _, p := range s.peers {
			if curves[p.method] == nil {
				methods, curves[p.method] = append(methods, p.method), newTuningCurve(marks...)
			}
			if i := slices.Index(marks, p.trials); i >= 0 {
				curves[p.method].sums[i] += p.fraction
				curves[p.method].runs += 1 / float64(len(marks))
			}
		}
	}
	return methods, curves
}
