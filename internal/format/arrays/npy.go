package arrays

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
)

// NPYMagic is how a .npy file begins.
const NPYMagic = "\x93NUMPY"

// The entries of a .npy header, which is a Python dictionary.
var (
	npyType  = text.LazyRegexp(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)(\w)(\d*)|\[)`)
	npyOrder = text.LazyRegexp(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = text.LazyRegexp(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// NPYHeader describes the array in a .npy file.
type NPYHeader struct {
	Element
	Shape   []int
	Fortran bool // the first index varies fastest
	Count   int  // of the values, at most MaxValues
	Offset  int  // of the first value, in bytes from the file's start
}

// ReadNPYHeader reads up to the first value of a .npy file. It refuses an array of anything but real numbers.
func ReadNPYHeader(r io.Reader) (NPYHeader, error) {
	dictionary, offset, err := readNPYDictionary(r)
	if err != nil {
		return NPYHeader{}, err
	}

	descr := npyType().FindStringSubmatch(dictionary)
	order := npyOrder().FindStringSubmatch(dictionary)
	shape := npyShape().FindStringSubmatch(dictionary)
	if descr == nil || order == nil || shape == nil {
		return NPYHeader{}, damagedf("its header lacks the type, the order or the shape")
	}

	h := NPYHeader{Fortran: order[1] == "True", Offset: offset}
	h.Element, err = npyElement(descr[1], descr[2], descr[3])
	if err != nil {
		return NPYHeader{}, err
	}

	h.Shape, err = parseCounts(strings.ReplaceAll(shape[1], "L", "")) // Python 2 marks long integers
	if err != nil {
		return NPYHeader{}, err
	}
	h.Count, err = size(h.Shape...)

	return h, err
}

func readNPYDictionary(r io.Reader) (dictionary string, end int, err error) {
	const longest = 1 << 16

	var start [len(NPYMagic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return "", 0, unreadable(err)
	}
	version := start[len(NPYMagic)]
	if string(start[:len(NPYMagic)]) != NPYMagic || version < 1 || version > 3 {
		return "", 0, damagedf("it does not begin as a .npy file of version 1, 2 or 3")
	}

	lengthType := Element{Kind: 'u', Size: 2 * int(min(version, 2)), Order: binary.LittleEndian}
	length, err := lengthType.read(r, 1)
	if err != nil {
		return "", 0, err
	}
	if length[0] > longest {
		return "", 0, damagedf("its header claims %.0f bytes", length[0])
	}

	header := make([]byte, int(length[0]))
	if _, err := io.ReadFull(r, header); err != nil {
		return "", 0, unreadable(err)
	}

	return string(header), len(start) + lengthType.Size + len(header), nil
}

func npyElement(order, kind, width string) (Element, error) {
	switch kind + width {
	case "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "f16":
	default:
		return Element{}, fmt.Errorf("the array holds %s, not real numbers; save real ones, as from a.real or "+
			"a.astype(float)", npyContent(kind))
	}

	e := Element{Kind: kind[0], Order: binary.LittleEndian}
	e.Size, _ = strconv.Atoi(width) // it is one of those above
	if order == ">" {
		e.Order = binary.BigEndian
	}

	return e, nil
}

func npyContent(kind string) string {
	switch kind {
	case "":
		return "records"
	case "c":
		return "complex numbers"
	case "O":
		return "pickled objects"
	case "S", "U":
		return "text"
	}

	return "values of the kind " + kind
}

func readNPY(f file, name string) (Array, error) {
	if name != "" {
		return Array{}, fmt.Errorf("a .npy file holds one array with no name; remove array: %s", name)
	}

	return decodeNPY(f.content)
}

func decodeNPY(r *bufio.Reader) (Array, error) {
	h, err := ReadNPYHeader(r)
	if err != nil {
		return Array{}, err
	}

	values, err := h.read(r, h.Count)
	if err != nil {
		return Array{}, err
	}

	// Reading to the end also checks an archive's checksum.
	if _, err := r.ReadByte(); err == nil {
		return Array{}, damagedf("more follows the %d values that its header declares; save one array in a file", h.Count)
	} else if err != io.EOF {
		return Array{}, unreadable(err)
	}

	if h.Fortran {
		values = rowMajor(values, h.Shape)
	}

	return Array{Values: values, Shape: h.Shape}, nil
}

// rowMajor reorders the values of an array in which the first index varies fastest.
func rowMajor(values []float64, shape []int) []float64 {
	ordered := make([]float64, len(values))
	for from, value := range values {
		to, rest := 0, from
		for _, length := range shape {
			to, rest = to*length+rest%length, rest/length
		}
		ordered[to] = value
	}

	return ordered
}
