package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// points is the length of a generated curve.
const points = 128

// readCurve reads values at evenly spaced points, parted by white space.
func readCurve(path string) ([]float64, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var u []float64
	for word := range strings.FieldsSeq(string(data)) {
		v, err := strconv.ParseFloat(word, 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("%s: %.40q is not a finite number", path, word)
		}
		u = append(u, v)
	}
	if len(u) < 8 {
		return nil, fmt.Errorf("%s: a curve needs at least 8 values, not %d", path, len(u))
	}
	return u, nil
}

// writeState writes a table of position and velocity.
func writeState(path string, u []float64) error {
	table := []byte("# x u\n")
	for i, v := range u {
		table = fmt.Appendf(table, "%.6f %.8f\n", float64(i)/float64(len(u)), v)
	}
	return os.WriteFile(path, table, 0o644)
}

// writeFamily writes random curves into dir, and a table that names them to
// dir.csv.
func writeFamily(dir string, count int, seed uint64) error {
	dir = filepath.Clean(dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	table := []byte("initial\n")
	for i := range count {
		var curve []byte
		for _, v := range randomCurve(rng) {
			curve = fmt.Appendf(curve, "%.8f\n", v)
		}
		path := filepath.Join(dir, fmt.Sprintf("%03d.dat", i+1))
		if err := os.WriteFile(path, curve, 0o644); err != nil {
			return err
		}
		table = fmt.Appendln(table, path)
	}
	return os.WriteFile(dir+".csv", table, 0o644)
}

// randomCurve sums the three longest waves, the shorter ones weaker.
func randomCurve(rng *rand.Rand) []float64 {
	u := make([]float64, points)
	for k := 1.0; k <= 3; k++ {
		a, b := (rng.Float64()-0.5)/k, (rng.Float64()-0.5)/k
		for i := range u {
			sin, cos := math.Sincos(2 * math.Pi * k * float64(i) / points)
			u[i] += a*sin + b*cos
		}
	}
	return u
}
