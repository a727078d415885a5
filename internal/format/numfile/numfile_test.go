package numfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, file string) (*Layout, []float64) {
	t.Helper()
	l, values, err := Read(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return l, values
}

func write(t *testing.T, l *Layout, template string, values []float64) string {
	t.Helper()
	var out strings.Builder
	if err := l.WriteValues(&out, strings.NewReader(template), values); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNumbersAreFoundAndWordsAreNot(t *testing.T) {
	for file, want := range map[string][]float64{
		"h2o v1.2.3 5f3a x_1 3d\n":         nil,
		"t=0.5s, n=12;(1 -2e-3)":           {0.5, 12, 1, -0.002},
		"0.15D+01-0.25D-01\r\n.5 3.\r\n":   {1.5, -0.025, 0.5, 3},
		"0.1-100 1.000-100.500 List<a> +4": {1e-101, 1, -100.5, 4},
	} {
		if _, got := read(t, file); !slices.Equal(got, want) {
			t.Errorf("%q gave %v, want %v", file, got, want)
		}
	}
}

func TestOtherNumbersAreWrittenAsTheProgramWould(t *testing.T) {
	for _, format := range []string{
		"%g %g\n", "%.6g\t%.6g\r\n", "%12.5f%12.5f\n", "%.8e %.8e\n", "%15.6E%15.6E\n", "(%.3f,%.10g)\n",
		"%+.4f %+.4e\n", "% .5e % .5e\n", "%14.6g%14.6g\n", "x = %.4f; y = %.2e\n",
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		printed := func() (string, []float64) {
			var file strings.Builder
			var values []float64
			for range 6000 { // more than one buffer
				x, y := rng.NormFloat64()*30, rng.NormFloat64()*math.Pow(10, -6*rng.Float64())
				fmt.Fprintf(&file, format, x, y)
				values = append(values, x, y)
			}
			return file.String(), values
		}

		template, _ := printed()
		want, values := printed()
		l, _ := read(t, template)
		got := strings.Split(write(t, l, template, values), "\n")
		for i, line := range strings.Split(want, "\n") {
			if got[i] != line {
				t.Errorf("%q: line %d is %q, want %q", format, i, got[i], line)
				break
			}
		}
	}
}

func TestFortranFormatsAreKept(t *testing.T) {
	template := "  12 0.1500D+01-0.2500D-01\n   7 0.1000D+00 0.3000-100\n"
	l, _ := read(t, template)
	got := write(t, l, template, []float64{130, -22.5, 0.5, math.NaN(), 0, 4e-7})
	if want := " 130-0.2250D+02 0.5000D+00\n   7 0.0000D+00 0.4000E-06\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLeadingZerosAreKept(t *testing.T) {
	template := "0012.390 007 0.5\n1234.500 120 0.2\n"
	l, _ := read(t, template)
	got := write(t, l, template, []float64{-8.61, 42, 0.1, 3, 1000, 12})
	if want := "-008.610 042 0.1\n0003.000 1000 12.0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBlocksLineUpWhereLayoutsDiffer(t *testing.T) {
	const field = "# at 3 on %s\n1.5\n2.5\n3.5\nupper {\nvalue %s\n}\nlower {\nvalue list\n2\n(\n%s\n)\n}\n"
	l, _ := read(t, fmt.Sprintf(field, "Monday", "list\n2\n(\n0.1\n0.2\n)", "0.3\n0.4"))
	other, values := read(t, fmt.Sprintf(field, "Friday", "uniform 0", "0.7\n0.8"))

	var got []float64
	for i, start := range l.Align(other) {
		if start != Absent {
			got = append(got, values[start:start+l.Blocks[i].Len]...)
		}
	}
	if want := []float64{1.5, 2.5, 3.5, 2, 0.7, 0.8}; !slices.Equal(got, want) {
		t.Errorf("lined up %v, want %v", got, want)
	}
}

func TestOtherRunsShowWhatOneFileHidesOfItsFormat(t *testing.T) {
	l, _ := read(t, "speed 10\n")
	other, _ := read(t, "speed 9.25\n")
	l.Align(other)
	if got := write(t, l, "speed 10\n", []float64{9.123456}); got != "speed 9.12346\n" {
		t.Errorf("got %q", got)
	}
}

func TestLayoutStaysSmallWhenNoTwoLinesAreAlike(t *testing.T) {
	file := strings.Repeat("O 0.5 1.5\nH 2.5\n", maxBlocks)
	l, values := read(t, file)
	if len(l.Blocks) != maxBlocks+1 || write(t, l, file, values) != file {
		t.Errorf("%d blocks, or the file changed", len(l.Blocks))
	}
}

func npy(descr, shape string, order binary.ByteOrder, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	file := bytes.NewBuffer(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))))
	file.WriteString(header)
	_ = binary.Write(file, order, values)
	return file.String()
}

func TestNPYKeepsItsHeaderAndType(t *testing.T) {
	template := npy(">f4", "2, 2", binary.BigEndian, []float32{1, -2, 3, 4})
	l, values := read(t, template)
	if columns := l.Blocks[0].Columns; !slices.Equal(values, []float64{1, -2, 3, 4}) || columns[0].Negative ||
		!columns[1].Negative {
		t.Errorf("read %v with %+v", values, columns)
	}

	got := write(t, l, template, []float64{0.5, math.NaN(), 7, 8})
	if got != npy(">f4", "2, 2", binary.BigEndian, []float32{0.5, -2, 7, 8}) {
		t.Errorf("wrote %q", got)
	}
}

func TestNPYOfAnyLengthIsSplit(t *testing.T) {
	file := npy("<f4", "5000000,", binary.LittleEndian, make([]byte, 20_000_000))
	l, err := Split(strings.NewReader(file), func([]float64) error { return nil })
	if err != nil || l.Len() != 5_000_000 {
		t.Errorf("got %v, %v", l, err)
	}
}

func TestOtherBinaryFilesAreOpaque(t *testing.T) {
	for _, file := range []string{
		"format binary;\n3(\x00\x01\x02)",
		npy("<i8", "1,", binary.LittleEndian, []int64{3}),
		npy("<f8", "9,", binary.LittleEndian, []float64{3}),
	} {
		if err := Pack(io.Discard, strings.NewReader(file)); !errors.Is(err, ErrOpaque) {
			t.Errorf("%q gave %v", file, err)
		}
	}
}

func TestPackedNumbersReadBackUnlessCutShort(t *testing.T) {
	var packed bytes.Buffer
	if err := Pack(&packed, strings.NewReader("n 3\n0.5 1.5 2.5\n")); err != nil {
		t.Fatal(err)
	}

	file, values := bytes.NewReader(packed.Bytes()), make([]float64, 2)
	p, err := OpenPacked(file, file.Size())
	if err != nil || p.ReadAt(values, 2) != nil || !slices.Equal(values, []float64{1.5, 2.5}) {
		t.Errorf("got %v, %v", values, err)
	}

	for size := range file.Size() {
		if _, err := OpenPacked(file, size); !errors.Is(err, ErrDamaged) {
			t.Errorf("%d bytes gave %v", size, err)
		}
	}
}
