package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/study/replay"
	"github.com/surtune/surtune/tuner"
)

// benchTransfer tunes each compared table given a 100-trial history from each
// other table of its family: the same program on another device or core count.
func benchTransfer(e env) error {
	spaces, err := recordedSpaces(e)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "histories")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "fraction of the optimum, %d seeds\t10 trials\t25\t50\tshuffled, 50\tcold, 50\n", e.seeds)
	helpedAll, misledAll, coldAll := newTuningCurve(10, 25, 50), newTuningCurve(50), newTuningCurve(50)
	for _, s := range spaces {
		family, _, _ := strings.Cut(s.name, "_")
		kin := slices.DeleteFunc(slices.Clone(spaces), func(o recordedSpace) bool {
			return o.name == s.name || !strings.HasPrefix(o.name, family+"_")
		})
		if len(s.peers) == 0 || len(kin) == 0 {
			continue
		}
		helped, misled, cold := newTuningCurve(10, 25, 50), newTuningCurve(50), newTuningCurve(50)
		for seed := range e.seeds {
			priors, shuffled, err := familyHistories(s, kin, seed, dir)
			if err != nil {
				return err
			}
			for curve, priors := range map[*tuningCurve][]tuner.Trial{helped: priors, misled: shuffled, cold: nil} {
				if err := curve.replay(s, seed, priors); err != nil {
					return err
				}
			}
		}
		helpedAll.add(helped.means())
		misledAll.add(misled.means())
		coldAll.add(cold.means())
		fmt.Fprintf(w, "  %s\t%v\t%v\t%v\n", s.name, helped, misled, cold)
	}
	fmt.Fprintf(w, "mean\t%v\t%v\t%v\n", helpedAll, misledAll, coldAll)
	return w.Flush()
}

// familyHistories tunes each of s's kin, and reads the results back as s's
// priors: as they are, and with their values dealt to other settings.
func familyHistories(
	s recordedSpace, kin []recordedSpace, seed int, dir string,
) (priors, shuffled []tuner.Trial, err error) {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	for i, other := range kin {
		path := filepath.Join(dir, fmt.Sprintf("%s.%d.csv", other.name, seed))
		if _, err := os.Stat(path); err != nil {
			// A seed of its own keeps the history from sharing its first trials with ours.
			if err := writeTuningHistory(other, uint64(1000*(i+1)+seed), path); err != nil {
				return nil, nil, err
			}
		}
		trials, err := s.Prior(path, i+1)
		if err != nil {
			return nil, nil, err
		}
		priors = append(priors, trials...)
		rng.Shuffle(len(trials), func(a, b int) { trials[a].Knobs, trials[b].Knobs = trials[b].Knobs, trials[a].Knobs })
		shuffled = append(shuffled, trials...)
	}
	return priors, shuffled, nil
}

func writeTuningHistory(s recordedSpace, seed uint64, path string) error {
	result, err := s.Run(replay.Options{Seed: seed, Trials: 100})
	if err != nil {
		return err
	}
	var text strings.Builder
	w := table.NewWriter(&text)
	// Flush returns any error of Write.
	_ = w.Write(append(slices.Clone(s.Knobs), s.Objective))
	for _, trial := range result.Trials {
		_ = w.Write(append(slices.Clone(trial.Cells), strconv.FormatFloat(trial.Objective, 'g', -1, 64)))
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}
