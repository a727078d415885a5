package main

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/surtune/surtune/internal/models/vec"
)

type matrix = vec.Matrix[float64]

func random(n int, seed uint64) matrix {
	m, rng := vec.NewMatrix[float64](n, n), rand.New(rand.NewPCG(seed, 0))
	for i := range m.Data {
		m.Data[i] = rng.Float64() - 0.5
	}
	return m
}

// multiply sets c to a·b, a block at a time. Threads take bands of rows in turn.
func multiply(c, a, b matrix, k knobs) {
	clear(c.Data)
	var taken atomic.Int64
	work := func() {
		for {
			i := int(taken.Add(1)-1) * k.Rows
			if i >= c.Rows {
				return
			}
			rows := min(k.Rows, c.Rows-i)
			for l := 0; l < b.Rows; l += k.Depth {
				for j := 0; j < c.Cols; j += k.Cols {
					depth, cols := min(k.Depth, b.Rows-l), min(k.Cols, c.Cols-j)
					vec.MulAdd(c.View(i, j, rows, cols), 1, a.View(i, l, rows, depth), b.View(l, j, depth, cols))
				}
			}
		}
	}
	var helpers sync.WaitGroup
	for range k.Threads - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
