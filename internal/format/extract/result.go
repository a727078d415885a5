package extract

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/surtune/surtune/internal/format/arrays"
	"github.com/surtune/surtune/internal/format/text"
)

// MaxField is the most numbers that a field may hold.
const MaxField = arrays.MaxValues

// Status says whether an output was read, or why not.
type Status int

// The statuses. After NoMatch and NotWritten the program gave no such output;
// after the later ones it gave one that cannot be used.
const (
	OK         Status = iota
	NoMatch           // no such line, table or JSON path
	NotWritten        // the file is absent, unreadable or left from before the run
	NotANumber
	NotFinite
	TooLarge   // beyond MaxMatch or MaxField
	Unreadable // a damaged file, or a table whose rows are in doubt
)

// Line is a line of a program's output, safe to print.
type Line struct {
	Place  string // stdout, stderr or a file's name
	Number int    // from 1; 0 means no line
	Text   string
}

func (l Line) String() string {
	if l.Number == 0 && l.Text == "" {
		return l.Place
	}
	return fmt.Sprintf("%s:%d: %s", l.Place, l.Number, l.Text)
}

// Result is what one rule read.
type Result struct {
	Name    string
	Status  Status
	Value   float64   // if Status is OK and Field is nil
	Field   []float64 // if Status is OK and the output is a field
	Line    Line      // the last line that counted, or the one at fault
	Closest Line      // after NoMatch, the printed line most like the one sought, if any
	Problem string    // unless Status is OK, why, with the line; it does not name the output

	// RowLength is the number of values in each row of a field that has two dimensions, and otherwise 0.
	RowLength int
}

// Found reports whether the program gave this output at all, usable or not.
func (r Result) Found() bool { return r.Status != NoMatch && r.Status != NotWritten }

// tally combines the finds of one rule, in order, as its pick says.
type tally struct {
	pick    Pick
	finds   int
	count   int
	values  []float64 // of the one find that counts, or of all for All
	total   float64   // the least, greatest or sum so far
	width   int       // the values of each find, or 0 if their numbers differ
	field   bool
	status  Status
	culprit string
}

// find is one match, cell or JSON value.
type find struct {
	values  []float64
	field   bool
	status  Status
	culprit string // the text at fault; after Unreadable, the problem
}

// add reports whether f now decides the result, so that its line is the one to show.
func (t *tally) add(f find) bool {
	switch {
	case t.pick == Last:
		*t = tally{pick: Last, values: t.values[:0]}
	case t.pick == First && t.finds > 0, t.status != OK:
		return false
	}
	t.finds++
	if t.finds == 1 {
		t.width = len(f.values)
	} else if t.width != len(f.values) {
		t.width = 0
	}
	t.status, t.culprit = f.status, f.culprit
	decides := t.pick != Min && t.pick != Max || f.status != OK
	if t.pick == Last || t.pick == First || t.pick == All {
		t.values, t.field = append(t.values, f.values...), f.field || t.pick == All
		if len(t.values) > MaxField {
			t.values, t.status = nil, TooLarge
		}
		return true
	}
	for _, v := range f.values {
		switch {
		case t.pick == Sum || t.pick == Mean:
			t.total += v
		case t.count == 0 || t.pick == Min && v < t.total || t.pick == Max && v > t.total:
			t.total, decides = v, true
		}
		t.count++
	}
	return decides
}

func (t *tally) result(line Line) Result {
	r := Result{Status: t.status, Line: line}
	switch {
	case t.finds == 0:
		return Result{Status: NoMatch}
	case t.status == NotANumber:
		r.Problem = fmt.Sprintf("%.60q is not a number%s", clean(t.culprit), whyNoNumber(t.culprit))
	case t.status == NotFinite:
		r.Problem = clean(t.culprit) + " is not a finite number"
	case t.status == Unreadable:
		r.Problem = clean(t.culprit)
	case t.status == TooLarge:
		r.Problem = fmt.Sprintf("too large: a match may span %d MB, and a field hold %d numbers", MaxMatch>>20, MaxField)
	case math.IsInf(t.total, 0):
		r.Status, r.Problem = NotFinite, "the sum overflows"
	case t.field:
		r.Field = t.values
		if t.finds > 1 && t.width > 1 {
			r.RowLength = t.width
		}
	case len(t.values) > 0:
		r.Value = t.values[0]
	case t.pick == Mean:
		r.Value = t.total / float64(t.count)
	default:
		r.Value = t.total
	}
	return r
}

// addNumber appends a word's value to the find, or notes the first fault.
func (f *find) addNumber(word string) {
	v, ok := text.Number(word)
	switch {
	case f.status != OK:
	case !ok:
		f.status, f.culprit = NotANumber, word
	case math.IsNaN(v) || math.IsInf(v, 0):
		f.status, f.culprit = NotFinite, word
	default:
		f.values = append(f.values, v)
	}
}

// addValue is addNumber for a place where true and false may stand for 1 and 0.
func (f *find) addValue(word string) {
	switch word {
	case "true":
		word = "1"
	case "false":
		word = "0"
	}

	f.addNumber(word)
}

// parseNumbers reads a number, or several parted by spaces or commas and
// perhaps in brackets.
func parseNumbers(s string) (f find) {
	s = WithoutEscapes(s)
	listed := strings.Contains(s, "[")
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(";[]{}|", r)
	}) {
		word = strings.Trim(word, `,"'`)
		if !strings.HasSuffix(word, "(ind)") {
			word = strings.Trim(word, "()")
		}
		if !listed && commaInNumber(word) {
			f.addNumber(word)
			continue
		}
		for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == ',' }) {
			f.addNumber(part)
		}
	}
	if f.status == OK && len(f.values) == 0 {
		f.status, f.culprit = NotANumber, s
	}
	f.field = len(f.values) > 1
	return f
}

// commaInNumber reports whether word may be one number, as 1,5 and 1,234,567.8
// may, which must not pass for a list.
func commaInNumber(word string) bool {
	whole, _, _ := strings.Cut(word, ".")
	groups := strings.Split(whole, ",")
	if len(groups) < 2 || strings.Count(word, ",") >= len(groups) {
		return false
	}
	if len(groups) == 2 && whole == word {
		return true
	}
	for _, g := range groups[1:] {
		if len(g) != 3 {
			return false
		}
	}
	return true
}

// whyNoNumber names the cause where a program meant to print a number. It gives "" for other text.
func whyNoNumber(printed string) string {
	_, withPoint := text.Number(strings.Replace(printed, ",", ".", 1))
	switch {
	case len(printed) > 1 && strings.Trim(printed, "*") == "":
		return ", but Fortran's mark for one that is too wide for its format"
	case withPoint && strings.Contains(printed, ","):
		return "; if the comma comes from the program's locale, set LC_ALL: C under `env:`"
	}
	return ""
}
