package knobtree

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	maxDepth = 10
	// leafPrice is the summed cost, over all examples, that a further leaf must save.
	leafPrice = 0.5
)

// node is a question with a branch for each answer, or else a leaf with a setting.
type node struct {
	question
	yes, no *node
	setting int
}

// question asks whether a numeric input is at most a value, or whether another equals it.
type question struct {
	input spec.Variable
	value record.Value
}

func (q question) holds(inputs record.Values) bool {
	if q.input.Numeric() {
		return inputs[q.input.Name].Number <= q.value.Number
	}
	return inputs[q.input.Name].Key() == q.value.Key()
}

func (n *node) choose(inputs record.Values) int {
	switch {
	case n.yes == nil:
		return n.setting
	case n.holds(inputs):
		return n.yes.choose(inputs)
	}
	return n.no.choose(inputs)
}

func (n *node) leaves() int {
	if n.yes == nil {
		return 1
	}
	return n.yes.leaves() + n.no.leaves()
}

// grow gives a tree for some examples and its cost, as CART does (Breiman and others, 1984): it
// splits by the purity of the policy's choices, and keeps only the splits that pay for their leaves.
func (t *Tree) grow(examples []*example, depth int) (*node, float64) {
	costs := make([]float64, len(t.settings))
	for _, e := range examples {
		floats.Add(costs, e.costs)
	}
	leaf, leafCost := &node{setting: floats.MinIdx(costs)}, floats.Min(costs)+leafPrice
	if depth == maxDepth || leafCost <= 2*leafPrice {
		return leaf, leafCost
	}

	q, found := t.bestQuestion(examples)
	if !found {
		return leaf, leafCost
	}
	answering := func(answer bool) []*example {
		return slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return q.holds(e.inputs) != answer })
	}
	yes, yesCost := t.grow(answering(true), depth+1)
	no, noCost := t.grow(answering(false), depth+1)

	if yesCost+noCost >= leafCost {
		return leaf, leafCost
	}
	return &node{question: q, yes: yes, no: no}, yesCost + noCost
}

// bestQuestion gives the question that leaves the least Gini impurity, if any parts the examples.
func (t *Tree) bestQuestion(examples []*example) (best question, found bool) {
	all, highest := make([]float64, len(t.settings)), 0.0
	for _, e := range examples {
		all[e.setting] += e.weight
	}

	for _, v := range t.inputs {
		sorted := slices.SortedFunc(slices.Values(examples), func(a, b *example) int {
			return compare(a.inputs[v.Name], b.inputs[v.Name], v.Numeric())
		})
		yes, no := make([]float64, len(all)), make([]float64, len(all))
		for i, e := range sorted {
			yes[e.setting] += e.weight
			here, next := e.inputs[v.Name], sorted[(i+1)%len(sorted)].inputs[v.Name]
			if compare(here, next, v.Numeric()) == 0 || v.Numeric() && i+1 == len(sorted) {
				continue
			}

			if p := purity(yes) + purity(floats.SubTo(no, all, yes)); p > highest {
				best, highest, found = questionBetween(v, here, next), p, true
			}
			if !v.Numeric() {
				clear(yes)
			}
		}
	}
	return best, found
}

func compare(a, b record.Value, numeric bool) int {
	if numeric {
		return cmp.Compare(a.Number, b.Number)
	}
	return cmp.Compare(a.Key(), b.Key())
}

// purity is a group's weight less its Gini impurity, from the weight of each setting in it.
func purity(weights []float64) float64 { return floats.Dot(weights, weights) / floats.Sum(weights) }

// questionBetween parts a value from the next. A threshold gets as few digits as will do.
func questionBetween(v spec.Variable, here, next record.Value) question {
	if !v.Numeric() {
		return question{v, here}
	}

	middle, quarter := here.Number/2+next.Number/2, (next.Number-here.Number)/4
	for digits := range 17 {
		x, _ := strconv.ParseFloat(strconv.FormatFloat(middle, 'e', digits, 64), 64)
		if middle-quarter <= x && x <= middle+quarter && x < next.Number {
			return question{v, record.Number(x)}
		}
	}
	return question{v, here}
}
