package main

import (
	"cmp"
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

type series struct {
	Terms int     `surtune:"int: [1, 1000000], log: true"`
	Scale float64 `surtune:"range: [1, 2]"`
}

type summation struct {
	Lanes int `surtune:"choices: [1, 2, 4]"`
}

type seriesSum struct{ Sum float64 }

// sumSeries iterates in several lanes, which hides the latency of each step. It
// keeps to registers: with its sums in memory, its own speed varied by a fifth
// between callers.
//
//go:noinline
func sumSeries(_ context.Context, s series, k summation) (seriesSum, error) {
	var a, b, c, d float64
	for range s.Terms / k.Lanes {
		a = math.Sqrt(a + s.Scale)
		if k.Lanes > 1 {
			b = math.Sqrt(b + s.Scale)
		}
		if k.Lanes > 2 {
			c, d = math.Sqrt(c+s.Scale), math.Sqrt(d+s.Scale)
		}
	}
	return seriesSum{(a + b + c + d) / float64(k.Lanes)}, nil
}

// benchTunedCall measures what a settled call adds to its function, background work included.
func benchTunedCall(e env) error {
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "calls\tfunction, µs\twrapped\tadded")
	for _, c := range []struct {
		name    string
		seconds float64
		varied  bool
		config  wrap.Config
	}{
		{"the same inputs", 50e-6, false, wrap.Config{}},
		{"new inputs each time, and a limit", 50e-6, true, wrap.Config{Require: []string{"abs(sum - scale) < 2 * scale"}}},
		{"a limit that needs the interpreter", 50e-6, false, wrap.Config{Require: []string{"sqrt(sum) > 0"}}},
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
	config.Dir, err = os.MkdirTemp("", "surtune-bench-")
	if err != nil {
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
	trial.Terms = int(seconds * float64(trial.Terms) / secondsPerCall(func() {
		_, _ = sumSeries(ctx, trial, summation{4})
	}))
	if err := f.Tune(ctx, 20, trial); err != nil {
		return 0, 0, err
	}
	inputs, knobs := make([]series, int(0.01/seconds)), make([]summation, int(0.01/seconds))
	draw := func() {
		for i := range inputs {
			inputs[i] = trial
			if varied {
				inputs[i].Scale = 1 + rand.Float64()
			}
		}
	}
	direct := func() {
		for i, in := range inputs {
			_, _ = sumSeries(ctx, in, knobs[i])
		}
	}
	bare, wrapped = chargeAll(draw, func() {
		for _, in := range inputs {
			_, failure := f.Call(ctx, in)
			err = cmp.Or(err, failure)
		}
	}, func() {
		for i, in := range inputs {
			knobs[i], _ = f.Knobs(in)
		}
	}, direct)
	// The Go runtime has background work of its own, which a control with no wrapper measures.
	err = cmp.Or(err, f.Close())
	control, charged := chargeAll(draw, direct, func() {}, direct)
	return bare / float64(len(inputs)), (wrapped - (charged-control)*bare/control) / float64(len(inputs)), err
}

// chargeAll repeats four steps. It gives the mean CPU seconds of the last, and
// of the second together with all that other threads did meanwhile.
func chargeAll(before, charged, between, alone func()) (aloneSeconds, chargedSeconds float64) {
	// The first rounds let caches fill, and the journal take its first records.
	const settling, rounds = 20, 100
	var began, aside, own time.Duration
	for round := range settling + rounds {
		if round == settling {
			began, aside, own = cpuUsed(), 0, 0
		}
		aside += threadTime(before)
		charged()
		aside += threadTime(between)
		own += threadTime(alone)
	}
	return own.Seconds() / rounds, (cpuUsed() - began - aside - own).Seconds() / rounds
}

// threadTime gives the CPU time of f's own thread, which is exact even for a short f.
func threadTime(f func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.Timespec
	// It fails only on a bad argument.
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
	f()
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)
	return time.Duration(after.Nano() - before.Nano())
}
