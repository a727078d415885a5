package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	tagKey = "surtune"
	// maxArray bounds the elements of an array among the inputs or knobs.
	maxArray = 1024
)

var errForCommands = errors.New(
	"file, trial and flag are for commands; a function takes range, int, choices, log, default and when")

// role is what a struct holds, as a spec's key names it.
type role string

const (
	asInputs  role = "inputs"
	asKnobs   role = "knobs"
	asOutputs role = "outputs"
)

// declare lists the fields of a struct. It also names an untagged output that cannot be recorded.
func declare(t reflect.Type, as role) (fs fields, unseen string, err error) {
	if t.Kind() != reflect.Struct {
		return nil, "", fmt.Errorf("the %s are a %s; make them a struct, or struct{} if there are none", as, t)
	}
	for member := range t.Fields() {
		tag, tagged := member.Tag.Lookup(tagKey)
		if !tagged && strings.Contains(string(member.Tag), tagKey) {
			return nil, "", fmt.Errorf("field %s: its tag cannot be read; write it as `surtune:\"key: value\"`", member.Name)
		}
		if tag == "-" || member.Name == "_" {
			continue
		}
		f, element := field{name: snakeCase(member.Name), tag: tag, offset: member.Offset}, member.Type
		if element.Kind() == reflect.Array && element.Len() > 0 {
			f.length, f.stride, element = element.Len(), element.Elem().Size(), element.Elem()
		}
		f.kind = sized(element.Kind())
		switch {
		case as == asOutputs && tag == "" && (f.kind == reflect.Invalid || f.kind == reflect.String):
			unseen = cmp.Or(unseen, member.Name)
		case f.kind == reflect.Invalid, as == asOutputs && f.kind == reflect.String:
			return nil, "", fmt.Errorf("field %s: a %s cannot be among the %s; "+
				"use numbers or arrays of them, or tag it `surtune:\"-\"` to pass it through unseen", member.Name, member.Type, as)
		case as == asOutputs || f.length == 0:
			fs = append(fs, f)
		case f.length > maxArray:
			return nil, "", fmt.Errorf("field %s: an array among the %s may have %d elements, not %d", member.Name, as,
				maxArray, f.length)
		default:
			for i, one := range (fields{f}).scalars() {
				one.name, one.length = f.name+"_"+strconv.Itoa(i), 0
				fs = append(fs, one)
			}
		}
	}
	return fs, unseen, nil
}

// sized gives the kind of fixed size that holds the same values, or Invalid if no field can have that kind.
func sized(kind reflect.Kind) reflect.Kind {
	switch {
	case kind == reflect.Int:
		return [...]reflect.Kind{reflect.Int32, reflect.Int64}[strconv.IntSize/64]
	case kind == reflect.Uint:
		return [...]reflect.Kind{reflect.Uint32, reflect.Uint64}[strconv.IntSize/64]
	case kind <= reflect.Uint64, kind == reflect.Float32, kind == reflect.Float64, kind == reflect.String:
		return kind
	}
	return reflect.Invalid
}

// snakeCase turns BlockSize into block_size, and CPUTime into cpu_time.
func snakeCase(name string) string {
	var b strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && letters[i-1] != '_' {
			if !unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1]) {
				b.WriteByte('_')
			}
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// yaml gives the field's entry in a spec.
func (f *field) yaml(as role) string {
	keys := f.tag
	switch {
	case as == asOutputs || strings.Contains(keys, "choices"):
	case f.kind == reflect.Bool:
		keys = strings.TrimSuffix("choices: [false, true], "+keys, ", ")
	case keys == "" && f.isNumber() && as == asInputs:
		keys = "default: 0" // which tells the tuner that it is a number
	}
	return fmt.Sprintf("  %s: {%s}\n", strconv.Quote(f.name), keys)
}

// bind gives the field its variable, if the field can hold all of its values.
func (f *field) bind(v *spec.Variable) error {
	f.variable = v
	values := v.Choices
	if v.Shape == spec.Real || v.Shape == spec.Integer {
		values = []record.Value{record.Number(v.Min), record.Number(v.Max)}
	}
	switch {
	case v.Shape == spec.File || v.Trial != nil || v.Flag != "":
		return fmt.Errorf("%s: %w", f.name, errForCommands)
	case v.Shape == spec.Real && !f.isFloat():
		return fmt.Errorf("%s: range is for floats; use int for whole numbers, or choices", f.name)
	case v.Shape == spec.Integer && (f.isFloat() || !f.isNumber()):
		return fmt.Errorf("%s: int is for integer fields; use range for floats, or choices", f.name)
	}
	for _, value := range values {
		if !f.holds(value, v.Shape == spec.List) {
			return fmt.Errorf("%s: a field of type %s cannot hold %s", f.name, f.kind, value.Text)
		}
	}
	return nil
}

func (f *field) holds(value record.Value, exactly bool) bool {
	x := value.Number
	switch {
	case f.kind == reflect.String:
		return true
	case f.kind == reflect.Bool:
		return value.Kind == record.KindBool
	case value.Kind != record.KindNumber:
		return false
	case f.isFloat():
		return f.kind == reflect.Float64 || !exactly || float64(float32(x)) == x
	case f.kind >= reflect.Uint8:
		return x == math.Trunc(x) && x >= 0 && x < math.Ldexp(1, 8<<(f.kind-reflect.Uint8))
	}
	half := math.Ldexp(0.5, 8<<(f.kind-reflect.Int8))
	return x == math.Trunc(x) && x >= -half && x < half
}
