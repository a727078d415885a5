package tablecmd

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/spec/calls"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/surrogate"
)

// appModel is the surrogate of an app.
type appModel struct {
	encode.Surrogate
	learned *surrogate.Surrogate
}

func isSpec(path string) bool { return slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) }

// modelOfSpec gives the app's latest model, or the one that --model names.
func modelOfSpec(c *cli.Context, path string) (*appModel, error) {
	t, err := command.OpenWords(c, []string{path}, nil)
	if err != nil {
		return nil, err
	}
	if c.IsSet("model") {
		return pinnedModel(c.String("model"), t.Spec)
	}

	if err := t.Identify(); err != nil {
		return nil, err
	}
	snap, _, err := t.Learner(c).Learn()
	if err != nil {
		return nil, err
	}
	return newAppModel(t.Spec, snap)
}

// pinnedModel reads a file from `learn -o`. With a nil spec it takes the one in the file.
func pinnedModel(path string, s *spec.Spec) (*appModel, error) {
	snap, err := snapshot.Load(path)
	switch {
	case err != nil:
		return nil, spec.BadCall("%v", err)
	case s == nil && snap.Spec == "":
		return nil, spec.BadCall("%s does not hold its spec; use `surtune predict SPEC TABLE --model %s`", path, path)
	case s == nil:
		s, err = spec.Parse(path, ".", []byte(snap.Spec))
		if err != nil {
			return nil, err
		}
	case snap.Question != snapshot.Question(s):
		return nil, spec.BadCall("%s was learned for other ranges, limits or tolerances than %s now has; "+
			"restore those, or pin a new one with `surtune learn -o`", path, s.Path)
	}
	return newAppModel(s, snap)
}

func newAppModel(s *spec.Spec, snap *snapshot.Snapshot) (*appModel, error) {
	if len(s.ToleratedOutputs()) == 0 {
		return nil, s.Errorf(0, "no output has a `tolerance`, so there is no surrogate to predict with; add one")
	}
	return &appModel{encode.Surrogate{Spec: s, Layout: snap.Layout}, snap.Surrogate}, nil
}

// predictTable prints the surrogate's prediction for each row, whether or not the gate would let it answer.
func (m *appModel) predictTable(c *cli.Context, t *table.Table, values []string) error {
	given, err := m.Spec.ParseGiven(values)
	if err != nil {
		return err
	}
	if len(given.Inputs) < len(values) {
		return spec.BadCall("a prediction takes no knob or seed; give only inputs")
	}
	rows, err := m.inputsIn(t, given.Inputs)
	if err != nil {
		return spec.BadCall("%v", err)
	}
	if len(rows) > 0 {
		if v := m.judge(rows[0]); v.Reason == surrogate.TooFewRuns {
			return fmt.Errorf("%s has no surrogate yet: %s; run `surtune sweep` first", m.Spec.Name, v.Detail)
		}
	}

	refusals := map[surrogate.Reason]int{}
	if err := printPredictions(c, m.header(), m.predictions(rows, refusals)); err != nil {
		return err
	}
	for _, reason := range slices.Sorted(maps.Keys(refusals)) {
		render.Notice(c, "%s would not be answered (%s), and the bounds there may not hold; see the column `vouched`",
			human.Count(refusals[reason], "row"), m.Layout.Reason(reason))
	}
	return nil
}

func (m *appModel) inputsIn(t *table.Table, given record.Values) ([]record.Values, error) {
	names := spec.Names(m.Spec.Inputs)
	columns, _, err := calls.MatchColumns(t, names)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, t.Errorf(t.HeaderLine, "no column is named as an input; the header should name %s", spec.Join(names))
	}

	r := runner.Runner{Spec: m.Spec, Hasher: fingerprint.New("")}
	given, err = r.CompleteInputs(given, ".", func(spec.Variable) bool { return false })
	if err != nil {
		return nil, err
	}
	others := calls.Defaults(m.Spec)
	maps.Copy(others, given)

	reader := r.CallReader(others)
	rows := make([]record.Values, len(t.Rows))
	for i := range rows {
		given, err := reader.Row(t, i, columns)
		if err != nil {
			return nil, err
		}
		rows[i] = given.Inputs
	}
	return rows, nil
}

func (m *appModel) judge(inputs record.Values) surrogate.Verdict {
	const neverAudit = 1
	x, _ := m.Point(inputs) // a value that was never seen is refused as outside the data
	return m.learned.Judge(x, surrogate.Since{}, neverAudit)
}

func (m *appModel) header() (names []string) {
	for _, o := range m.Spec.ToleratedOutputs() {
		for k := range m.Layout.Widths[o.Name] {
			name := o.Name
			if m.Layout.Widths[o.Name] > 1 {
				name = fmt.Sprintf("%s[%d]", name, k)
			}
			names = append(names, name, name+"_lo", name+"_hi")
		}
	}
	return append(names, "vouched")
}

// predictions gives a value for each name in the header, and counts the reasons for which rows are refused.
func (m *appModel) predictions(rows []record.Values, refusals map[surrogate.Reason]int) iter.Seq[[]float64] {
	values := len(m.header()) / 3
	return func(yield func([]float64) bool) {
		for _, inputs := range rows {
			v, row := m.judge(inputs), slices.Repeat([]float64{math.NaN()}, 3*values+1)
			for k, y := range v.Mean[:min(values, len(v.Mean))] {
				row[3*k], row[3*k+1], row[3*k+2] = y, y-v.Bound[k], y+v.Bound[k]
			}

			row[3*values] = 1
			if v.Action() != surrogate.Answer && v.Action() != surrogate.Audit {
				row[3*values] = 0
				refusals[v.Reason]++
			}
			if !yield(row) {
				return
			}
		}
	}
}
