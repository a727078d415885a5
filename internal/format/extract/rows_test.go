package extract

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyMatchesOfOneLengthAreRows(t *testing.T) {
	for printed, want := range map[string]int{
		"T 1 2 3\nT 4 5 6\n": 3, "T 1 2 3\nT 4 5\nT 6 7\n": 0, "T 1 2 3\n": 0, "T 1\nT 2\n": 0,
	} {
		if got := read(t, Rule{Match: `^T (.+)`, Pick: All}, printed); got.Status != OK || got.RowLength != want {
			t.Errorf("%q: want rows of %d, got %+v", printed, want, got)
		}
	}
}

func TestAnArrayWithTwoDimensionsHasRows(t *testing.T) {
	for shape, want := range map[string]int{"2, 6": 6, "1, 4, 3": 3, "12,": 0, "12, 1": 0, "2, 2, 3": 0} {
		header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%s), }\n", shape)
		dir := t.TempDir()
		r := NewReader(dir, compile(t, Rule{File: "a.npy"}), nil)
		save(t, filepath.Join(dir, "a.npy"),
			"\x93NUMPY\x01\x00"+string([]byte{byte(len(header)), 0})+header+strings.Repeat("\x00", 8*12))

		if got := r.Finish().Results[0]; len(got.Field) != 12 || got.RowLength != want {
			t.Errorf("(%s): want rows of %d, got %+v", shape, want, got)
		}
	}
}
