package extract

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/arrays"
)

// byArray reads an array file, which needs no pattern.
type byArray struct{ rule Rule }

// textExtensions are those of files that need a pattern, a column or a path. Any other may be an array file, as
// OpenFOAM's alpha.water is.
var textExtensions = []string{".txt", ".dat", ".csv", ".tsv", ".log", ".out", ".xvg", ".json", ".xlsx"}

func isArray(rule Rule) bool {
	return rule.Array != "" ||
		rule.File != "" && !slices.Contains(textExtensions, strings.ToLower(filepath.Ext(rule.File)))
}

// MissingTool says which program the rule's file is going to need and the PATH lacks, or gives nil.
func (c *Compiled) MissingTool() error {
	if _, reads := c.locator.(byArray); !reads {
		return nil
	}

	return arrays.MissingTool(c.File)
}

func compileArray(rule Rule) (locator, error) {
	if rule.File == "" {
		return nil, ruleErrorf("array", "an array is read from a file; add file: NAME")
	}

	return byArray{rule}, nil
}

func (byArray) words() string { return "" }

func (b byArray) newExtractor() extractor { return &arrayReader{rule: b.rule} }

// arrayReader is a fileReader.
type arrayReader struct {
	rule  Rule
	array arrays.Array
}

func (r *arrayReader) readFile(path string) (err error) {
	r.array, err = arrays.Read(path, r.rule.Array)
	if errors.Is(err, arrays.ErrNoFormat) {
		return fmt.Errorf("%w, or it is cut short; to read text, add match: PATTERN, column: N or json: PATH", err)
	}

	return err
}

// result treats the array as a column of its values: a missing one counts only where the pick needs it.
func (r *arrayReader) result() Result {
	a, t := r.array, tally{pick: cmp.Or(r.rule.Pick, All)}
	if a.Uniform && t.pick == Sum {
		return Result{Status: Unreadable, Problem: "a uniform field does not say how many cells there are to sum; " +
			"use pick: mean"}
	}

	for i := range a.Values {
		if !a.IsAbsent(i) || t.pick == All || t.pick == Last {
			t.add(arrayValue(a, i))
		}
	}
	if t.finds == 0 {
		return Result{Status: Unreadable, Problem: "every value is marked as missing"}
	}

	result := t.result(Line{})
	if result.Field != nil {
		result.RowLength = a.RowLength()
	}

	return result
}

func arrayValue(a arrays.Array, i int) find {
	switch x := a.Values[i]; {
	case a.IsAbsent(i):
		return find{status: Unreadable, culprit: fmt.Sprintf(
			"value %d of %d is a fill value, or is marked as missing; for the others, use pick", i+1, len(a.Values))}
	case math.IsNaN(x) || math.IsInf(x, 0):
		return find{status: NotFinite, culprit: fmt.Sprintf("%v, value %d of %d,", x, i+1, len(a.Values))}
	}

	return find{values: a.Values[i : i+1]}
}

// readArrayField returns an array that must have a finite number in each place.
func readArrayField(path, name string) ([]float64, error) {
	a, err := arrays.Read(path, name)
	if err != nil {
		return nil, err
	}

	for i := range a.Values {
		if arrayValue(a, i).status != OK {
			return nil, fmt.Errorf("%s: value %d of %d is missing or is not a finite number; a field needs a number "+
				"in each place", path, i+1, len(a.Values))
		}
	}

	return a.Values, nil
}
