package spec

import (
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/spec/yamlread"
)

// Amount is a bound on a run: a constant, or a formula over inputs and knobs.
// The zero Amount is no bound.
type Amount struct {
	constant float64
	formula  *formula.Formula
	line     int
}

func (a Amount) stated() bool { return a.line > 0 }

// Amount evaluates a bound for one point. It gives 0 if there is none.
func (s *Spec) Amount(a Amount, at Point) (float64, error) {
	if a.formula == nil {
		return a.constant, nil
	}
	x, err := a.formula.Number(at.scope)
	if err == nil && x < 0 {
		err = fmt.Errorf("%q gives %g, which is below 0", a.formula, x)
	}
	if err != nil {
		return 0, s.Errorf(a.line, "%v", err)
	}
	return x, nil
}

func (p *parser) timeout(top mapping) {
	p.spec.Timeout = p.amount(top.Get("timeout"), "timeout (such as 90s, 10m or 1:30:00)", ParseSeconds)
}

func (p *parser) amount(n *yaml.Node, what string, parse func(string) (float64, bool)) Amount {
	if yamlread.IsNull(n) {
		return Amount{}
	}
	x, ok := parse(p.Text(n, what))
	if !ok {
		return Amount{formula: p.Formula(n, what, p.spec.settingNames()), line: n.Line}
	}
	if x < 0 {
		p.Failf(n, "%s cannot be below 0", what)
	}
	return Amount{constant: x, line: n.Line}
}

// ParseSeconds reads a time: plain seconds, "1h30m", "2d" or "1:30:00".
func ParseSeconds(s string) (float64, bool) {
	s = strings.ReplaceAll(s, " ", "")
	if fields := strings.Split(s, ":"); len(fields) == 3 {
		s = fields[0] + "h" + fields[1] + "m" + fields[2] + "s"
	}
	if days, ok := strings.CutSuffix(s, "d"); ok {
		x, ok := text.Finite(days)
		return x * 24 * 3600, ok
	}
	if d, err := time.ParseDuration(strings.Replace(s, "min", "m", 1)); err == nil {
		return d.Seconds(), true
	}
	return text.Finite(s)
}

// ParseBytes reads a size. K, M, G and T are powers of 1024, as in batch systems.
func ParseBytes(s string) (float64, bool) {
	s = strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(s), "B"), "I")
	unit := 1.0
	for _, letter := range []string{"K", "M", "G", "T"} {
		unit *= 1024
		if digits, ok := strings.CutSuffix(s, letter); ok {
			x, ok := text.Finite(strings.TrimSpace(digits))
			return x * unit, ok
		}
	}
	return text.Finite(s)
}
