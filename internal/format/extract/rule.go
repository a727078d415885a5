// Package extract reads a program's results from its streams and files, in
// constant memory, and finds the line that explains a crash.
//
// Each way to read an output has a file here, and a row in methods.
package extract

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
)

// Source is where an output is read.
type Source string

// The sources.
const (
	Stdout Source = "stdout"
	Stderr Source = "stderr"
	File   Source = "file"
)

// Pick says what to make of several matches, rows or elements.
type Pick string

// The picks. Min, Max, Mean and Sum cover every number found; All gives them
// as a field.
const (
	Last  Pick = "last"
	First Pick = "first"
	Min   Pick = "min"
	Max   Pick = "max"
	Mean  Pick = "mean"
	Sum   Pick = "sum"
	All   Pick = "all"
)

// Rule says how to read one output. It has one of Match, Column and JSON, or else its File is an array file.
type Rule struct {
	Name string
	From Source // by default File if there is one, else Stdout
	File string // relative to the run's folder; of a glob, the newest match that the run wrote is read

	Match string // a pattern in which ^ and $ match at each line
	Group int    // by default the first group that took part, else the whole match

	Column string // a number from 1, or a name in the table's header
	Header string // a pattern for the line that starts the table
	Last   int    // keeps only this many rows, from the end

	JSON string // a path such as a.b[2].c

	Array string // chooses among those of an array file

	Pick Pick // by default All for a column or an array, else the last match or document
}

// GivesField reports whether a rule gives as many numbers as the output happens to hold.
// A JSON path does so only if it leads to an array, which the rule cannot tell.
func (r Rule) GivesField() bool {
	return r.Pick == All || r.Pick == "" && r.Match == "" && r.JSON == "" && r.Last != 1
}

// RuleError is a fault in a rule. The caller adds the file, line and output.
type RuleError struct {
	Key     string // the spec's key at fault, in lower case; "" for the whole rule
	Message string
}

func (e *RuleError) Error() string { return e.Message }

func ruleErrorf(key, format string, args ...any) error {
	return &RuleError{Key: key, Message: fmt.Sprintf(format, args...)}
}

// Compiled is a checked rule, with From filled in. Many runs may share it.
type Compiled struct {
	Rule

	method  *method
	locator locator
}

// Compile checks a rule. Its error is a *RuleError.
func Compile(rule Rule) (*Compiled, error) {
	c := &Compiled{Rule: rule}
	err := c.checkSource()
	if err != nil {
		return nil, err
	}

	c.method, err = chooseMethod(c.Rule)
	if err != nil {
		return nil, err
	}
	if err := c.checkPick(); err != nil {
		return nil, err
	}

	c.locator, err = c.method.compile(c.Rule)
	if err != nil {
		return nil, err
	}

	return c, nil
}

func (c *Compiled) checkSource() error {
	if c.From == "" {
		c.From = Stdout
		if c.File != "" {
			c.From = File
		}
	}
	switch {
	case c.From == File && c.File == "":
		return ruleErrorf("from", "from: file needs the file's name; add file: NAME")
	case c.From == File && !filepath.IsLocal(c.File):
		return ruleErrorf("file",
			"file %q is outside the run's folder, where runs would overwrite each other; name it relative to that folder",
			c.File)
	case c.From == File:
		c.File = filepath.Clean(c.File)
	case c.File != "":
		return ruleErrorf("from", "from: %s and file: %s name two places; remove one", c.From, c.File)
	}
	return oneOf("from", string(c.From), string(Stdout), string(Stderr), string(File))
}

func (c *Compiled) checkPick() error {
	if c.Pick == "" {
		return nil
	}

	return oneOf("pick", string(c.Pick), string(Last), string(First), string(Min), string(Max), string(Mean),
		string(Sum), string(All))
}

func oneOf(key, value string, known ...string) error {
	if slices.Contains(known, value) {
		return nil
	}
	if near := text.Nearest(value, known); near != "" {
		return ruleErrorf(key, "unknown %s %q; did you mean %q?", key, value, near)
	}
	return ruleErrorf(key, "unknown %s %q; use one of %s", key, value, strings.Join(known, ", "))
}

// place names the rule's source in messages.
func (c *Compiled) place() string {
	if c.From == File {
		return c.File
	}
	return string(c.From)
}

// Needs reports whether anything is read from a stream. One that is not
// needed may bypass the Reader, though Cause is then blind to it.
func Needs(stream Source, rules []*Compiled, failOn *Pattern) bool {
	return failOn != nil || slices.ContainsFunc(rules, func(c *Compiled) bool { return c.From == stream })
}
