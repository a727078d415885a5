package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
)

func everySetting(maxThreads int) (all []knobs) {
	for threads := 1; threads <= min(maxThreads, 16); threads *= 2 {
		for _, rows := range []int{8, 16, 32, 64, 128, 512} {
			for _, depth := range []int{16, 32, 64, 512} {
				for _, cols := range []int{16, 32, 64, 128, 512} {
					all = append(all, knobs{rows, depth, cols, threads})
				}
			}
		}
	}
	return all
}

func TestEverySettingGivesTheProduct(t *testing.T) {
	const n = 53 // which no block size divides
	a, b, c, want := random(n, 1), random(n, 2), random(n, 3), [n][n]float64{}
	for i := range n {
		for j := range n {
			for l := range n {
				want[i][j] += a.row(i)[l] * b.row(l)[j]
			}
		}
	}
	for _, k := range everySetting(4) {
		multiply(c, a, b, k)
		for i := range n {
			if !slices.EqualFunc(c.row(i), want[i][:], func(x, y float64) bool { return math.Abs(x-y) < 1e-12 }) {
				t.Fatalf("%+v gives a wrong row %d", k, i)
			}
		}
	}
}

// modelled stands in for the clock. It favours shallow blocks, and more threads than are allowed.
func modelled(_ int, k knobs) speed { return speed{float64(k.Threads) * 1000 / float64(k.Depth)} }

func TestTuningGivesAnAllowedSettingThatBeatsTheDefault(t *testing.T) {
	t.Setenv("SURTUNE_DIR", t.TempDir())
	f, err := tuned(t.Context(), 30, modelled)
	if err != nil {
		t.Fatal(err)
	}
	k, err := f.Knobs(problem{100})
	if err := cmp.Or(err, f.Close()); err != nil {
		t.Fatal(err)
	}

	if !slices.Contains(everySetting(runtime.GOMAXPROCS(0)), k) {
		t.Errorf("%+v is not allowed on %d cores", k, runtime.GOMAXPROCS(0))
	}
	if k.Depth > 32 {
		t.Errorf("%+v is far from the best depth, 16", k)
	}
}

// race measures settings in turns, and gives each one's best rate.
func race(n, turns int, settings []knobs) map[knobs]float64 {
	rates := map[knobs]float64{}
	for range turns {
		for _, k := range settings {
			rates[k] = max(rates[k], measure(n, k).Gflops)
		}
	}
	return rates
}

func BenchmarkAgainstExhaustive(b *testing.B) {
	const finalists = 8
	campaigns := []int{usualTrials, usualTrials, usualTrials, 5 * usualTrials}
	sizes, chosen := []int{50, 128, 170, 256, 333, 512}, map[int][]knobs{}
	for _, trials := range campaigns {
		b.Setenv("SURTUNE_DIR", b.TempDir())
		f, err := tuned(b.Context(), trials, measure)
		if err != nil {
			b.Fatal(err)
		}
		for _, n := range sizes {
			k, err := f.Knobs(problem{n})
			chosen[n] = append(chosen[n], k)
			if err != nil {
				b.Fatal(err)
			}
		}
		if err := f.Close(); err != nil {
			b.Fatal(err)
		}
	}
	all := everySetting(runtime.GOMAXPROCS(0))
	fmt.Printf("n\tbest of %d settings\tGFLOP/s\tdefault's share\tshares after %v trials\n", len(all), campaigns)
	for _, n := range sizes {
		// The leaders are measured afresh beside our choices, or the best would be the luckiest.
		rates := race(n, 1, all)
		slices.SortFunc(all, func(a, b knobs) int { return cmp.Compare(rates[b], rates[a]) })
		final := slices.Concat(all[:finalists], chosen[n], []knobs{unblocked})
		rates = race(n, 5, final)
		best := slices.MaxFunc(final, func(a, b knobs) int { return cmp.Compare(rates[a], rates[b]) })
		fmt.Printf("%d\t%v\t%.1f\t%.2f", n, best, rates[best], rates[unblocked]/rates[best])
		for _, k := range chosen[n] {
			fmt.Printf("\t%.3f", rates[k]/rates[best])
		}
		fmt.Println()
	}
}
