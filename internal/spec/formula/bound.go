package formula

import (
	"math"

	"github.com/surtune/surtune/internal/store/record"
)

// Within encloses a datum whose numbers may each be off by the bound at the same place.
// It encloses anything at all where a bound is absent.
func Within(d, bound Datum) Interval {
	switch {
	case d.Items != nil && len(bound.Items) == len(d.Items):
		items := make([]Interval, len(d.Items))
		for i := range items {
			items[i] = Within(d.Items[i], bound.Items[i])
		}
		return list(items)
	case d.Value == nil || bound.Value == nil:
		return Interval{}
	case d.Value.Kind == record.KindNumber:
		return Around(d.Value.Number, bound.Value.Number)
	}
	return Exactly(*d.Value)
}

// Bound gives how far each number of a datum may lie from what the interval encloses, and 0
// for a text or a truth that is certain. It is absent where the interval cannot tell.
func (a Interval) Bound(d Datum) Datum {
	switch {
	case a.kind == lists && d.Items != nil && len(a.items) == len(d.Items):
		items := make([]Datum, len(d.Items))
		for i := range items {
			items[i] = a.items[i].Bound(d.Items[i])
		}
		return Datum{Items: items}
	case d.Value == nil:
		return Datum{}
	case a.single():
		return d.ZeroBound()
	case a.kind == numbers && !math.IsNaN(a.lo):
		return Datum{Value: new(record.Number(max(a.hi-d.Value.Number, d.Value.Number-a.lo)))}
	}
	return Datum{}
}

// ZeroBound gives the bound of a datum that is exact: 0 in the place of each value.
func (d Datum) ZeroBound() Datum {
	if d.Items == nil {
		return Datum{Value: new(record.Number(0))}
	}
	items := make([]Datum, len(d.Items))
	for i, item := range d.Items {
		items[i] = item.ZeroBound()
	}
	return Datum{Items: items}
}
