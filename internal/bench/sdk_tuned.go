package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"text/tabwriter"
	"time"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/wrap"
)

func init() { added = append(added, benchmark{"tuned-call", benchTunedCall}) }

type series struct {
	Terms int     `surtune:"int: [1, 1000000], log: true"`
	Scale float64 `surtune:"range: [1, 2]"`
}

type summation struct {
	Lanes int `surtune:"choices: [1, 2, 4, 8]"`
}

type seriesSum struct{ Sum float64 }

// sumSeries adds up terms in several independent sums, which hides the latency of each step.
func sumSeries(_ context.Context, s series, k summation) (out seriesSum, _ error) {
	var sums [8]float64
	for i := range s.Terms {
		lane := i & (k.Lanes - 1)
		sums[lane] = math.Sqrt(sums[lane] + s.Scale)
	}
	for _, sum := range sums {
		out.Sum += sum
	}
	return out, nil
}

// benchTunedCall measures what a settled call adds to its function, background work included.
func benchTunedCall(e env) error {
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "calls\tfunction, µs\twrapped\tadded (target 5% at 50 µs)")
	for _, c := range []struct {
		name    string
		seconds float64
		varied  bool
		config  wrap.Config
	}{
		{"the same inputs", 50e-6, false, wrap.Config{}},
		{"new inputs each time, and a limit", 50e-6, true, wrap.Config{Require: []string{"sum > 0"}}},
		{"a limit that is a formula", 50e-6, false, wrap.Config{Require: []string{"sum * scale > 0"}}},
		{"exploring in 5%", 50e-6, false, wrap.Config{Explore: 0.05}},
		{"a very short function", 1e-6, false, wrap.Config{}},
	} {
		bare, wrapped, err := timeTunedCall(c.config, c.seconds, c.varied)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\t%.2f\t%.2f\t%.1f%%\n", c.name, 1e6*bare, 1e6*wrapped, 100*(wrapped/bare-1))
	}
	return w.Flush()
}

func timeTunedCall(config wrap.Config, seconds float64, varied bool) (bare, wrapped float64, err error) {
	if config.Dir, err = os.MkdirTemp("", "surtune-bench-"); err != nil {
		return 0, 0, err
	}
	defer func() { _ = os.RemoveAll(config.Dir) }()
	config.Name, config.Version, config.Warn = "series", "1", func(string) {}
	f, err := wrap.New(config, sumSeries)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = f.Close() }()
	ctx, trial := context.Background(), series{Terms: 10_000, Scale: 1.5}
	trial.Terms = int(seconds * float64(trial.Terms) / secondsPerCall(func() { _, _ = sumSeries(ctx, trial, summation{8}) }))
	if err := f.Tune(ctx, 20, trial); err != nil {
		return 0, 0, err
	}
	// The first rounds let the cache fill and the journal take its first records.
	const settling, rounds = 20, 60
	inputs, knobs := make([]series, int(0.01/seconds)), make([]summation, int(0.01/seconds))
	for round := range settling + rounds {
		for i := range inputs {
			if inputs[i] = trial; varied {
				inputs[i].Scale = 1 + rand.Float64()
			}
		}
		ours := cpuTime(func() {
			for _, in := range inputs {
				_, err = f.Call(ctx, in)
			}
		})
		for i, in := range inputs {
			knobs[i], _ = f.Knobs(in)
		}
		// Only this thread's time counts here, so that background work is never credited to the function.
		theirs := threadTime(func() {
			for i, in := range inputs {
				_, _ = sumSeries(ctx, in, knobs[i])
			}
		})
		if round >= settling {
			bare, wrapped = bare+theirs.own.Seconds(), wrapped+(ours+theirs.others).Seconds()
		}
	}
	calls := float64(rounds * len(inputs))
	return bare / calls, wrapped / calls, err
}

// splitTime is CPU time, by who spent it.
type splitTime struct{ own, others time.Duration }

func threadTime(f func()) (t splitTime) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.Timespec
	all := cpuTime(func() {
		// It fails only on a bad argument.
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
		f()
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)
	})
	t.own = time.Duration(after.Nano() - before.Nano())
	t.others = max(0, all-t.own)
	return t
}
