package campaign

import (
	"slices"
	"testing"
)

func TestParallelRunsGetDisjointCoresAndAWideOneWaits(t *testing.T) {
	p := poolOf([]int{1000, 1001, 1002, 1003, 1004}, 2)
	a, _ := p.take("a", 0)
	b, _ := p.take("b", 3)
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))); len(a) != 2 || len(b) != 3 || len(all) != 5 {
		t.Fatalf("cores %v and %v", a, b)
	}
	p.release("a")
	if cores, free := p.take("c", 99); free {
		t.Errorf("a run that needs every core got %v while another ran", cores)
	}
	p.release("b")
	if cores, _ := p.take("c", 99); len(cores) != 5 {
		t.Errorf("on an idle machine it got %v", cores)
	}
}

func TestMoreJobsThanCoresAreNotBound(t *testing.T) {
	if cores, free := poolOf([]int{0, 1}, 3).take("a", 1); cores != nil || !free {
		t.Errorf("cores %v, free %t", cores, free)
	}
}
