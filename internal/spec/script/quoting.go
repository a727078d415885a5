package script

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is the kind of text around a hole.
type quoting uint8

const (
	unquoted     quoting = iota
	argument             // unquoted, and a whole word of a command
	unsplit              // in double quotes, a here-document, arithmetic or a comment
	singleQuoted         // in '...'
	dollarQuoted         // in $'...'
)

// refer gives the assignments that hold a hole's words, and the text that yields them there.
func (q quoting) refer(variable string, words []string) (assignments, reference string) {
	value := strings.Join(words, " ")
	assignments, reference = variable+"="+quote(value), "${"+variable+"}"
	switch {
	case q == argument && len(words) > 1:
		var assigned, references []string
		for i, word := range words {
			assigned = append(assigned, fmt.Sprintf("%s_%d=%s", variable, i, quote(word)))
			references = append(references, fmt.Sprintf(`"${%s_%d}"`, variable, i))
		}
		return strings.Join(assigned, " "), strings.Join(references, " ")
	case q == unsplit, q == argument && value == "":
		return assignments, reference
	case q == singleQuoted:
		return assignments, `'"` + reference + `"'`
	case q == dollarQuoted:
		return assignments, `'"` + reference + `"$'`
	}
	return assignments, `"` + reference + `"`
}

// spellOut gives a value as it can stand in the script's own text, if it is a plain argument or a number on its own.
func (s *Script) spellOut(h hole, words []string) (text string, simple bool) {
	text = strings.Join(words, " ")
	before := s.source[:h.start]
	stem := strings.TrimRightFunc(before, func(r rune) bool { return r == '=' || r != ':' && plain(string(r)) })
	switch {
	case text == "" || slices.ContainsFunc(words, func(w string) bool { return !plain(w) }):
		return "", false
	case strings.IndexAny(s.source[h.end:], "<>") == 0: // it could be taken for a stream's number
		return "", false
	case h.quoting == argument:
		return text, !syntax.IsKeyword(text)
	}

	_, err := strconv.ParseFloat(text, 64)
	startsWord := strings.LastIndexAny(stem, ` "'(`) == len(stem)-1 || stem != before && strings.HasSuffix(stem, "\n")
	return text, err == nil && startsWord
}

// walk visits each node with the nodes above it, the nearest last.
func walk(root syntax.Node, visit func(n syntax.Node, above []syntax.Node)) {
	var above []syntax.Node
	syntax.Walk(root, func(n syntax.Node) bool {
		if n == nil {
			above = above[:len(above)-1]
			return true
		}
		visit(n, above)
		above = append(above, n)
		return true
	})
}

// findQuoting learns the quoting of each hole, and refuses a hole where bash would not expand a variable.
func (s *Script) findQuoting(file *syntax.File) (err error) {
	mark := func(n syntax.Node, q quoting) {
		holes := s.holesIn(n)
		for i := range holes {
			holes[i].found, holes[i].quoting = true, q
		}
	}
	walk(file, func(n syntax.Node, above []syntax.Node) {
		switch n := n.(type) {
		case *syntax.Comment:
			mark(n, unsplit)
		case *syntax.SglQuoted:
			mark(n, map[bool]quoting{false: singleQuoted, true: dollarQuoted}[n.Dollar])
		case *syntax.ParamExp:
			if h := s.holeAt(n); h != nil {
				h.found, h.quoting = true, quotingOf(n, above)
			}
		case *syntax.Redirect:
			if n.Hdoc != nil && s.quotedDelimiter(n) && len(s.holesIn(n.Hdoc)) > 0 {
				mark(n.Hdoc, unsplit)
				err = cmp.Or(err, s.unquoteDocument(n))
			}
		case *syntax.Word:
			err = cmp.Or(err, s.checkBraces(n, above))
		}
	})

	for _, h := range s.holes {
		escaped := h.quoting == dollarQuoted && trailingBackslashes(s.source[:h.start])%2 == 1
		if err == nil && (!h.found || escaped) {
			err = s.errorAt(h.start, `a value cannot stand right after \ or $, or within a pattern such as @(a|b); `+
				`write \\ or \$ for those signs, or assign the value to a variable first`)
		}
	}
	return err
}

