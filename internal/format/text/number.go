package text

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Number reads s as a decimal number in the spellings of C, Fortran and word
// processors: 1e-3, 1.0D-03, 1.0-100, 0., a Unicode minus, nan, -nan. and inf.
// NaN and the infinities are numbers here, and so is a value that overflows
// to one: callers that need a finite value use Finite.
func Number(s string) (float64, bool) {
	s = Trim(s)
	for i := range len(s) {
		if s[i] >= 0x80 {
			s = strings.ReplaceAll(strings.ReplaceAll(s, "\u2212", "-"), "\u2013", "-")
			break
		}
	}
	start := skipSign(s, 0)
	end := skipDigits(s, start)
	point := end < len(s) && s[end] == '.'
	digits := end - start
	if point {
		end = skipDigits(s, end+1)
		digits = end - start - 1
	}
	if digits == 0 {
		return nonFinite(s[start:], strings.HasPrefix(s, "-"))
	}
	if end < len(s) {
		switch exponent := s[end:]; exponent[0] {
		case 'e', 'E':
			if skipDigits(exponent, skipSign(exponent, 1)) != len(exponent) {
				return 0, false
			}
		case 'd', 'D', 'q', 'Q':
			if skipDigits(exponent, skipSign(exponent, 1)) != len(exponent) {
				return 0, false
			}
			s = s[:end] + "e" + exponent[1:]
		case '+', '-':
			// Fortran drops the letter only to fit an exponent of three
			// digits, so a range such as 1.5-2 or 10-100 is no number.
			if !point || len(exponent) != 4 || exponent[1] == '0' || skipDigits(exponent, 1) != 4 {
				return 0, false
			}
			s = s[:end] + "e" + exponent
		default:
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(s, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

func nonFinite(word string, negative bool) (float64, bool) {
	word = strings.TrimSuffix(word, ".")
	switch {
	case strings.EqualFold(word, "nan"), strings.EqualFold(word, "nan(ind)"), strings.EqualFold(word, "nanq"):
		return math.NaN(), true
	case strings.EqualFold(word, "inf"), strings.EqualFold(word, "infinity"), word == "∞":
		if negative {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	}
	return 0, false
}

func skipSign(s string, i int) int {
	if i < len(s) && (s[i] == '+' || s[i] == '-') {
		return i + 1
	}
	return i
}

func skipDigits(s string, i int) int {
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return i
}

// Finite is Number without NaN and the infinities.
func Finite(s string) (float64, bool) {
	x, ok := Number(s)
	return x, ok && !math.IsNaN(x) && !math.IsInf(x, 0)
}
