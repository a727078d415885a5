// Package script puts values into a bash script so that they stay data.
//
// In a run, no value enters the script's own text. It is assigned, in quotes, to a
// variable on the first line, and its place in the script becomes a reference to
// that variable in the form that the quoting around it calls for. Where the script
// itself evaluates text, as eval and arithmetic do, only harmless values are let in.
package script

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Script is a parsed script with holes for values, numbered from 0.
type Script struct {
	source string // with a Placeholder for each hole
	holes  []hole
	words  []Word
	// unquotings turn quoted here-documents with holes into plain ones of the same content.
	unquotings []replacement
	// computes says that bash evaluates some text as a number or a name, and with it any [subscript].
	computes bool
}

// hole is the place of one value.
type hole struct {
	span
	found   bool
	quoting quoting
	guard   guard
}

// span is a stretch of the source.
type span struct{ start, end int }

func spanOf(n syntax.Node) span { return span{int(n.Pos().Offset()), int(n.End().Offset())} }

// replacement puts text in place of a span.
type replacement struct {
	span
	text string
}

// Error is a fault at a line of the script, counted from 1.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

const variablePrefix = "surtune_"

// Placeholder gives the text that stands for a hole in the source that Parse takes.
func Placeholder(hole int) string { return "${" + variablePrefix + strconv.Itoa(hole) + "}" }

// Parse reads a script that has one hole after each of the texts but the last. Its error is an *Error.
func Parse(texts []string) (*Script, error) {
	s := &Script{}
	var b strings.Builder
	for i, text := range texts {
		b.WriteString(text)
		if i < len(texts)-1 {
			s.holes = append(s.holes, hole{span: span{b.Len(), b.Len() + len(Placeholder(i))}})
			b.WriteString(Placeholder(i))
		}
	}
	s.source = b.String()

	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(s.source), "")
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, &Error{int(fault.Pos.Line()), fault.Text + "; correct the bash on this line"}
	} else if err != nil {
		return nil, &Error{1, err.Error()}
	}
	if err := s.findQuoting(file); err != nil {
		return nil, err
	}

	s.findGuards(file)
	s.findWords(file)
	return s, nil
}

func (s *Script) errorAt(offset int, format string, args ...any) error {
	return &Error{1 + strings.Count(s.source[:offset], "\n"), fmt.Sprintf(format, args...)}
}

// holesIn gives the holes within a node.
func (s *Script) holesIn(n syntax.Node) []hole {
	place := spanOf(n)
	index := func(offset int) int {
		i, _ := slices.BinarySearchFunc(s.holes, offset, func(h hole, offset int) int { return h.start - offset })
		return i
	}
	return s.holes[index(place.start):index(max(place.start, place.end))]
}

// Value is what goes into a hole.
type Value struct {
	Name  string   // for messages
	Words []string // none, one, a flag and its value, or the switches that are on
	// Trusted says that the script's author wrote the value, as one of a list of choices.
	Trusted bool
}

// Options says how to render a script.
type Options struct {
	// Home is a folder in which the words under Borrowed are looked for, if the current folder lacks them.
	Home     string
	Borrowed []Word
	// Report makes a script that fails say at which line; see StoppedAt. Without it
	// the script is for people to read, and the simplest values are spelt out.
	Report bool
}

// Render gives the script with a value in each hole. Its lines keep their numbers. The error is an *Error.
func (s *Script) Render(values []Value, o Options) (string, error) {
	var head []string
	changes := slices.Clone(s.unquotings)
	for i, h := range s.holes {
		if problem := s.refusal(h, values[i]); problem != "" {
			return "", s.errorAt(h.start, "%s is %.80q, %s", values[i].Name, strings.Join(values[i].Words, " "), problem)
		}
		if text, simple := s.spellOut(h, values[i].Words); simple && !o.Report {
			changes = append(changes, replacement{h.span, text})
			continue
		}
		assignments, reference := h.quoting.refer(variablePrefix+strconv.Itoa(i), values[i].Words)
		head = append(head, "export "+assignments+"; ")
		changes = append(changes, replacement{h.span, reference})
	}

	if len(o.Borrowed) > 0 {
		head = append(head, fmt.Sprintf(pathFunction, quote(o.Home)))
	}
	for _, w := range o.Borrowed {
		changes = append(changes,
			replacement{span{w.start, w.start}, `"$(surtune_path `}, replacement{span{w.end, w.end}, `)"`})
	}
	if o.Report {
		head = append(head, reportTraps)
	}
	return strings.Join(head, "") + replace(s.source, changes), nil
}

// pathFunction decides only when a word is reached, since an earlier line may have made the file.
// It is exported for the sake of any function that the script exports.
const pathFunction = `surtune_path() { local p=%s/"$1"; [[ ! -e $1 && -e $p ]] || p=$1; printf %%s "$p"; }; ` +
	`export -f surtune_path; `

// reportTraps tells of a failure that ends the script: not of one in a subshell, or after `set +e`.
const reportTraps = `surtune_stop() { (($1 == 0 || BASH_SUBSHELL)) || echo "` + stopped + `$2" >&2; }; ` +
	`exit() { local code=${1-$?}; surtune_stop "$code" "$BASH_LINENO"; builtin exit "$code"; }; ` +
	`set -E; trap '[[ $- != *e* ]] || surtune_stop 1 "$LINENO"' ERR; `

const stopped = "script: stopped at line "

// StoppedAt finds in the end of a failed script's stderr the line at which it stopped, or gives 0.
func StoppedAt(stderr string) (line int) {
	found := regexp.MustCompile(`(?m)` + stopped + `(\d+)$`).FindStringSubmatch(stderr)
	if found != nil {
		line, _ = strconv.Atoi(found[1])
	}
	return line
}

func replace(source string, changes []replacement) string {
	slices.SortStableFunc(changes, func(a, b replacement) int { return cmp.Or(a.start-b.start, a.end-b.end) })

	var b strings.Builder
	done := 0
	for _, c := range changes {
		b.WriteString(source[done:c.start])
		b.WriteString(c.text)
		done = c.end
	}
	return b.String() + source[done:]
}

// quote writes text as one word on one line.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "\n", `'$'\n''`).Replace(text) + "'"
}
