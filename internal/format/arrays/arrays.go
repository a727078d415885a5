// Package arrays reads the numbers of an array file: NumPy, NetCDF, HDF5, VTK or an OpenFOAM field.
//
// Each format has a file here, and a row in formats.
package arrays

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
)

// MaxValues is the most numbers that an array may hold.
const MaxValues = 1 << 22

// ErrTooLarge is the fault of an array with more than MaxValues numbers.
var ErrTooLarge = errors.New("the array has more than " + strconv.Itoa(MaxValues) +
	" numbers, which is the limit for a field; write a part of it, or use a coarser grid")

// Array is the numbers of one array.
type Array struct {
	Values  []float64 // with the last index varying fastest; some may be NaN or infinite
	Shape   []int     // the length along each index; nil in a format that gives a mesh instead
	Absent  []bool    // which values the file marks as missing; nil in a format with no such marks
	Uniform bool      // the values hold in every cell of a mesh whose size the file does not give
}

// IsAbsent reports whether the file marks value i as missing.
func (a Array) IsAbsent(i int) bool { return a.Absent != nil && a.Absent[i] }

// RowLength gives the number of values in a row if the array has two dimensions, and otherwise 0.
// A dimension of length 1, such as a single time, does not count.
func (a Array) RowLength() int {
	lengths := slices.DeleteFunc(slices.Clone(a.Shape), func(length int) bool { return length == 1 })
	if len(lengths) != 2 {
		return 0
	}

	return lengths[1]
}

// size is the number of values in an array of this shape.
func size(shape ...int) (int, error) {
	n := 1.0 // a float cannot wrap around
	for _, length := range shape {
		n *= float64(length)
	}
	if n > MaxValues {
		return 0, ErrTooLarge
	}

	return int(n), nil
}

// parseCount reads a length that a file declares.
func parseCount(word string) (int, error) {
	n, err := strconv.ParseUint(word, 10, 48)
	if errors.Is(err, strconv.ErrRange) {
		return 0, ErrTooLarge
	}
	if err != nil {
		return 0, damagedf("%.40q stands where a count should", word)
	}

	return int(n), nil
}

// parseCounts reads lengths parted by commas or spaces.
func parseCounts(list string) (counts []int, err error) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		n, err := parseCount(word)
		if err != nil {
			return nil, err
		}
		counts = append(counts, n)
	}

	return counts, nil
}

func parseNumber(word string) (float64, error) {
	x, ok := text.Number(word)
	if !ok {
		return 0, damagedf("%.40q stands where a number should", word)
	}

	return x, nil
}

func damagedf(format string, args ...any) error {
	return fmt.Errorf("the file is damaged or cut short: "+format, args...)
}

// unreadable explains a failure to read on.
func unreadable(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return damagedf("it ends too early")
	}

	return damagedf("%w", err)
}

// appendNumbers adds the numbers of a text to values.
func appendNumbers(values []float64, numbers string) ([]float64, error) {
	for word := range strings.FieldsFuncSeq(numbers, isSeparator) {
		x, err := parseNumber(word)
		if err != nil {
			return nil, err
		}
		if len(values) == MaxValues {
			return nil, ErrTooLarge
		}
		values = append(values, x)
	}

	return values, nil
}

// isSeparator reports whether r may stand between two numbers.
func isSeparator(r rune) bool { return r <= ' ' || r == ',' || r == '{' || r == '}' }

func wrongCount(found, declared int) error {
	return damagedf("an array has %d values, but declares %d", found, declared)
}
