package models

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/models/trees"
	"github.com/surtune/surtune/internal/models/vec"
)

// sample is the training rows without exact copies, ordered so that any prefix
// is a fair subset for a learner that cannot afford them all.
//
// Rows with the same point form a group and are held out together. The first
// rows are one from each group, and a group is numbered by that row.
type sample struct {
	x, y   [][]float64
	group  []int // of each row
	groups int
	source []int // the group of each row of the data
	binned func() *trees.Table
}

func newSample(d Data, e *encoding, r *rand.Rand) *sample {
	var firsts, repeats []int
	points, leader := make([][]float64, len(d.X)), make([]int, len(d.X))
	leaders, seen := map[string]int{}, map[string]bool{}
	for i := range d.X {
		points[i], _ = e.encode(d.X[i])
		at := keyOf(points[i][:e.plain])
		run := at + keyOf(d.Y[i])
		if _, ok := leaders[at]; !ok {
			leaders[at], firsts = i, append(firsts, i)
		} else if !seen[run] {
			repeats = append(repeats, i)
		}
		leader[i], seen[run] = leaders[at], true
	}
	for _, rows := range [][]int{firsts, repeats} {
		r.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	}
	spreadOut(firsts, points, e.plain)

	groupOf := make([]int, len(d.X))
	for g, i := range firsts {
		groupOf[i] = g
	}
	order := slices.Concat(firsts, repeats)
	s := &sample{x: pick(points, order), y: pick(d.Y, order), groups: len(firsts), source: pick(groupOf, leader)}
	s.group = pick(s.source, order)
	s.binned = sync.OnceValue(func() *trees.Table { return trees.NewTable(s.x, e.plain) })
	return s
}

func keyOf(values []float64) string {
	key := make([]byte, 0, 8*len(values))
	for _, v := range values {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v+0)) // adding 0 turns -0 into 0
	}
	return string(key)
}

// spreadOut makes every third of the leading rows the one farthest from those
// before it, so that a subset misses no thinly covered region.
func spreadOut(rows []int, points [][]float64, columns int) {
	const leading = 1500
	all := vec.NewMatrix[float64](columns, len(rows))
	for j, i := range rows {
		for c := range columns {
			all.Row(c)[j] = points[i][c]
		}
	}
	nearest, distance := slices.Repeat([]float64{math.Inf(1)}, len(rows)), make([]float64, len(rows))
	for j := range min(leading, len(rows)) {
		if j%3 == 2 {
			far := j + floats.MaxIdx(nearest[j:])
			rows[j], rows[far], nearest[far] = rows[far], rows[j], nearest[j]
			for c := range columns {
				all.Row(c)[far] = all.Row(c)[j]
			}
		}
		vec.Distances(distance, points[rows[j]][:columns], all)
		for k, v := range distance {
			if v < nearest[k] {
				nearest[k] = v
			}
		}
	}
}

// groupsIn lists the members of each group among the first n rows.
func (s *sample) groupsIn(n int) [][]int {
	members := make([][]int, min(n, s.groups))
	for i, g := range s.group[:n] {
		members[g] = append(members[g], i)
	}
	return members
}

// folds is the number of parts in the cross-validation of trees and networks.
// It shares no factor with the stride of spreadOut, so the folds are alike.
const folds = 5

// split returns the rows outside and inside a fold.
func (s *sample) split(fold int) (train, check []int) {
	for i, g := range s.group {
		if g%folds == fold {
			check = append(check, i)
		} else {
			train = append(train, i)
		}
	}
	return train, check
}
