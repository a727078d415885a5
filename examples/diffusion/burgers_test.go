package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The Cole-Hopf transform turns one decaying wave of the heat equation into an
// exact solution, which is steep where the wave's trough nears zero.
func TestEvolveFollowsAnExactSolution(t *testing.T) {
	const viscosity, k = 0.03, 2 * math.Pi
	exact := func(time float64) []float64 {
		u, wave := make([]float64, points), 0.9*math.Exp(-viscosity*k*k*time)
		for i := range u {
			sin, cos := math.Sincos(k * float64(i) / points)
			u[i] = 2 * viscosity * k * wave * sin / (1 + wave*cos)
		}
		return u
	}
	want := exact(duration)
	for i, got := range evolve(exact(0), viscosity, duration) {
		if !(math.Abs(got-want[i]) < 1e-4) {
			t.Fatalf("point %d: got %v, want %v", i, got, want[i])
		}
	}
}

func TestTheSeedDecidesAFamily(t *testing.T) {
	last := func(seed uint64) []float64 {
		dir := filepath.Join(t.TempDir(), "family")
		if err := writeFamily(dir, 3, seed); err != nil {
			t.Fatal(err)
		}
		table, err := os.ReadFile(dir + ".csv")
		if err != nil {
			t.Fatal(err)
		}
		u, err := readCurve(strings.Split(string(table), "\n")[3])
		if err != nil {
			t.Fatal(err)
		}
		return u
	}
	if u := last(1); len(u) != points || !slices.Equal(u, last(1)) || slices.Equal(u, last(2)) {
		t.Error("equal seeds must give equal curves, and others not")
	}
}
