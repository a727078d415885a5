package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/wrap"
)

// salt and densities are the inputs and outputs of examples/ions.
type salt struct {
	Gap      float64 `surtune:"range: [3, 4]"`
	Valency  int     `surtune:"int: [1, 3]"`
	Conc     float64 `surtune:"range: [0.3, 0.9], log: true"`
	Diameter float64 `surtune:"range: [0.5, 0.75]"`
}

type densities struct {
	Contact float64 `surtune:"tolerance: 20%"`
	Mid     float64 `surtune:"tolerance: 20%"`
	Peak    float64 `surtune:"tolerance: 20%"`
}

func densitiesOf(run record.Run) (densities, error) {
	if run.Status != record.OK {
		return densities{}, fmt.Errorf("LAMMPS: %s", run.Reason)
	}
	return densities{run.Outputs["contact"][0], run.Outputs["mid"][0], run.Outputs["peak"][0]}, nil
}

// ionsRuns gives a sweep of 100 runs, as `surtune runs --json` prints it. If DATA
// holds one as ions-runs.jsonl, that spares minutes.
func ionsRuns(e env, s *scratch) ([]byte, error) {
	if path, err := e.dataFile("ions-runs.jsonl"); err == nil {
		return os.ReadFile(path)
	}
	if _, err := s.output(s.surtune, "sweep", "ions.yaml", "-n", "100", "-j", fmt.Sprint(runtime.NumCPU())); err != nil {
		return nil, err
	}
	return s.output(s.surtune, "runs", "ions.yaml", "--json")
}

// benchLookupIons learns the ions from LAMMPS's runs, and sets look-ups beside fresh ones.
func benchLookupIons(e env) error {
	s, err := newScratch(e, "ions", "lmp")
	if err != nil {
		return err
	}
	defer s.remove()
	lines, err := ionsRuns(e, s)
	if err != nil {
		return err
	}
	var swept []salt
	var runs []record.Run
	for line := range bytes.Lines(lines) {
		var run record.Run
		if err := json.Unmarshal(line, &run); err != nil {
			return err
		}
		in := run.Inputs
		swept, runs = append(swept, salt{
			in["gap"].Number, int(in["valency"].Number), in["conc"].Number, in["diameter"].Number,
		}), append(runs, run)
	}
	config := wrap.Config{Name: "ions", Version: "1", Dir: filepath.Join(s.dir, "sdk")}
	f, err := wrap.New(config, func(context.Context, salt, struct{}) (out densities, err error) {
		out, err = densitiesOf(runs[0]) // Train asks in order
		runs = runs[1:]
		return out, err
	})
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := f.Train(context.Background(), swept); err != nil {
		return err
	}
	r, points := rand.New(rand.NewPCG(1, 1)), make([]salt, lookupPoints)
	for i := range points {
		points[i] = salt{3 + r.Float64(), 1 + r.IntN(3), 0.3 * math.Pow(3, r.Float64()), 0.5 + 0.25*r.Float64()}
	}
	seconds, err := checkIons(e, s, f, points[:8])
	if err != nil {
		return err
	}
	return timeLookups(e, f, config, points, seconds)
}

// checkIons compares answers with fresh runs, and gives the median CPU seconds of those.
func checkIons(e env, s *scratch, f *wrap.Func[salt, struct{}, densities], points []salt) (float64, error) {
	var seconds []float64
	worst := 0.0
	for _, p := range points {
		run, err := ask[record.Run](s, "run", "ions.yaml", "--exact",
			fmt.Sprint("gap=", p.Gap), fmt.Sprint("valency=", p.Valency), fmt.Sprint("conc=", p.Conc), fmt.Sprint("diameter=",
				p.Diameter))
		if err != nil {
			return 0, err
		}
		want, err := densitiesOf(run)
		if err != nil {
			return 0, err
		}
		seconds = append(seconds, *run.CPUSeconds)
		if got, _, err := f.Lookup(p); err == nil {
			worst = max(worst, math.Abs(got.Contact/want.Contact-1), math.Abs(got.Mid/want.Mid-1),
				math.Abs(got.Peak/want.Peak-1))
		}
	}
	fmt.Fprintf(e.out, "the worst error against %d fresh runs is %.0f%% (tolerance 20%%)\n", len(points), 100*worst)
	return stats.Median(seconds), nil
}
