package spec

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/formula"
	"github.com/surtune/surtune/internal/text"
)

// parser walks a YAML tree and keeps the first fault. After a fault its
// methods give zero values, so that callers need not check each step.
//
// It reads scalars as the text that the user wrote and never through YAML's
// own typing, which would turn `010` into 8.
type parser struct {
	runless bool // the spec has no `run:`

	spec *Spec
	err  error
}

func (p *parser) failf(n *yaml.Node, format string, args ...any) {
	if p.err == nil {
		p.err = p.spec.Errorf(n.Line, format, args...)
	}
}

// document parses the text of a spec into its top node.
func (s *Spec) document(source string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var root, extra yaml.Node
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil, s.Errorf(0, "the spec is empty; `surtune init -- COMMAND` drafts one")
	} else if err != nil {
		return nil, s.syntaxError(source, err)
	}
	switch err := decoder.Decode(&extra); {
	case errors.Is(err, io.EOF):
	case err != nil:
		return nil, s.syntaxError(source, err)
	case !isNull(extra.Content[0]):
		return nil, s.Errorf(extra.Line, "a second YAML document starts here; keep one app in each file")
	}
	return root.Content[0], nil
}

// splitError takes the line out of one of the library's errors.
func splitError(err error) (line int, message string) {
	line, message = 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if m := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); m != nil {
		line, _ = strconv.Atoi(m[1])
		message = m[2]
	}
	return line, message
}

// faultLine finds the line of a syntax error. The library often names the line
// above the enclosing block, so lines are added from there until the error shows.
func faultLine(source string, from int, message string) int {
	const reach = 200
	lines := strings.SplitAfter(source, "\n")
	for line := from; line <= min(from+reach, len(lines)); line++ {
		if err := yaml.Unmarshal([]byte(strings.Join(lines[:line], "")), new(yaml.Node)); err != nil {
			if _, m := splitError(err); m == message {
				return line
			}
		}
	}
	return from
}

func (s *Spec) syntaxError(source string, err error) error {
	line, message := splitError(err)
	remedy := "check the indentation and brackets, and put text that holds {{ }}, [ ], ': ' or '#' in single quotes"
	switch {
	case strings.ContainsRune(source, '\u00a0'):
		line = 1 + strings.Count(source[:strings.IndexRune(source, '\u00a0')], "\n")
		return s.Errorf(line, "not valid YAML: this line holds a no-break space, as text pasted from a page often does; type a plain one")
	case strings.Contains(message, "escape"):
		remedy = "put a pattern in single quotes, so that backslashes stay as they are"
	case strings.Contains(message, "alphabetic or numeric"), strings.Contains(message, "unknown anchor"):
		remedy = "put text that starts with * or & in single quotes"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab"):
		remedy = "indent with spaces, not tabs, and quote text that starts with @, % or `"
	}
	return s.Errorf(faultLine(source, line, message), "not valid YAML: %s; %s", message, remedy)
}

func resolved(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.Style == 0 && (n.Value == "" || n.Value == "~" || n.Value == "null")
}

// pair is one key of a mapping with its value.
type pair struct{ key, value *yaml.Node }

type mapping []pair

// get gives the value of a key, or nil if it is absent.
func (m mapping) get(key string) *yaml.Node {
	if i := slices.IndexFunc(m, func(p pair) bool { return p.key.Value == key }); i >= 0 {
		return m[i].value
	}
	return nil
}

// mapping reads `key: value` pairs. If keys are given, no other is allowed.
func (p *parser) mapping(n *yaml.Node, what string, keys ...string) mapping {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		p.failf(n, "%s must be `name: value` pairs, with a space after each colon", what)
		return nil
	}
	var m mapping
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		switch {
		case key.Kind != yaml.ScalarNode:
			p.failf(key, "%s: put text that starts with {{ in single quotes", what)
		case m.get(key.Value) != nil:
			p.failf(key, "%s has %q twice; remove one", what, key.Value)
		case keys != nil && !slices.Contains(keys, key.Value):
			p.failf(key, "%s: unknown key %q; %s", what, key.Value, keyRemedy(key.Value, keys))
		}
		m = append(m, pair{key, resolved(n.Content[i+1])})
	}
	return m
}

