package clustercmd

import "testing"

func TestHeapGrowsByWhatACollectionScans(t *testing.T) {
	for _, c := range []struct {
		what          string
		live, scanned uint64
		percent       int
	}{
		{"a new process", 0, 1, 400},
		{"a large message", 80, 4, 20},
		{"a huge message", 4000, 4, 10},
		{"a long queue", 500, 450, 90},
	} {
		if got := gcPercent(c.live<<20, c.scanned<<20); got != c.percent {
			t.Errorf("%s gives %d%%, want %d%%", c.what, got, c.percent)
		}
	}
}
