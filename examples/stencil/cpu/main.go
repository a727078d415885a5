// Command cpu solves the stencil example on the CPU.
package main

import (
	"fmt"

	"github.com/surtune/surtune/examples/stencil/internal/heat"
)

func main() {
	n, steps := heat.Flags()
	fmt.Printf("error = %g\n", heat.Error(heat.Advance(heat.Start(n), n, steps), n, steps))
}
