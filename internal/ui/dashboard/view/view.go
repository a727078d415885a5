// Package view turns an app's runs into what each page of the dashboard draws.
// However long the history, a view has a bounded size. Its JSON is read only by
// the dashboard's own scripts, and may change.
package view

import (
	"math"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/spec"
)

// Number is a float whose JSON is null unless it is finite.
type Number float64

// none is a number that does not exist.
func none() Number { return Number(math.NaN()) }

// MarshalJSON keeps more digits than a chart can show.
func (n Number) MarshalJSON() ([]byte, error) {
	if x := float64(n); !math.IsNaN(x) && !math.IsInf(x, 0) {
		return strconv.AppendFloat(nil, x, 'g', 13, 64), nil
	}
	return []byte("null"), nil
}

func optional(x *float64) Number {
	if x == nil {
		return none()
	}
	return Number(*x)
}

func numbers(xs []float64) []Number {
	ns := make([]Number, len(xs))
	for i, x := range xs {
		ns[i] = Number(x)
	}
	return ns
}

// thin keeps at most so many items, evenly spaced, with the first and the last.
func thin[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, max(most, 2))
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(len(kept)-1)]
	}
	return kept
}

const longestText = 300

func clip(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "") + "…"
}

// unitOf gives the unit of one of surtune's measures. A spec states none for its own names.
func unitOf(name string) string {
	switch name {
	case spec.Seconds, spec.CPUSeconds:
		return "s"
	case spec.PeakMemory:
		return "bytes"
	case spec.Joules:
		return "J"
	}
	return ""
}
