package spec

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
)

// Draft is a spec as the command line states it, for `init` and for tuning
// with no spec. It becomes YAML, so that one parser checks both.
type Draft struct {
	Setup    [][]string
	Command  []string
	Stdin    string // the file after <, if any
	Files    []string
	Inputs   []string // name=default
	Knobs    []string // name=a,b,c or name=min..max, with :log for a log scale
	Outputs  []string // name=pattern, or name~1%=pattern for one that must agree
	Where    []string
	Require  []string
	Minimize []string
	Maximize []string
	Timeout  string
	// More is a mapping of further keys, with their comments. Its lists and mappings extend those above.
	More *yaml.Node
}

// draftOrder is the order of a draft's keys.
var draftOrder = []string{
	"setup", "run", "files", "keep", "depends", "env", "inputs", "knobs", "where", "edit", "outputs", "require",
	"fail_on", "minimize", "maximize", "timeout",
}

// YAML writes the draft as a spec.
func (d Draft) YAML() ([]byte, error) {
	root, err := d.Tree()
	if err != nil {
		return nil, err
	}

	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err = encoder.Encode(root)
	return b.Bytes(), err
}

// Tree gives the draft as the top mapping of a spec.
func (d Draft) Tree() (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	add := func(key string, value *yaml.Node) {
		if value.Value != "" || len(value.Content) > 0 {
			root.Content = append(root.Content, plain(key), value)
		}
	}
	setup := &yaml.Node{Kind: yaml.SequenceNode}
	for _, words := range d.Setup {
		setup.Content = append(setup.Content, quoted(commandLine(words)))
	}
	add("setup", setup)
	line := commandLine(d.Command)
	if d.Stdin != "" && line != "" {
		line += " < " + verbatim(d.Stdin)
	}
	add("run", quoted(line))
	add("files", flowList(d.Files, quoted))
	for _, group := range []struct {
		key, form string
		items     []string
		value     func(string) *yaml.Node
	}{
		{"inputs", "--input name=value", d.Inputs, inputNode},
		{"knobs", "--knob name=16,32,64 or name=1..8", d.Knobs, knobNode},
		{"outputs", `--output name='pattern (\S+)'`, d.Outputs, quoted},
	} {
		m := &yaml.Node{Kind: yaml.MappingNode}
		for _, item := range group.items {
			name, value, _ := strings.Cut(item, "=")
			name, agree, agrees := strings.Cut(name, "~")
			if !IsName(name) || value == "" || agrees && (agree == "" || group.key != "outputs") {
				return nil, BadCall("%q is not of the form %s", item, group.form)
			}
			node := group.value(value)
			if agrees {
				node = &yaml.Node{
					Kind: yaml.MappingNode, Style: yaml.FlowStyle,
					Content: []*yaml.Node{plain("match"), node, plain("agree"), plain(agree)},
				}
			}
			m.Content = append(m.Content, plain(name), node)
		}
		add(group.key, m)
	}
	add("where", flowList(d.Where, quoted))
	add("require", flowList(d.Require, quoted))
	add("minimize", flowList(d.Minimize, quoted))
	add("maximize", flowList(d.Maximize, quoted))
	add("timeout", quoted(d.Timeout))
	if d.More != nil {
		d.extend(root)
	}
	return root, nil
}

// extend adds More to what the fields state. A stated objective or timeout stands.
func (d Draft) extend(root *yaml.Node) {
	pairs := slices.Collect(slices.Chunk(root.Content, 2))
	for more := range slices.Chunk(d.More.Content, 2) {
		key, value := more[0].Value, more[1]
		i := slices.IndexFunc(pairs, func(pair []*yaml.Node) bool { return pair[0].Value == key })
		switch {
		case (key == "minimize" || key == "maximize") && len(d.Minimize)+len(d.Maximize) > 0:
		case i < 0:
			pairs = append(pairs, more)
		case pairs[i][1].Kind == value.Kind && value.Kind != yaml.ScalarNode:
			pairs[i][1].Style, pairs[i][1].Content = 0, append(pairs[i][1].Content, value.Content...)
		}
	}

	slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int {
		return slices.Index(draftOrder, a[0].Value) - slices.Index(draftOrder, b[0].Value)
	})
	root.Content = slices.Concat(pairs...)
}

// Names lists the draft's "inputs", "knobs" or "outputs".
func (d Draft) Names(section string) []string {
	var names []string
	for _, item := range map[string][]string{"inputs": d.Inputs, "knobs": d.Knobs, "outputs": d.Outputs}[section] {
		name, _, _ := strings.Cut(item, "=")
		name, _, _ = strings.Cut(name, "~")
		names = append(names, name)
	}
	if d.More == nil {
		return names
	}

	for more := range slices.Chunk(d.More.Content, 2) {
		for entry := range slices.Chunk(more[1].Content, 2) {
			if more[0].Value == section {
				names = append(names, entry[0].Value)
			}
		}
	}
	return names
}

// commandLine joins words so that splitting gives them back. Expressions stay
// outside the quotes, where the splitter finds them whole.
func commandLine(words []string) string {
	line := make([]string, len(words))
	for i, word := range words {
		if word == "" {
			line[i] = "''"
		}
		for word != "" {
			before, rest, _ := strings.Cut(word, "{{")
			inner, after, closed := strings.Cut(rest, "}}")
			if !closed {
				line[i] += verbatim(word)
				break
			}
			if before != "" {
				line[i] += verbatim(before)
			}
			line[i], word = line[i]+"{{"+inner+"}}", after
		}
	}
	return strings.Join(line, " ")
}

// verbatim is Quote that also marks typographic characters as meant.
func verbatim(word string) string {
	if _, found := text.AnyLookalike(word); found {
		return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
	}
	return Quote(word)
}

func plain(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }

// quoted leaves it to the encoder whether text needs quotes, unless it is a
// pattern, which is easier to edit when it has them already.
func quoted(s string) *yaml.Node {
	n := plain(s)
	if strings.Contains(s, `\`) || s == "~" || s == "null" {
		n.Style = yaml.SingleQuotedStyle
	}
	return n
}

func flowList(items []string, node func(string) *yaml.Node) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, node(item))
	}
	return list
}

func inputNode(value string) *yaml.Node {
	return &yaml.Node{
		Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: []*yaml.Node{plain("default"), quoted(value)},
	}
}

func knobNode(values string) *yaml.Node {
	span, log := strings.CutSuffix(values, ":log")
	low, high, _ := strings.Cut(span, "..")
	_, lowOK := text.Finite(low)
	if _, highOK := text.Finite(high); !lowOK || !highOK {
		return flowList(strings.Split(values, ","), func(choice string) *yaml.Node {
			n := quoted(strings.TrimSpace(choice))
			if n.Value == "" {
				n.Style = yaml.SingleQuotedStyle
			}
			return n
		})
	}
	key := "int"
	if strings.ContainsAny(low+high, ".eE") {
		key = "range"
	}
	n := &yaml.Node{
		Kind:    yaml.MappingNode,
		Style:   yaml.FlowStyle,
		Content: []*yaml.Node{plain(key), flowList([]string{low, high}, plain)},
	}
	if log {
		n.Content = append(n.Content, plain("log"), plain("true"))
	}
	return n
}
