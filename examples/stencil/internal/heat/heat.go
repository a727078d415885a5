// Package heat states the problem that the CPU and GPU programs both solve:
// explicit steps of the heat equation on an n by n grid whose edge stays at 0.
package heat

import (
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
)

// Rate is the share of each neighbour that a step takes in. The kernel has it too.
const Rate = 0.2

// Flags reads the command line, and gives the grid's size and the number of steps.
func Flags() (n, steps int) {
	flag.IntVar(&n, "n", 512, "points along each side")
	flag.IntVar(&steps, "steps", 200, "time steps")
	flag.Parse()
	if n < 8 || n > 1<<15 || steps < 1 {
		fmt.Fprintln(os.Stderr, "-n must lie between 8 and 32768, and -steps must be at least 1")
		os.Exit(2)
	}
	return n, steps
}

// waves gives the half waves across and down. They are about 30 and 50 points
// long at any size, so that every step changes the grid measurably.
func waves(n int) (across, down int) { return n/30 + 1, n/50 + 2 }

func sines(n, waves int) []float64 {
	s := make([]float64, n)
	for i := 1; i < n-1; i++ {
		s[i] = math.Sin(math.Pi * float64(waves*i) / float64(n-1))
	}
	return s
}

// Start gives the first grid, row by row. It is a mode that each step only scales.
func Start(n int) []float32 {
	across, down := waves(n)
	columns, u := sines(n, across), make([]float32, n*n)
	for y, row := range sines(n, down) {
		for x, column := range columns {
			u[y*n+x] = float32(row * column)
		}
	}
	return u
}

// Error gives the largest difference from the exact grid after so many steps, relative to its amplitude.
func Error(u []float32, n, steps int) (worst float64) {
	across, down := waves(n)
	loss := func(waves int) float64 { return 2 * Rate * (1 - math.Cos(math.Pi*float64(waves)/float64(n-1))) }
	amplitude, columns := math.Pow(1-loss(across)-loss(down), float64(steps)), sines(n, across)
	for y, row := range sines(n, down) {
		for x, column := range columns {
			worst = max(worst, math.Abs(float64(u[y*n+x])/amplitude-row*column))
		}
	}
	return worst
}

// Advance makes the steps on all of the CPU's cores, and uses up u.
func Advance(u []float32, n, steps int) []float32 {
	next := append([]float32(nil), u...)
	workers := min(runtime.GOMAXPROCS(0), n/128+1)
	for range steps {
		var all sync.WaitGroup
		for w := range workers {
			all.Go(func() { sweep(next, u, n, 1+w*(n-2)/workers, 1+(w+1)*(n-2)/workers) })
		}
		all.Wait()
		u, next = next, u
	}
	return u
}

func sweep(next, u []float32, n, from, to int) {
	for y := from; y < to; y++ {
		above, row, below, out := u[(y-1)*n:][:n], u[y*n:][:n], u[(y+1)*n:][:n], next[y*n:][:n]
		for x := 1; x < n-1; x++ {
			out[x] = row[x] + Rate*(row[x-1]+row[x+1]+above[x]+below[x]-4*row[x])
		}
	}
}
