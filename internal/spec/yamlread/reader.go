// Package yamlread reads users' YAML files. It takes scalars as the text that
// the user wrote and never through YAML's own typing, which would turn `010`
// into 8, and each fault names its line and a remedy.
package yamlread

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/formula"
)

// Reader walks a YAML tree and keeps the first fault. After a fault its
// methods give zero values, so that callers need not check each step.
type Reader struct {
	// Errorf makes the error for a fault at a line.
	Errorf func(line int, format string, args ...any) error
	// Synonyms holds, for some keys, the words that other tools use for them.
	Synonyms map[string][]string
	// Prose is a key whose text is only ever printed, so that it may hold any character.
	Prose string
	// Err is the first fault.
	Err error
}

// Failf notes a fault at a node.
func (r *Reader) Failf(n *yaml.Node, format string, args ...any) {
	if r.Err == nil {
		r.Err = r.Errorf(n.Line, format, args...)
	}
}

func resolved(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether a value is absent or empty.
func IsNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.Style == 0 && (n.Value == "" || n.Value == "~" || n.Value == "null")
}

// Pair is one key of a mapping with its value.
type Pair struct{ Key, Value *yaml.Node }

// Mapping holds pairs in the order of the file.
type Mapping []Pair

// Get gives the value of a key, or nil if it is absent.
func (m Mapping) Get(key string) *yaml.Node {
	if i := slices.IndexFunc(m, func(p Pair) bool { return p.Key.Value == key }); i >= 0 {
		return m[i].Value
	}
	return nil
}

// Mapping reads `key: value` pairs, and those that `<<: *name` merges in. If
// keys are given, no other is allowed.
func (r *Reader) Mapping(n *yaml.Node, what string, keys ...string) Mapping {
	switch {
	case IsNull(n):
		return nil
	case n.Kind != yaml.MappingNode:
		r.Failf(n, "%s must be `name: value` pairs, with a space after each colon", what)
		return nil
	}
	var m, merged Mapping
	seen := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key, value := resolved(n.Content[i]), resolved(n.Content[i+1])
		switch {
		case key.Kind != yaml.ScalarNode:
			r.Failf(key, "%s: put text that starts with {{ in single quotes", what)
		case key.Value == "<<" && key.Style == 0:
			for _, other := range r.List(value) {
				merged = append(merged, r.Mapping(other, what+": what << merges", keys...)...)
			}
			continue
		case seen[key.Value]:
			r.Failf(key, "%s has %q twice; remove one", what, key.Value)
		case keys != nil && !slices.Contains(keys, key.Value) && r.Err == nil:
			r.Failf(key, "%s: unknown key %q; %s", what, key.Value, r.keyRemedy(key.Value, keys))
		}
		m, seen[key.Value] = append(m, Pair{key, value}), true
	}
	for _, pair := range merged {
		if !seen[pair.Key.Value] {
			m, seen[pair.Key.Value] = append(m, pair), true
		}
	}
	if len(m) > maxKeys {
		r.Failf(m[maxKeys].Key, "%s has more than %d entries; keep long lists of values in a table", what, maxKeys)
		return nil
	}
	return m
}

func (r *Reader) keyRemedy(key string, keys []string) string {
	for ours, theirs := range r.Synonyms {
		if slices.Contains(theirs, key) && slices.Contains(keys, ours) {
			return fmt.Sprintf("did you mean %q?", ours)
		}
	}
	return text.Suggest(key, keys)
}

// List reads a sequence. A lone value counts as a list of one.
func (r *Reader) List(n *yaml.Node) []*yaml.Node {
	if IsNull(n) {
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

// Formulas is List for expressions. In [max(a, b) < 1] YAML sees two items,
// which this joins again.
func (r *Reader) Formulas(n *yaml.Node) []*yaml.Node {
	var items []*yaml.Node
	for _, item := range r.List(n) {
		last := len(items) - 1
		if last >= 0 && n.Style == yaml.FlowStyle && items[last].Style == 0 &&
			strings.Count(items[last].Value, "(") > strings.Count(items[last].Value, ")") {
			joined := *items[last]
			joined.Value += ", " + item.Value
			items[last] = &joined
		} else {
			items = append(items, item)
		}
	}
	return items
}

// Text reads one scalar as it was written.
func (r *Reader) Text(n *yaml.Node, what string) string {
	switch {
	case n == nil:
		return ""
	case n.Kind != yaml.ScalarNode:
		r.Failf(n, "%s must be one piece of text; put it in single quotes if it holds {{ }}, [ ] or ': '", what)
	case n.Style&yaml.TaggedStyle != 0:
		r.Failf(n, "%s starts with !, which YAML takes for a tag; put it in single quotes", what)
	}
	return n.Value
}

// Number reads a finite number.
func (r *Reader) Number(n *yaml.Node, what string) float64 {
	x, ok := text.Finite(r.Text(n, what))
	if !ok {
		r.Failf(n, "%s must be a number, not %q", what, n.Value)
	}
	return x
}

// Count reads a whole number from 1 up; an absent one is 0.
func (r *Reader) Count(n *yaml.Node, what string) int {
	if n == nil {
		return 0
	}
	x := r.Number(n, what)
	if x < 1 || x != math.Trunc(x) || x > math.MaxInt32 {
		r.Failf(n, "%s must be a whole number from 1 up, not %s", what, n.Value)
		return 0
	}
	return int(x)
}

// Boolean reads true or false; an absent one is false.
func (r *Reader) Boolean(n *yaml.Node, what string) bool {
	switch strings.ToLower(r.Text(n, what)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		r.Failf(n, "%s must be true or false, not %q", what, n.Value)
	}
	return false
}

// Percent reads "5%" as 0.05, and says whether the sign was there.
func (r *Reader) Percent(n *yaml.Node, what string) (float64, bool) {
	digits, signed := strings.CutSuffix(r.Text(n, what), "%")
	x, ok := text.Finite(strings.TrimSpace(digits))
	if !ok {
		r.Failf(n, "%s must be a number or a percentage, such as 0.05 or 5%%, not %q", what, n.Value)
	}
	if signed {
		x /= 100
	}
	return x, signed
}

// Share reads a number from 0 to 1.
func (r *Reader) Share(n *yaml.Node, what string, absent float64) float64 {
	if n == nil {
		return absent
	}
	x, _ := r.Percent(n, what)
	if x < 0 || x > 1 {
		r.Failf(n, "%s is a share from 0 to 1, or a percentage such as 5%%; %s is neither", what, n.Value)
	}
	return x
}

// Formula compiles an expression, which may stand in {{ }}.
func (r *Reader) Formula(n *yaml.Node, what string, names []formula.Name) *formula.Formula {
	source := strings.TrimSpace(r.Text(n, what))
	if strings.HasPrefix(source, "{{") && strings.HasSuffix(source, "}}") && strings.Count(source, "{{") == 1 {
		source = source[2 : len(source)-2]
	}
	f, err := formula.Compile(source, names)
	if err != nil {
		r.Failf(n, "%s: %v", what, err)
	}
	return f
}
