package scheduler

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// Is reports whether the device is of a model, which "" always is. Each word of the model
// must be whole in the device's Model or Type, in any letter case and with or without spaces:
// "a100_80gb" is an "NVIDIA A100 80GB PCIe", "rtx3090" an "RTX 3090", and "a10" no "A100".
func (d *Device) Is(model string) bool {
	if model == "" {
		return true
	}
	pieces := namePieces(d.Model + " " + d.Type)
	for word := range strings.FieldsFuncSeq(model, func(r rune) bool { return r != '.' && isSeparator(r) }) {
		if !joins(pieces, strings.Join(namePieces(word), "")) {
			return false
		}
	}
	return true
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// namePieces cuts a name at separators and before each number, so "L40S-48GB" gives l, 40s and 48gb.
func namePieces(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range strings.ToLower(name) {
		if unicode.IsDigit(r) && unicode.IsLetter(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return strings.FieldsFunc(spaced.String(), isSeparator)
}

// joins reports whether some pieces in a row make up the word.
func joins(pieces []string, word string) bool {
	for first := range pieces {
		rest, fits := word, true
		for i := first; fits && rest != "" && i < len(pieces); i++ {
			rest, fits = strings.CutPrefix(rest, pieces[i])
		}
		if rest == "" {
			return true
		}
	}
	return false
}

// GPUSpeed gives a figure to which a run's speed on the offer's GPUs should be about
// proportional, or 0 if one is not measured. A program is limited by bandwidth or by
// arithmetic, and which is unknown, so it is their geometric mean, for the slowest GPU.
func (o Offer) GPUSpeed() float64 {
	var speeds []float64
	for _, d := range o.Devices {
		if d.Fault == "" {
			speeds = append(speeds, math.Sqrt(d.Bandwidth*d.Flops))
		}
	}
	if speeds == nil {
		return 0
	}
	return slices.Min(speeds)
}
