package arrays

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
)

var ncdump = tool{name: "ncdump", format: "NetCDF", debian: "netcdf-bin", conda: "libnetcdf"}

// fullPrecision is the digits that keep a float and a double whole.
const fullPrecision = "-p9,17"

// cdlName is a name in CDL, the language that ncdump prints, which escapes marks with a backslash.
const cdlName = `((?:\\.|[^\s\\():=,])+)`

// The lines of CDL, trimmed.
var (
	cdlGroup     = text.LazyRegexp(`^group: ` + cdlName + ` \{$`)
	cdlDimension = text.LazyRegexp(`^` + cdlName + ` = (?:UNLIMITED ; // \()?(\d+)`)
	cdlVariable  = text.LazyRegexp(`^(u?(?:byte|short|int|int64)|float|double) ` + cdlName + `(?:\((.*)\))? ;$`)
	cdlAttribute = text.LazyRegexp(`^(?:string )?` + cdlName + ` ?:(\w+) = (.*) ;$`)
	cdlEscape    = text.LazyRegexp(`\\(.)`)
	cdlData      = text.LazyRegexp(`(?m)^ *data:\n\n *` + cdlName + ` =`)
)

// variable is a NetCDF variable of numbers.
type variable struct {
	kind       string // such as short or double
	shape      []int
	attributes map[string]string
}

func readNetCDF(f file, name string) (Array, error) {
	header, err := ncdump.run("-h", fullPrecision, f.path)
	if err != nil {
		return Array{}, err
	}

	names, variables := parseCDL(header)
	name, err = choose(name, names)
	if err != nil {
		return Array{}, err
	}
	v := variables[name]
	count, err := size(v.shape...)
	if err != nil || count == 0 {
		return Array{}, err
	}

	// ncdump takes no path for a variable of the root group. It prints that one before others of its name.
	if strings.Contains(name, "/") {
		name = "/" + name
	}
	printed, err := ncdump.run(fullPrecision, "-v", strings.ReplaceAll(name, ",", `\,`), f.path)
	if err != nil {
		return Array{}, err
	}

	a, err := v.parse(printed)
	a.Shape = v.shape
	if err == nil && len(a.Values) != count {
		err = wrongCount(len(a.Values), count)
	}

	return a, err
}

// parseCDL lists the variables of numbers in a header, by paths such as ocean/T.
func parseCDL(header string) (names []string, variables map[string]variable) {
	variables = map[string]variable{}
	lengths := map[string]int{}
	var groups []string
	path := func(name string) string { return cdlPath(groups, name) }

	for line := range strings.Lines(header) {
		line = strings.TrimSpace(line)
		if m := cdlGroup().FindStringSubmatch(line); m != nil {
			groups = append(groups, m[1])
		} else if strings.HasPrefix(line, "} // group ") && len(groups) > 0 {
			groups = groups[:len(groups)-1]
		} else if m := cdlDimension().FindStringSubmatch(line); m != nil {
			lengths[path(m[1])], _ = strconv.Atoi(m[2]) // too many digits give the largest int
		} else if m := cdlVariable().FindStringSubmatch(line); m != nil {
			names = append(names, path(m[2]))
			variables[path(m[2])] = variable{m[1], cdlShape(m[3], groups, lengths), map[string]string{}}
		} else if m := cdlAttribute().FindStringSubmatch(line); m != nil && variables[path(m[1])].attributes != nil {
			variables[path(m[1])].attributes[m[2]] = m[3]
		}
	}

	return names, variables
}

func cdlPath(groups []string, name string) string {
	path := strings.Join(append(slices.Clip(groups), name), "/")

	return strings.TrimPrefix(cdlEscape().ReplaceAllString(path, "$1"), "/")
}

// cdlShape looks for each dimension in the variable's group, and then in those around it.
func cdlShape(dimensions string, groups []string, lengths map[string]int) (shape []int) {
	if dimensions == "" {
		return nil
	}

	for name := range strings.SplitSeq(dimensions, ", ") {
		for depth := len(groups); depth >= 0; depth-- {
			if length, ok := lengths[cdlPath(groups[:depth], name)]; ok {
				shape = append(shape, length)
				break
			}
		}
	}

	return shape
}

// parse reads the first data that ncdump printed, and unpacks it as the CF conventions say.
func (v variable) parse(printed string) (Array, error) {
	p, err := v.packing()
	if err != nil {
		return Array{}, err
	}

	var data string
	if start := cdlData().FindStringIndex(printed); start != nil {
		data, _, _ = strings.Cut(printed[start[1]:], ";")
	}

	var a Array
	for word := range strings.FieldsFuncSeq(data, isSeparator) {
		if word == "_" { // the fill value
			a.Values, a.Absent = append(a.Values, math.NaN()), append(a.Absent, true)
			continue
		}

		x, err := v.stored(word)
		if err != nil {
			return Array{}, err
		}
		a.Values, a.Absent = append(a.Values, x*p.scale+p.offset), append(a.Absent, p.excludes(x))
	}

	return a, nil
}

// stored reads a number of the variable's own type.
func (v variable) stored(word string) (float64, error) {
	x, err := cdlNumber(word)
	switch {
	case v.kind == "float":
		return float64(float32(x)), err
	case x < 0 && strings.EqualFold(v.attributes["_Unsigned"], `"true"`):
		return x + map[string]float64{"byte": 1 << 8, "short": 1 << 16, "int": 1 << 32, "int64": 1 << 64}[v.kind], err
	}

	return x, err
}

// cdlNumber reads a number whose suffix may give its type, as in 7s or 0.5f.
func cdlNumber(word string) (float64, error) {
	x, err := parseNumber(strings.TrimRight(word, "bBsSuULf"))
	if strings.HasSuffix(word, "f") {
		x = float64(float32(x))
	}

	return x, err
}

// packing says which stored values are missing, and what the others mean.
type packing struct {
	scale, offset float64
	low, high     float64
	missing       []float64
}

func (p packing) excludes(x float64) bool {
	return x < p.low || x > p.high ||
		slices.ContainsFunc(p.missing, func(m float64) bool { return m == x || math.IsNaN(m) && math.IsNaN(x) })
}

func (v variable) packing() (packing, error) {
	var fault error
	numbers := func(attribute string, parse func(string) (float64, error), otherwise ...float64) (values []float64) {
		for word := range strings.FieldsFuncSeq(v.attributes[attribute], isSeparator) {
			x, err := parse(strings.Trim(word, `"`))
			if err != nil {
				fault = fmt.Errorf("the variable's %s is %.40q, which is not a number", attribute, word)
			}
			values = append(values, x)
		}

		return append(values, otherwise...)
	}

	p := packing{
		scale:   numbers("scale_factor", cdlNumber, 1)[0],
		offset:  numbers("add_offset", cdlNumber, 0)[0],
		low:     numbers("valid_min", v.stored, math.Inf(-1))[0],
		high:    numbers("valid_max", v.stored, math.Inf(1))[0],
		missing: numbers("missing_value", v.stored),
	}
	if limits := numbers("valid_range", v.stored); len(limits) == 2 {
		p.low, p.high = limits[0], limits[1]
	}

	return p, fault
}
