// Command matmul multiplies matrices with block sizes and threads that were
// learned as a function of the matrices' size.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/wrap"
)

type problem struct {
	N int `surtune:"int: [32, 512], log: true"`
}

// knobs take their first choices as defaults: no blocking, and one thread.
type knobs struct {
	Rows    int `surtune:"choices: [512, 8, 16, 32, 64, 128]"`
	Depth   int `surtune:"choices: [512, 16, 32, 64]"`
	Cols    int `surtune:"choices: [512, 16, 32, 64, 128]"`
	Threads int `surtune:"choices: [1, 2, 4, 8, 16]"`
}

const usualTrials = 60

var unblocked = knobs{512, 512, 512, 1}

type speed struct{ Gflops float64 }

var began = time.Now()

// clock is the wall clock. With one core to use it is CPU time, which other jobs disturb less.
func clock() time.Duration {
	var t unix.Timespec
	if runtime.GOMAXPROCS(0) == 1 && unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) == nil {
		return time.Duration(t.Nano())
	}
	return time.Since(began)
}

// measure gives the rate of the fastest of several products, since a small one
// takes microseconds, and whatever else the machine does only ever slows one.
func measure(n int, k knobs) speed {
	a, b, c := random(n, 1), random(n, 2), random(n, 3)
	best := time.Hour
	for first, runs := clock(), 0; runs < 2 || clock()-first < 10*time.Millisecond; runs++ {
		start := clock()
		multiply(c, a, b, k)
		best = min(best, clock()-start)
	}
	return speed{2 * float64(n*n*n) / float64(best.Nanoseconds())}
}

// tuned wraps a way to measure the rate, and tunes it across sizes.
func tuned(ctx context.Context, trials int, rate func(int, knobs) speed) (*wrap.Func[problem, knobs, speed], error) {
	f, err := wrap.New(wrap.Config{
		Name: "matmul", Version: "1", Maximize: "gflops", Where: []string{fmt.Sprint("threads <= ", runtime.GOMAXPROCS(0))},
	}, func(_ context.Context, p problem, k knobs) (speed, error) { return rate(p.N, k), nil })
	if err != nil {
		return nil, err
	}
	return f, f.Tune(ctx, trials)
}

func main() {
	trials := flag.Int("trials", usualTrials, "measurements to tune with, over all sizes")
	flag.Parse()
	f, err := tuned(context.Background(), *trials, measure)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println("   n  rows  depth  cols  threads  GFLOP/s  with the defaults")
	for _, n := range []int{60, 150, 256, 512} {
		k, err := f.Knobs(problem{n})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%4d  %4d  %5d  %4d  %7d  %7.1f  %17.1f\n", n, k.Rows, k.Depth, k.Cols, k.Threads, measure(n, k).Gflops,
			measure(n, unblocked).Gflops)
	}
	if err := f.Close(); err != nil {
		log.Fatal(err)
	}
}
