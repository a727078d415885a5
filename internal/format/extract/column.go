package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/format/table"
)

// byColumn reads a column of the last table in a stream.
type byColumn struct {
	rule   Rule
	number int // from 1, or 0 if the column is named
	header *Pattern
}

func compileColumn(rule Rule) (locator, error) { return newByColumn(rule) }

func newByColumn(rule Rule) (*byColumn, error) {
	c := &byColumn{rule: rule}
	if rule.Last < 0 || rule.Last > MaxField {
		return nil, ruleErrorf("last", "last is %d; give a number of rows from 1 to %d", rule.Last, MaxField)
	}

	number, err := strconv.Atoi(rule.Column)
	if err == nil && number < 1 {
		return nil, ruleErrorf("column", "column is %d, but columns are counted from 1", number)
	}
	if err == nil {
		c.number = number
	}

	if rule.Header != "" {
		c.header, err = CompilePattern(rule.Header)
		if err != nil {
			return nil, ruleErrorf("header", "%v", err)
		}
	}

	return c, nil
}

func (c *byColumn) words() string {
	switch {
	case c.header != nil:
		return c.header.words
	case c.number == 0:
		return c.rule.Column
	}

	return ""
}

func (c *byColumn) newExtractor() extractor { return c.newReader() }

func (c *byColumn) newReader() *columnReader {
	query := table.Query{Number: c.number}
	if c.number == 0 {
		query.Name = c.rule.Column
	}
	if c.header != nil {
		query.Header = c.header.matchesLine
	}

	return &columnReader{rule: c.rule, log: table.NewLog(query, func(s *table.Section) table.Collector {
		return newColumn(c.rule, s.Column, s.Numeral)
	})}
}

// columnReader shows a stream's lines to a table.Log.
type columnReader struct {
	rule Rule
	log  *table.Log
}

func (c *columnReader) read(w *window) {
	number := w.lines
	for line := range bytes.Lines(w.text[:w.own]) {
		number++
		c.log.Add(table.Line{Number: number, Text: WithoutEscapes(strings.TrimSuffix(string(line), "\n"))})
	}
}

func (c *columnReader) result() Result {
	section, miss := c.log.Last()
	switch {
	case section != nil:
		return section.Rows.(*column).result() // made in newExtractor
	case miss != nil:
		return Result{Status: NoMatch, Closest: shownLine(miss.Line), Problem: clean(miss.Problem)}
	case c.rule.Header != "":
		return Result{Status: NoMatch, Problem: fmt.Sprintf("no header matches '%s'", c.rule.Header)}
	}

	return Result{Status: NoMatch, Problem: "no table has a column " + c.rule.Column}
}

func shownLine(line table.Line) Line { return Line{Number: line.Number, Text: clean(line.Text)} }

// column combines one column of a table's rows, as a rule's last and pick say.
type column struct {
	index   int
	last    int
	numeral func(cell string) (numeral string, sure bool)

	// held has the last rows, if the rule keeps only those. Else it has the rows from one such as 1,250 on, until a
	// later one shows the decimal mark.
	held  []cell
	tally tally
	line  table.Line
}

// cell is a row's value, or the reason why it has none.
type cell struct {
	text, fault string
	line        table.Line
}

func newColumn(rule Rule, index int, numeral func(string) (string, bool)) *column {
	return &column{index: index, last: rule.Last, numeral: numeral, tally: tally{pick: cmp.Or(rule.Pick, All)}}
}

// Row implements table.Collector.
func (c *column) Row(line table.Line, cells []string) { c.hold(cell{text: cells[c.index], line: line}) }

// Fault implements table.Collector.
func (c *column) Fault(line table.Line, problem string) { c.hold(cell{fault: problem, line: line}) }

func (c *column) hold(next cell) {
	const mostUnsure = 1 << 16

	c.held = append(c.held, next)
	if c.last > 0 {
		c.held = c.held[max(0, len(c.held)-c.last):]
		return
	}

	if _, sure := c.numeral(c.held[0].text); sure || len(c.held) > mostUnsure {
		c.release()
	}
}

func (c *column) release() {
	for _, held := range c.held {
		// A step at which the program says that it has no value counts only where each row must have one.
		if held.text == table.NotApplicable && c.tally.pick != All && c.tally.pick != Last {
			c.line = cmp.Or(c.line, held.line)
			continue
		}
		if c.tally.add(c.parse(held)) {
			c.line = held.line
		}
	}

	c.held = c.held[:0]
}

func (c *column) parse(held cell) (f find) {
	numeral, sure := c.numeral(held.text)
	switch {
	case held.fault != "":
		return find{status: Unreadable, culprit: held.fault}
	case !sure:
		return find{status: Unreadable, culprit: fmt.Sprintf(
			"%q could have a decimal mark or a thousands separator; run the program with LC_ALL=C", held.text)}
	case numeral == "":
		return find{status: Unreadable, culprit: "the cell is empty"}
	case numeral == table.NotApplicable:
		return find{status: Unreadable, culprit: noValue + "; for the other rows, use pick or last"}
	}

	f.addValue(numeral)

	return f
}

const noValue = "the program gave no value, as when a field is not solved for or a probe lies outside the mesh"

func (c *column) result() Result {
	c.release()
	if c.tally.finds == 0 {
		c.tally.add(find{status: Unreadable, culprit: noValue})
	}

	return c.tally.result(shownLine(c.line))
}
