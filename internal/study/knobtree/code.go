package knobtree

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Mark stands in the first line of every file that a tree is written to.
const Mark = "Written by surtune export: the tuned knobs, as a decision tree."

// kind is the type that an input or knob has in code.
type kind uint8

const (
	integerKind kind = iota
	realKind
	booleanKind
	textKind
)

func kindOf(v spec.Variable) kind {
	whole := func(x float64) bool { return x == math.Trunc(x) && math.Abs(x) <= math.MaxInt32 }
	every := func(holds func(record.Value) bool) bool {
		return !slices.ContainsFunc(v.Choices, func(c record.Value) bool { return !holds(c) })
	}

	switch {
	case v.Shape == spec.Integer && whole(v.Min) && whole(v.Max):
		return integerKind
	case v.Shape != spec.List:
		return realKind
	case every(func(c record.Value) bool { return c.Kind == record.KindBool }):
		return booleanKind
	case !v.Numeric():
		return textKind
	case every(func(c record.Value) bool { return whole(c.Number) && !strings.ContainsAny(c.Text, ".eE") }):
		return integerKind
	}
	return realKind
}

// syntax is how a language writes values and branches.
type syntax struct {
	reserved string // words that cannot be names, parted by spaces
	booleans [2]string
	exponent string // the letter before that of a double
	quote    func(string) string

	// These are formats. The first two take a name and a value, and the third such a condition.
	equalText, equalBoolean string
	ifThen, orElse, endIf   string
}

// code is a source file under way.
type code struct {
	*Tree
	syntax
	strings.Builder
	prefix string            // of the names that the file defines
	names  map[string]string // of the inputs and knobs in code
}

var unportable = regexp.MustCompile(`[^A-Za-z0-9]+`)

// portable gives a name that all the languages take.
func portable(name string) string {
	const longest = 40
	name = strings.Trim(unportable.ReplaceAllString(name, "_"), "_")
	if name == "" || name[0] <= '9' {
		name = "x" + name
	}
	return name[:min(len(name), longest)]
}

func (t *Tree) newCode(s syntax) *code {
	c := &code{Tree: t, syntax: s, prefix: portable(t.app), names: map[string]string{}}
	taken := append(strings.Fields(s.reserved), c.prefix+"_knobs", c.prefix+"_choose", c.prefix+"_tuning")
	for _, v := range slices.Concat(t.inputs, t.knobs) {
		name := portable(v.Name)
		// Fortran takes N and n for one name.
		for slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }) {
			name += "_"
		}
		c.names[v.Name], taken = name, append(taken, name)
	}
	return c
}

func (c *code) linef(depth int, format string, args ...any) {
	c.WriteString(strings.Repeat("    ", depth) + fmt.Sprintf(format, args...) + "\n")
}

// parameters lists the inputs, each as declare writes it.
func (c *code) parameters(declare func(v spec.Variable) string) (list []string) {
	for _, v := range c.inputs {
		list = append(list, declare(v))
	}
	return list
}

func (c *code) name(v spec.Variable) string { return c.names[v.Name] }

func (c *code) literal(k kind, value record.Value) string {
	switch {
	case k == textKind:
		return c.quote(value.Text)
	case k == booleanKind && value.Text == "true":
		return c.booleans[1]
	case k == booleanKind:
		return c.booleans[0]
	case k == integerKind:
		return strconv.Itoa(int(math.Floor(value.Number)))
	}

	digits, exponent, scaled := strings.Cut(strconv.FormatFloat(value.Number, 'g', -1, 64), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	switch {
	case scaled:
		return digits + c.exponent + exponent
	case c.exponent != "e":
		return digits + c.exponent + "0"
	}
	return digits
}

func (c *code) condition(q question) string {
	k := kindOf(q.input)
	format := map[kind]string{
		integerKind: "%s <= %s", realKind: "%s <= %s", booleanKind: c.equalBoolean, textKind: c.equalText,
	}[k]
	return fmt.Sprintf(format, c.name(q.input), c.literal(k, q.value))
}

// branches writes a subtree. Its leaves call assign for each knob that is not at its default, or else hold idle.
func (c *code) branches(n *node, depth int, assign func(knob spec.Variable, value record.Value) string, idle string) {
	if n.yes != nil {
		c.linef(depth, c.ifThen, c.condition(n.question))
		c.branches(n.yes, depth+1, assign, idle)
		c.linef(depth, "%s", c.orElse)
		c.branches(n.no, depth+1, assign, idle)
		if c.endIf != "" {
			c.linef(depth, "%s", c.endIf)
		}
		return
	}

	before := c.Len()
	for _, k := range c.knobs {
		if value := c.settings[n.setting][k.Name]; value.Key() != k.Default.Key() {
			c.linef(depth, "%s", assign(k, value))
		}
	}
	if c.Len() == before {
		c.linef(depth, "%s", idle)
	}
}

// body writes the defaults, and then the tree that changes them.
func (c *code) body(depth int, assign func(knob spec.Variable, value record.Value) string, idle string) {
	for _, k := range c.knobs {
		c.linef(depth, "%s", assign(k, *k.Default))
	}
	c.linef(0, "")
	c.branches(c.root, depth, assign, idle)
}
