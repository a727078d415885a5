package numfile

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

// varies stands in a Style for a count that is not the same for all numbers.
const varies = -1

// Style is what the numbers of a column show of the format they were printed
// in. The rest is copied from the very number that a new one replaces.
type Style struct {
	Digits   int  // the most significant digits of any number
	Decimals int  // the digits after the point, if all numbers that have some have as many
	Field    int  // the width with the spaces before, if all numbers have the same
	Filled   int  // the width to which leading zeros fill some number, as %08.3f does, or 0
	Zeros    bool // some fraction ends in a zero, so the format is not %g
	Dotted   bool // some whole number ends in ".0", as Python's do
	Padded   bool // some number has more spaces before it than it needs
	Tight    bool // some number in these lines touches the one before it
	Plus     bool // some number has a plus sign
}

func styleOf(t *token) Style {
	mantissa := t.text[:t.exponent]
	first := 0
	for first < len(mantissa) && (mantissa[first] == '0' || !isDigit(mantissa[first])) {
		first++
	}
	digits := len(mantissa) - first
	if t.point >= first {
		digits--
	}

	filled, unsigned := 0, mantissa
	if isSign(unsigned[0]) {
		unsigned = unsigned[1:]
	}
	if len(unsigned) > 1 && unsigned[0] == '0' && isDigit(unsigned[1]) {
		filled = len(t.text)
	}

	return Style{
		Filled:   filled,
		Digits:   digits,
		Decimals: t.decimals(),
		Field:    t.spaces + len(t.text),
		Zeros:    t.decimals() > 1 && mantissa[len(mantissa)-1] == '0',
		Dotted:   t.decimals() == 1 && mantissa[len(mantissa)-1] == '0',
		Padded:   t.spaces > 1 || t.first && t.spaces > 0,
		Plus:     t.text[0] == '+',
	}
}

func (s *Style) join(other Style) {
	s.Digits, s.Filled = max(s.Digits, other.Digits), max(s.Filled, other.Filled)
	if s.Decimals == 0 {
		s.Decimals = other.Decimals
	} else if other.Decimals != 0 && other.Decimals != s.Decimals {
		s.Decimals = varies
	}
	if other.Field != s.Field {
		s.Field = varies
	}

	s.Zeros = s.Zeros || other.Zeros
	s.Dotted = s.Dotted || other.Dotted
	s.Padded = s.Padded || other.Padded
	s.Tight = s.Tight || other.Tight
	s.Plus = s.Plus || other.Plus
}

// append writes v as the program would have in the place of old, with the spaces before it.
func (s *Style) append(dst []byte, old *token, v float64) []byte {
	var buffer [48]byte
	number := old.text
	if !math.IsNaN(v) && !math.IsInf(v, 0) {
		number = s.fill(s.appendNumber(buffer[:0], old, v))
	}

	for range s.spacesBefore(number, old) {
		dst = append(dst, ' ')
	}
	return append(dst, number...)
}

// fill puts in the leading zeros, after any sign.
func (s *Style) fill(number []byte) []byte {
	start := 0
	if isSign(number[0]) {
		start = 1
	}
	for len(number) < s.Filled {
		number = slices.Insert(number, start, '0')
	}
	return number
}

// spacesBefore keeps the right edge of a field of fixed width, as far as the
// number stays apart from the one before it.
func (s *Style) spacesBefore(number []byte, old *token) int {
	spaces := old.spaces
	if s.Field != varies && (s.Padded || s.Tight) {
		spaces += len(old.text) - len(number)
	}

	separated := old.first || old.spaces == 0 && !old.abuts
	if separated || isSign(number[0]) && s.Tight {
		return max(spaces, 0)
	}
	return max(spaces, 1)
}

func (s *Style) appendNumber(dst []byte, old *token, v float64) []byte {
	if v < 0 {
		dst = append(dst, '-')
	} else if s.Plus {
		dst = append(dst, '+')
	}
	v = math.Abs(v)

	switch {
	case old.point < 0 && !old.hasExponent() && s.Decimals == 0:
		return strconv.AppendFloat(dst, v, 'f', 0, 64)
	case old.point < 0 || s.Decimals == varies && !s.Zeros:
		return s.appendGeneral(dst, v)
	case old.hasExponent():
		return appendScientific(dst, old, v)
	}

	dst = strconv.AppendFloat(dst, v, 'f', old.decimals(), 64)
	if old.decimals() == 0 {
		dst = append(dst, '.')
	}
	return dst
}

// appendGeneral writes v as %g does, or as the shortest form that reads back the same.
func (s *Style) appendGeneral(dst []byte, v float64) []byte {
	const leastDigits, allDigits = 6, 16
	digits := max(s.Digits, leastDigits)
	if digits >= allDigits {
		digits = -1
	}

	start := len(dst)
	dst = strconv.AppendFloat(dst, v, 'g', digits, 64)
	if s.Dotted && !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendScientific writes v with the digits, the letter and the exponent's
// width of old: 1.50e+03, or Fortran's 0.150D+04.
func appendScientific(dst []byte, old *token, v float64) []byte {
	lead := bytes.TrimLeft(old.text[:old.point], "+-")
	shifted := old.decimals() > 0 && (len(lead) == 0 || lead[0] == '0' && old.text[old.point+1] != '0')
	decimals := old.decimals()
	if shifted {
		decimals--
	}

	var buffer [48]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], v, 'e', decimals, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	if shifted {
		dst = append(append(dst, lead...), '.', mantissa[0])
		mantissa = mantissa[min(2, len(mantissa)):]
		if v != 0 {
			exponent++
		}
	}

	return appendExponent(append(dst, mantissa...), old.text[old.exponent:], exponent)
}

func appendExponent(dst, old []byte, exponent int) []byte {
	if isSign(old[0]) {
		old = []byte("E+00")
		if max(exponent, -exponent) < 100 {
			dst = append(dst, 'E')
		}
	} else {
		dst = append(dst, old[0])
	}

	width := len(old) - 1
	if isSign(old[1]) {
		width--
	}
	if exponent < 0 {
		dst = append(dst, '-')
	} else if isSign(old[1]) {
		dst = append(dst, '+')
	}

	start := len(dst)
	dst = strconv.AppendInt(dst, int64(max(exponent, -exponent)), 10)
	for len(dst)-start < width {
		dst = slices.Insert(dst, start, '0')
	}
	return dst
}
