// Burgers evolves a velocity field on a ring, in which waves steepen as they
// travel and viscosity smooths them. It also writes families of initial fields.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
)

const duration = 0.5

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "burgers: error:", err)
		os.Exit(1)
	}
}

func run() error {
	initial := flag.String("initial", "", "a `file` of velocities at evenly spaced points")
	final := flag.String("final", "final.dat", "the `file` to write the final state to")
	viscosity := flag.Float64("viscosity", 0.05, "the viscosity")
	family := flag.String("family", "", "write random initial fields to this `folder`, and a table of them beside it")
	count := flag.Int("count", 200, "the size of the family")
	seed := flag.Uint64("seed", 1, "the seed of the family")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case (*initial == "") == (*family == ""):
		return errors.New("give either -initial FILE or -family FOLDER")
	case *family != "":
		return writeFamily(*family, *count, *seed)
	}

	u, err := readCurve(*initial)
	if err != nil {
		return err
	}
	if !resolved(u, *viscosity) {
		return errors.New("fronts would be thinner than the grid; raise the viscosity or give more points")
	}
	return writeState(*final, evolve(u, *viscosity, duration))
}
