package knobtree

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Python gives a module whose function `choose` gives a dictionary of the knobs.
func (t *Tree) Python() string {
	c := t.newCode(syntax{
		reserved: "and as assert async await break class continue def del elif else except False finally for from " +
			"global if import in is knobs lambda None nonlocal not or pass raise return True try while with yield",
		booleans: [2]string{"False", "True"}, exponent: "e", quote: strconv.QuoteToASCII,
		equalText: "%s == %s", equalBoolean: "%s == %s", ifThen: "if %s:", orElse: "else:",
	})

	c.linef(0, "# %s\n\n", Mark)
	c.linef(0, "def choose(%s):", strings.Join(c.parameters(c.name), ", "))
	c.linef(1, "knobs = {}")
	c.body(1, func(k spec.Variable, value record.Value) string {
		return fmt.Sprintf("knobs[%s] = %s", c.quote(k.Name), c.literal(kindOf(k), value))
	}, "pass")
	c.linef(1, "return knobs")
	return c.String()
}

// C gives a header, for C++ too, whose function APP_choose gives a struct APP_knobs.
func (t *Tree) C() string {
	c := t.newCode(syntax{
		reserved: "alignas alignof and asm auto bool break case catch char class const constexpr continue default delete " +
			"do double else enum errno explicit export extern false float for friend goto if inline int knobs linux long " +
			"mutable namespace new not NULL nullptr operator or private protected public register restrict return short " +
			"signed sizeof static strcmp struct switch template this throw true try typedef typename typeof union unix " +
			"unsigned using virtual void volatile while xor",
		booleans: [2]string{"false", "true"}, exponent: "e", quote: quoteC,
		equalText: "strcmp(%s, %s) == 0", equalBoolean: "%s == %s", ifThen: "if (%s) {", orElse: "} else {", endIf: "}",
	})
	declare := func(v spec.Variable) string {
		types := map[kind]string{integerKind: "int ", realKind: "double ", booleanKind: "bool ", textKind: "const char *"}
		return types[kindOf(v)] + c.name(v)
	}

	c.linef(0, "/* %s */", Mark)
	c.linef(0, "#ifndef %[1]s_KNOBS_H\n#define %[1]s_KNOBS_H\n", strings.ToUpper(c.prefix))
	c.linef(0, "#include <stdbool.h>\n#include <string.h>\n\ntypedef struct {")
	for _, k := range c.knobs {
		c.linef(1, "%s;", declare(k))
	}
	c.linef(0, "} %s_knobs;\n", c.prefix)

	parameters := cmp.Or(strings.Join(c.parameters(declare), ", "), "void")
	c.linef(0, "static inline %[1]s_knobs %[1]s_choose(%[2]s)\n{", c.prefix, parameters)
	c.linef(1, "%s_knobs knobs;", c.prefix)
	for _, v := range c.inputs {
		c.linef(1, "(void)%s;", c.name(v))
	}
	c.body(1, func(k spec.Variable, value record.Value) string {
		return fmt.Sprintf("knobs.%s = %s;", c.name(k), c.literal(kindOf(k), value))
	}, "/* the defaults */")
	c.linef(1, "return knobs;\n}\n\n#endif")
	return c.String()
}

// quoteC escapes in octal, since C's \x takes in any digits that follow.
func quoteC(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?`, b) >= 0 {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

// Fortran gives the module APP_tuning, whose function APP_choose gives a type(APP_knobs).
func (t *Tree) Fortran() string {
	c := t.newCode(syntax{
		reserved: "char knobs", booleans: [2]string{".false.", ".true."}, exponent: "d", quote: quoteFortran,
		equalText: "%s == %s", equalBoolean: "%s .eqv. %s", ifThen: "if (%s) then", orElse: "else", endIf: "end if",
	})
	typeOf := func(v spec.Variable, length string) string {
		return map[kind]string{
			integerKind: "integer", realKind: "double precision", booleanKind: "logical",
			textKind: "character(len=" + length + ")",
		}[kindOf(v)]
	}

	c.linef(0, "! %s\nmodule %s_tuning", Mark, c.prefix)
	c.linef(1, "implicit none\n")
	c.linef(1, "type :: %s_knobs", c.prefix)
	for _, k := range c.knobs {
		longest := 1
		for _, choice := range k.Choices {
			longest = max(longest, len(choice.Text))
		}
		c.linef(2, "%s :: %s", typeOf(k, strconv.Itoa(longest)), c.name(k))
	}
	c.linef(1, "end type\n\ncontains\n")

	c.linef(1, "pure function %s_choose(%s) result(knobs)", c.prefix, strings.Join(c.parameters(c.name), ", "))
	for _, v := range c.inputs {
		c.linef(2, "%s, intent(in) :: %s", typeOf(v, "*"), c.name(v))
	}
	c.linef(2, "type(%s_knobs) :: knobs\n", c.prefix)
	c.body(2, func(k spec.Variable, value record.Value) string {
		return fmt.Sprintf("knobs%%%s = %s", c.name(k), c.literal(kindOf(k), value))
	}, "! the defaults")
	c.linef(1, "end function\nend module")
	return continued(c.String())
}

func quoteFortran(text string) string {
	quoted := []byte{'\''}
	for _, b := range []byte(strings.ReplaceAll(text, "'", "''")) {
		if b < ' ' || b > '~' || b == '\\' || b == '&' {
			quoted = fmt.Appendf(quoted, "' // char(%d) // '", b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + "'"
}

// continued breaks the lines that are too long for Fortran. With & on both sides, that may be anywhere.
func continued(source string) string {
	const width = 128
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		var parts []string
		for part := range slices.Chunk([]byte(line), width) {
			parts = append(parts, string(part))
		}
		lines[i] = strings.Join(parts, "&\n&")
	}
	return strings.Join(lines, "\n")
}