func trailingBackslashes(text string) int { return len(text) - len(strings.TrimRight(text, `\`)) }

// holeAt gives the hole whose placeholder an expansion is, or nil.
func (s *Script) holeAt(n *syntax.ParamExp) *hole {
	holes := s.holesIn(n)
	if n.Param == nil || !strings.HasPrefix(n.Param.Value, variablePrefix) || len(holes) != 1 {
		return nil
	}
	return &holes[0]
}

func quotingOf(n *syntax.ParamExp, above []syntax.Node) quoting {
	word, inWord := above[len(above)-1].(*syntax.Word)
	if !inWord || inArithmetic(n, above) {
		return unsplit
	}

	switch parent := above[len(above)-2].(type) {
	case *syntax.Redirect:
		if parent.Hdoc == word {
			return unsplit
		}
	case *syntax.CallExpr:
		// A test needs its operand even if that is empty.
		if name := parent.Args[0].Lit(); len(word.Parts) == 1 && name != "[" && name != "test" {
			return argument
		}
	case *syntax.WordIter:
		if len(word.Parts) == 1 {
			return argument
		}
	case *syntax.ArrayElem:
		if len(word.Parts) == 1 && parent.Index == nil {
			return argument
		}
	}
	return unquoted
}

// inArithmetic reports whether bash evaluates the text of a node as a number.
func inArithmetic(n syntax.Node, above []syntax.Node) bool {
	for _, outer := range slices.Backward(above) {
		switch outer := outer.(type) {
		case *syntax.Stmt:
			return false
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.LetClause:
			return true
		case *syntax.ParamExp:
			if slice := outer.Slice; slice != nil && (n == slice.Offset || n == slice.Length) {
				return true
			}
		}
		n = outer
	}
	return false
}

func (s *Script) text(n syntax.Node) string {
	place := spanOf(n)
	return s.source[place.start:place.end]
}

func (s *Script) quotedDelimiter(r *syntax.Redirect) bool {
	return strings.ContainsAny(s.text(r.Word), `'"\`)
}

// unquoteDocument makes a here-document expand variables, and escapes all that it holds besides the holes.
func (s *Script) unquoteDocument(r *syntax.Redirect) error {
	delimiter := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(s.text(r.Word))
	if !syntax.ValidName("_" + delimiter) {
		return s.errorAt(spanOf(r.Word).start, "a here-document with values needs a plain word as its end, such as 'EOF'")
	}
	s.unquotings = append(s.unquotings, replacement{spanOf(r.Word), delimiter})

	body, holes := spanOf(r.Hdoc), s.holesIn(r.Hdoc)
	for at := body.start; at < body.end; at++ {
		switch {
		case len(holes) > 0 && holes[0].start == at:
			at, holes = holes[0].end-1, holes[1:]
		case strings.IndexByte("\\$`", s.source[at]) >= 0:
			s.unquotings = append(s.unquotings, replacement{span{at, at}, `\`})
		}
	}
	return nil
}

// checkBraces refuses {1..N} with a hole for N, which bash would leave as it is.
func (s *Script) checkBraces(w *syntax.Word, above []syntax.Node) error {
	if r, ok := above[len(above)-1].(*syntax.Redirect); ok && r.Hdoc == w {
		return nil
	}

	var outline strings.Builder
	for _, part := range w.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			outline.WriteString(literal.Value)
		} else if expansion, ok := part.(*syntax.ParamExp); ok && s.holeAt(expansion) != nil {
			outline.WriteString("\x00")
		}
	}
	if !strings.Contains(outline.String(), "..") {
		return nil
	}

	for _, sequence := range regexp.MustCompile(`\{[-\w\x00]+(\.\.[-\w\x00]+)+\}`).FindAllString(outline.String(), -1) {
		if strings.Contains(sequence, "\x00") {
			return s.errorAt(spanOf(w).start, "bash counts {1..N} out before it has any value; write $(seq 1 N)")
		}
	}
	return nil
}
