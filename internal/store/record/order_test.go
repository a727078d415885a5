package record

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestInOrderSortsAnyShuffleAndDropsRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 40 {
		var want []Run
		for i := range n {
			want = append(want, Run{ID: ID(strconv.Itoa(100 + i)), Started: time.Unix(int64(i/3), 0)})
		}
		runs := slices.Concat(want, want[:n/2])
		random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })

		if got := InOrder(runs); !slices.EqualFunc(got, want, func(a, b Run) bool { return a.ID == b.ID }) {
			t.Fatalf("%d runs came out as %+v", n, got)
		}
	}
}
