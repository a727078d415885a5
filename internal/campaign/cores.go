package campaign

import (
	"math"
	"slices"

	"github.com/surtune/surtune/internal/machine"
	"github.com/surtune/surtune/internal/record"
)

// corePool gives parallel runs cores of their own, so that they do not slow
// each other down unevenly.
type corePool struct {
	order []int // nil if runs are not bound
	share int   // what a run gets unless it needs more
	held  map[int]record.ID
}

// newCorePool binds nothing if there is one job, or more jobs than cores.
func newCorePool(jobs int) *corePool {
	ids, _ := machine.Cores()
	return poolOf(ids, jobs)
}

func poolOf(ids []int, jobs int) *corePool {
	p := &corePool{share: len(ids) / jobs, held: map[int]record.ID{}}
	if jobs > 1 && p.share > 0 {
		p.order = slices.Concat(machine.Split(ids, p.share)...)
		for _, id := range ids {
			if !slices.Contains(p.order, id) {
				p.order = append(p.order, id)
			}
		}
	}
	return p
}

// take reserves cores for a run, or reports false if too few are free now.
func (p *corePool) take(run record.ID, need float64) ([]int, bool) {
	if p.order == nil {
		return nil, true
	}
	count := max(p.share, int(math.Ceil(min(need, float64(len(p.order))))))
	free := slices.DeleteFunc(slices.Clone(p.order), func(id int) bool { return p.held[id] != "" })
	if len(free) < count {
		return nil, false
	}
	for _, id := range free[:count] {
		p.held[id] = run
	}
	return free[:count], true
}

func (p *corePool) release(run record.ID) {
	for id, holder := range p.held {
		if holder == run {
			delete(p.held, id)
		}
	}
}
