package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
)

// Kind says what sort of thing a Value is.
type Kind uint8

// The kinds of Value.
const (
	KindText Kind = iota
	KindNumber
	KindBool
	KindFile
)

// Value is the value of one input or knob.
type Value struct {
	Kind   Kind
	Text   string  // exactly what the program is given; for a file, its absolute path
	Number float64 // for KindNumber
	File   *File   // for KindFile
}

// File identifies the content of a file input.
type File struct {
	Path   string    `json:"path"`
	SHA256 string    `json:"sha256"`
	Size   int64     `json:"size"`
	Field  []float64 `json:"field,omitempty"` // its numbers, if the input is a field
}

// Values holds inputs or knobs under the names that the spec gives them.
type Values map[string]Value

// Text makes a value that is only text.
func Text(s string) Value { return Value{Text: s} }

// Number makes a numeric value.
func Number(x float64) Value { return Value{Kind: KindNumber, Text: FormatNumber(x), Number: x} }

// FileValue makes the value of a file input.
func FileValue(f File) Value { return Value{Kind: KindFile, Text: f.Path, File: &f} }

// FormatNumber writes x in full. Whole numbers get no point and no exponent,
// because simulators refuse or misread "2.0" and "1e+06".
func FormatNumber(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1<<63 {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Key is equal for values that mean the same: numbers however they are spelt,
// and files with one content wherever they lie.
func (v Value) Key() string {
	switch v.Kind {
	case KindNumber:
		return FormatNumber(v.Number)
	case KindFile:
		return v.File.SHA256
	default:
		return v.Text
	}
}

// Spelling is Key, but tells 1.1 from 1.10, as a program may that takes them for names or versions.
// It is the same after the value has been stored.
func (v Value) Spelling() string {
	if v.Kind == KindNumber && json.Valid([]byte(v.Text)) {
		return v.Text
	}
	return v.Key()
}

// MarshalJSON writes a number, boolean, string or, for a file, an object.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.Kind {
	case KindNumber:
		if json.Valid([]byte(v.Text)) {
			return []byte(v.Text), nil
		}
		return json.Marshal(v.Number)
	case KindBool:
		return []byte(v.Text), nil
	case KindFile:
		return json.Marshal(v.File)
	default:
		return json.Marshal(v.Text)
	}
}

// UnmarshalJSON reads what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		*v = Value{}
		return json.Unmarshal(data, &v.Text)
	case '{':
		var f File
		err := json.Unmarshal(data, &f)
		*v = FileValue(f)
		return err
	case 't', 'f':
		*v = Value{Kind: KindBool, Text: string(data)}
		return nil
	case '[', 'n':
		return errors.New("a value must be a number, a string, a boolean or a file")
	default:
		x, err := strconv.ParseFloat(string(data), 64)
		*v = Value{Kind: KindNumber, Text: string(data), Number: x}
		return err
	}
}

// Quantity is an output: one number, or the several numbers of a field.
type Quantity []float64

// Quantities holds outputs, or their bounds, under the spec's names.
type Quantities map[string]Quantity

const (
	fieldBlock  = 4096
	numberWidth = 22 // of most numbers in JSON, with their comma
)

// MarshalJSON writes a number, or an array for a field.
func (q Quantity) MarshalJSON() ([]byte, error) {
	if len(q) == 1 {
		return json.Marshal(q[0])
	}
	if len(q) <= fieldBlock {
		return json.Marshal([]float64(q))
	}

	// Written at once, a long field would take several times its text in buffers that double.
	text := make([]byte, 0, numberWidth*len(q))
	for block := range slices.Chunk([]float64(q), fieldBlock) {
		data, err := json.Marshal(block)
		if err != nil {
			return nil, err
		}
		text = append(append(text, ','), data[1:len(data)-1]...)
	}
	text[0] = '['
	return append(text, ']'), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		*q = make(Quantity, 0, bytes.Count(data, []byte{','})+1)
		return json.Unmarshal(data, (*[]float64)(q))
	}
	x, err := strconv.ParseFloat(string(data), 64)
	*q = Quantity{x}
	return err
}