// keyRemedy also knows the words that other tools use for our keys.
func keyRemedy(key string, keys []string) string {
	for ours, theirs := range map[string][]string{
		"run": {"command", "cmd"}, "knobs": {"parameters", "params"}, "minimize": {"objective"},
		"choices": {"values", "options", "list", "enum"}, "range": {"min", "max", "float"}, "where": {"constraints"},
		"match": {"pattern", "regex"}, "tolerance": {"absolute", "relative"},
	} {
		if slices.Contains(theirs, key) && slices.Contains(keys, ours) {
			return fmt.Sprintf("did you mean %q?", ours)
		}
	}
	return formula.Suggest(key, keys)
}

// list reads a sequence. A lone value counts as a list of one.
func (p *parser) list(n *yaml.Node) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolved(item)
	}
	return items
}

// formulas is list for expressions. In [max(a, b) < 1] YAML sees two items,
// which this joins again.
func (p *parser) formulas(n *yaml.Node) []*yaml.Node {
	var items []*yaml.Node
	for _, item := range p.list(n) {
		last := len(items) - 1
		if last >= 0 && n.Style == yaml.FlowStyle && items[last].Style == 0 && strings.Count(items[last].Value, "(") > strings.Count(items[last].Value, ")") {
			joined := *items[last]
			joined.Value += ", " + item.Value
			items[last] = &joined
		} else {
			items = append(items, item)
		}
	}
	return items
}

func (p *parser) text(n *yaml.Node, what string) string {
	switch {
	case n == nil:
		return ""
	case n.Kind != yaml.ScalarNode:
		p.failf(n, "%s must be one piece of text; put it in single quotes if it holds {{ }}, [ ] or ': '", what)
	case n.Style&yaml.TaggedStyle != 0:
		p.failf(n, "%s starts with !, which YAML takes for a tag; put it in single quotes", what)
	}
	return n.Value
}

func (p *parser) number(n *yaml.Node, what string) float64 {
	x, ok := finite(p.text(n, what))
	if !ok {
		p.failf(n, "%s must be a number, not %q", what, n.Value)
	}
	return x
}

func finite(s string) (float64, bool) {
	x, ok := text.Number(s)
	return x, ok && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// count reads a whole number from 1 up; an absent one is 0.
func (p *parser) count(n *yaml.Node, what string) int {
	if n == nil {
		return 0
	}
	x := p.number(n, what)
	if x < 1 || x != math.Trunc(x) || x > math.MaxInt32 {
		p.failf(n, "%s must be a whole number from 1 up, not %s", what, n.Value)
		return 0
	}
	return int(x)
}

func (p *parser) boolean(n *yaml.Node, what string) bool {
	switch strings.ToLower(p.text(n, what)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		p.failf(n, "%s must be true or false, not %q", what, n.Value)
	}
	return false
}

// percent reads "5%" as 0.05, and says whether the sign was there.
func (p *parser) percent(n *yaml.Node, what string) (float64, bool) {
	digits, signed := strings.CutSuffix(p.text(n, what), "%")
	x, ok := finite(strings.TrimSpace(digits))
	if !ok {
		p.failf(n, "%s must be a number or a percentage, such as 0.05 or 5%%, not %q", what, n.Value)
	}
	if signed {
		x /= 100
	}
	return x, signed
}

// share reads a number from 0 to 1.
func (p *parser) share(n *yaml.Node, what string, absent float64) float64 {
	if n == nil {
		return absent
	}
	x, _ := p.percent(n, what)
	if x < 0 || x > 1 {
		p.failf(n, "%s is a share from 0 to 1, or a percentage such as 5%%; %s is neither", what, n.Value)
	}
	return x
}

func (p *parser) formula(n *yaml.Node, what string, names []formula.Name) *formula.Formula {
	source := strings.TrimSpace(p.text(n, what))
	if strings.HasPrefix(source, "{{") && strings.HasSuffix(source, "}}") && strings.Count(source, "{{") == 1 {
		source = source[2 : len(source)-2]
	}
	f, err := formula.Compile(source, names)
	if err != nil {
		p.failf(n, "%s: %v", what, err)
	}
	return f
}
