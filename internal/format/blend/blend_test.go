package blend

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/format/numfile"
)

// predict gives the file at target from what the program writes at the points.
func predict(t *testing.T, program func(x []float64) string, points [][]float64, target ...float64) string {
	t.Helper()
	slices.SortStableFunc(points, func(a, b []float64) int {
		return int(math.Copysign(1, floats.Distance(a, target, 2)-floats.Distance(b, target, 2)))
	})

	var runs []Run
	for _, x := range points {
		var file bytes.Buffer
		if err := numfile.Pack(&file, strings.NewReader(program(x))); err != nil {
			t.Fatal(err)
		}
		packed, err := numfile.OpenPacked(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, Run{Inputs: x, Files: map[string]*numfile.Packed{"state": packed}})
	}

	var out strings.Builder
	p, err := Predict(runs, target)
	if err == nil {
		err = p.Write(&out, "state", strings.NewReader(program(points[0])))
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func numbers(t *testing.T, file string) []float64 {
	t.Helper()
	_, values, err := numfile.Read(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// field makes a program that prints f at 5,000 places.
func field(f func(x []float64, at float64) float64) func([]float64) string {
	return func(x []float64) string {
		var file strings.Builder
		for i := range 5000 {
			fmt.Fprintf(&file, "%d %.12e\n", i, f(x, float64(i)/5000))
		}
		return file.String()
	}
}

func scattered(n int) [][]float64 {
	rng, points := rand.New(rand.NewPCG(3, 4)), make([][]float64, n)
	for i := range points {
		points[i] = []float64{0.1 + 2*rng.Float64(), 0.1 + 2*rng.Float64()}
	}
	return points
}

func TestPredictionIsCloseToTheProgramsFile(t *testing.T) {
	for name, c := range map[string]struct {
		f      func(x []float64, at float64) float64
		points [][]float64
		within float64
	}{
		"smooth": {
			func(x []float64, at float64) float64 { return math.Sin(x[0]+3*at) * math.Cos(x[1]*at) }, scattered(30), 1e-4,
		},
		"a power law": {
			func(x []float64, at float64) float64 { return (1 + at) * x[0] * x[0] * x[0] / x[1] }, scattered(8), 1e-6,
		},
		"positive and linear": {
			func(x []float64, at float64) float64 { return x[0] + at*x[1] }, scattered(8), 1e-6,
		},
		"one step past a line of runs": {
			func(x []float64, at float64) float64 { return math.Sin(x[0] * (5*at - 2)) },
			[][]float64{{0.5, 1.2}, {0.6, 1.2}, {0.7, 1.2}, {0.8, 1.2}, {0.9, 1.2}, {1, 1.2}}, 1e-3,
		},
	} {
		program := field(c.f)
		got, want := numbers(t, predict(t, program, c.points, 1.1, 1.2)), numbers(t, program([]float64{1.1, 1.2}))
		if miss := floats.Distance(got, want, math.Inf(1)); miss > c.within {
			t.Errorf("%s: off by %.2g", name, miss)
		}
	}
}

func TestPositiveQuantitiesStayPositive(t *testing.T) {
	program := func(x []float64) string { return fmt.Sprintf("k %.6f\n", 3.01-x[0]) }
	if got := numbers(t, predict(t, program, [][]float64{{1}, {1.5}, {2}, {2.5}, {2.9}}, 3.5)); got[0] <= 0 {
		t.Errorf("got %v", got)
	}
}

func TestCountsAndOddPartsComeFromTheNearestRun(t *testing.T) {
	program := func(x []float64) string {
		cells, wall := 4, "uniform 0"
		if x[0] == 2.25 {
			wall = "list (0.5 0.25)"
		}
		if x[0] == 3 {
			cells = 5 // another mesh
		}
		return fmt.Sprintf("steps %.0f\n%swall %s\n", 100*x[0], strings.Repeat(fmt.Sprintf("%.3f\n", x[0]-1.9), cells), wall)
	}

	got := predict(t, program, [][]float64{{1}, {2.25}, {3}, {4}}, 2)
	if want := "steps 225\n0.100\n0.100\n0.100\n0.100\nwall list (0.5 0.25)\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneRunIsItsOwnPrediction(t *testing.T) {
	program := field(func(x []float64, at float64) float64 { return x[0] + at })
	if predict(t, program, [][]float64{{1}}, 2) != program([]float64{1}) {
		t.Error("the file changed")
	}
}

func TestLogSeriesEqualsTheLogarithm(t *testing.T) {
	for z := -seriesRange; z <= seriesRange; z += 0.007 {
		if got, want := logSeries(z), 2*math.Atanh(z); math.Abs(got/want-1) > 1e-14 {
			t.Errorf("at %g the series gives %g, not %g", z, got, want)
		}
	}
}
