// Command kinetics follows two reactions in a row, A → B → C, in a batch that
// starts as pure A, and prints the shares of A and B.
package main

import (
	"flag"
	"fmt"
	"math"
)

const (
	gasConstant = 8.314e-3 // kJ/(mol K)
	reference   = 330.0    // K, at which the rates are stated
	firstEnergy = 50.0     // kJ/mol
)

func main() {
	k1 := flag.Float64("k1", 0.3, "rate of A → B at 330 K, per minute")
	k2 := flag.Float64("k2", 0.1, "rate of B → C at 330 K, per minute")
	energy := flag.Float64("energy", 70, "activation energy of B → C, in kJ/mol")
	kelvin := flag.Float64("kelvin", reference, "temperature")
	minutes := flag.Float64("minutes", 5, "length of the batch")
	flag.Parse()

	extent := func(rate, energy float64) float64 {
		return *minutes * rate * math.Exp(energy/gasConstant*(1/reference - 1 / *kelvin))
	}
	first, second := extent(*k1, firstEnergy), extent(*k2, *energy)
	a := math.Exp(-first)
	b := first * a
	if math.Abs(second-first) > 1e-9 {
		b = first * (a - math.Exp(-second)) / (second - first)
	}
	fmt.Printf("a = %.6g\nb = %.6g\n", a, b)
}
