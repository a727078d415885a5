package spec

import (
	"github.com/surtune/surtune/internal/spec/yamlread"
)

// parser fills a spec in from its YAML tree.
type parser struct {
	yamlread.Reader
	spec    *Spec
	runless bool // the spec has no `run:`
}

type mapping = yamlread.Mapping

func newParser(s *Spec) *parser {
	return &parser{spec: s, Reader: yamlread.Reader{Errorf: s.Errorf, Prose: "answer", Synonyms: map[string][]string{
		"run": {"command", "cmd"}, "knobs": {"parameters", "params"}, "minimize": {"objective"},
		"choices": {"values", "options", "list", "enum"}, "range": {"min", "max", "float"}, "where": {"constraints"},
		"match": {"pattern", "regex"}, "tolerance": {"absolute", "relative"},
	}}}
}
