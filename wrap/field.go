package wrap

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/wrap/internal/hook"
)

// field is one input, knob or output in a user's struct. Its methods take the
// struct's address: unlike reflection, that neither allocates nor moves the
// struct to the heap. A hook.Row stands in for the struct of another language.
type field struct {
	name, tag string
	offset    uintptr
	kind      reflect.Kind
	plain     bool // an input that is a float64 with a range, as most are
	// length is the number of elements of an output that is an array, and stride their size.
	length int
	stride uintptr
	// row is the length of the hook.Row that the field lies in, or 0 in a struct.
	row int
	// indexed says that the field of a row holds the place of one of its choices.
	indexed bool

	variable *spec.Variable // nil for an output
	// places holds what a surrogate's point has for each of the variable's choices.
	places []float64
}

// fields are those of one struct, in the order of the spec.
type fields []field

func (f *field) isFloat() bool { return f.kind == reflect.Float64 || f.kind == reflect.Float32 }

func (f *field) isNumber() bool { return f.kind != reflect.String && f.kind != reflect.Bool }

// at gives the field's address. It allocates a row that is still nil.
func (f *field) at(base unsafe.Pointer) unsafe.Pointer {
	if f.row > 0 {
		row := (*hook.Row)(base)
		if *row == nil {
			*row = make(hook.Row, f.row)
		}
		base = unsafe.Pointer(unsafe.SliceData(*row))
	}
	return unsafe.Add(base, f.offset)
}

// number reads a number, or a boolean as 0 or 1.
func (f *field) number(base unsafe.Pointer) float64 {
	if f.kind == reflect.Float64 {
		return *(*float64)(f.at(base))
	}
	return f.narrowNumber(f.at(base))
}

func (f *field) narrowNumber(p unsafe.Pointer) float64 {
	switch f.kind {
	case reflect.Float32:
		return float64(*(*float32)(p))
	case reflect.Int64:
		return float64(*(*int64)(p))
	case reflect.Int32:
		return float64(*(*int32)(p))
	case reflect.Int16:
		return float64(*(*int16)(p))
	case reflect.Int8:
		return float64(*(*int8)(p))
	case reflect.Uint64:
		return float64(*(*uint64)(p))
	case reflect.Uint32:
		return float64(*(*uint32)(p))
	case reflect.Uint16:
		return float64(*(*uint16)(p))
	case reflect.Uint8, reflect.Bool:
		return float64(*(*uint8)(p))
	}
	return math.NaN()
}

func (f *field) setNumber(base unsafe.Pointer, x float64) {
	if f.kind == reflect.Float64 {
		*(*float64)(f.at(base)) = x
	} else {
		f.setNarrowNumber(f.at(base), x)
	}
}

func (f *field) setNarrowNumber(p unsafe.Pointer, x float64) {
	switch f.kind {
	case reflect.Float32:
		*(*float32)(p) = float32(x)
	case reflect.Int64, reflect.Uint64:
		*(*int64)(p) = int64(x)
	case reflect.Int32, reflect.Uint32:
		*(*int32)(p) = int32(int64(x))
	case reflect.Int16, reflect.Uint16:
		*(*int16)(p) = int16(int64(x))
	case reflect.Int8, reflect.Uint8:
		*(*int8)(p) = int8(int64(x))
	}
}

func (f *field) text(base unsafe.Pointer) string {
	if f.kind == reflect.Bool {
		return strconv.FormatBool(f.number(base) != 0)
	}
	return *(*string)(f.at(base))
}

// choice gives the place of the field's value among its variable's choices, or -1.
func (f *field) choice(base unsafe.Pointer) int {
	if f.indexed {
		x := f.number(base)
		if !(x >= 0 && x < float64(len(f.variable.Choices)) && x == math.Trunc(x)) {
			return -1
		}
		return int(x)
	}
	if f.isNumber() {
		x := f.number(base)
		return slices.IndexFunc(f.variable.Choices, func(c record.Value) bool { return c.Number == x })
	}
	text := f.text(base)
	return slices.IndexFunc(f.variable.Choices, func(c record.Value) bool { return c.Text == text })
}

func (f *field) value(base unsafe.Pointer) record.Value {
	if i := f.choice(base); i >= 0 {
		return f.variable.Choices[i]
	}
	if !f.isNumber() {
		return record.Text(f.text(base))
	}
	x := f.number(base)
	if notFinite(x) {
		return record.Text(record.FormatNumber(x)) // JSON has no such number
	}
	return record.Number(x)
}

func notFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }

// values reads inputs or knobs.
func (fs fields) values(base unsafe.Pointer) record.Values {
	values := make(record.Values, len(fs))
	for i := range fs {
		values[fs[i].name] = fs[i].value(base)
	}
	return values
}

// set writes inputs or knobs. One that is absent takes its default, if it has one.
func (fs fields) set(base unsafe.Pointer, values record.Values) {
	for i := range fs {
		f := &fs[i]
		value, given := values[f.name]
		if !given && f.variable.Default != nil {
			value = *f.variable.Default
		}
		switch {
		case f.indexed:
			f.setNumber(base, float64(f.variable.Choice(value)))
		case f.kind == reflect.String:
			*(*string)(f.at(base)) = value.Text
		case f.kind == reflect.Bool:
			*(*bool)(f.at(base)) = value.Text == "true"
		default:
			f.setNumber(base, value.Number)
		}
	}
}

// point writes inputs as encode.Surrogate.Point would.
func (fs fields) point(x []float64, base unsafe.Pointer) {
	for i := range fs {
		f := &fs[i]
		if f.plain {
			x[i] = *(*float64)(f.at(base))
		} else if f.places == nil {
			x[i] = f.number(base)
		} else if c := f.choice(base); c >= 0 {
			x[i] = f.places[c]
		} else {
			x[i] = math.NaN()
		}
	}
}

// scalars gives a field for each number of the outputs, arrays included.
func (fs fields) scalars() (all fields) {
	for _, f := range fs {
		for range max(f.length, 1) {
			all, f.offset = append(all, f), f.offset+f.stride
		}
	}
	return all
}

// quantities reads the outputs that are finite.
func (fs fields) quantities(base unsafe.Pointer) record.Quantities {
	outputs := make(record.Quantities, len(fs))
	for _, f := range fs {
		q := make(record.Quantity, max(f.length, 1))
		for i := range q {
			q[i] = f.number(base)
			f.offset += f.stride
		}
		if !slices.ContainsFunc(q, notFinite) {
			outputs[f.name] = q
		}
	}
	return outputs
}

// read copies scalar fields into numbers.
func (fs fields) read(numbers []float64, base unsafe.Pointer) {
	for i := range fs {
		numbers[i] = fs[i].number(base)
	}
}
