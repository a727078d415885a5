package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
	"github.com/surtune/surtune/tuner"
)

// Plan is what a call will do, and why.
type Plan struct {
	Run     record.Run // to be made, unless the verdict is to answer
	Verdict surrogate.Verdict
	// insisted says that the call is run whatever the surrogate knows.
	insisted bool
	// Means and Bounds are the surrogate's prediction, if it has one.
	Means, Bounds record.Quantities
	drafts        []draft // the files that an answer would write
	Choice        tuner.Choice
	// Trusted holds the knobs for a second attempt if Run explores; else it is nil.
	Trusted record.Values
	Cutoff  float64 // seconds after which an exploring attempt is given up
	Notices []string

	// CheckChance is the chance that the run is compared with a reference.
	CheckChance float64
	references  *References // nil unless it was drawn for that
}

// neverAudit is a draw that no audit rate reaches.
const neverAudit = 1

// Plan says what a call would do if it is drawn for neither an audit nor an experiment. It changes nothing.
func (a App) Plan(call Call) (Plan, error) {
	trusted := *a.Spec
	trusted.Explore, a.Spec = 0, &trusted
	return a.plan(call, a.withServed(a.load(call.Pinned)), neverAudit)
}

func (a App) plan(call Call, k knowledge, draw float64) (Plan, error) {
	p := Plan{Run: a.NewRun(record.Call, call.Inputs)}
	p.Run.Follows = k.horizon
	p.Run.Flow, p.Run.Node, p.Run.Approximate = call.Flow, call.Node, call.Approximate
	if c := a.Spec.ForbidsInputs(call.Inputs); c != nil {
		return p, a.Spec.Errorf(c.Line, "%s breaks the constraint %s", spec.Describe(a.Spec.Inputs, call.Inputs), c.Formula)
	}
	p.Run.Seed = cmp.Or(call.Seed, call.drawnSeed)
	if p.Run.Seed == 0 {
		p.Run.Seed = Seed(call.Random)
	}
	for _, v := range a.Spec.Inputs {
		if value := call.Inputs[v.Name]; !v.Covers(value) {
			call.MustRun = fmt.Sprintf("%s=%s is outside its declared range (%s)", v.Name, value.Text, v.Range())
			p.Notices = append(p.Notices, call.MustRun+"; running it for real")
		}
	}
	if len(a.Spec.Tolerated()) > 0 {
		a.gate(&p, call, k, draw)
	}
	if err := a.chooseKnobs(&p, call, k); err != nil {
		return p, err
	}

	err := a.planCheck(&p, call, k, rand.Float64())
	return p, err
}

// gate lets the surrogate judge the call.
func (a App) gate(p *Plan, call Call, k knowledge, draw float64) {
	d := &p.Run.Decision
	if why := a.mustRun(call); why != "" {
		// The run still tests the surrogate, though it is no random audit.
		if len(call.Knobs) == 0 {
			k.served = nil // it does so even as the twin of an answer
			a.forecast(p, k, neverAudit)
		}
		p.Verdict, d.Refusal, d.Gate = surrogate.Verdict{}, "a real run was asked for", why
		p.insisted = true
		return
	}
	a.forecast(p, k, draw)
	if p.Verdict.Action() == surrogate.Answer {
		d.Refusal, d.Model = "", p.Verdict.Forecast.Model
	}
}

// forecast puts the surrogate's verdict on the planned run's inputs into the plan.
func (a App) forecast(p *Plan, k knowledge, draw float64) {
	d := &p.Run.Decision
	if k.behind != "" {
		d.Refusal, d.Gate = "the models were not ready", k.behind
		return
	}
	t := a.translator(k)
	x, unknown := t.Point(p.Run.Inputs)
	if unknown != "" {
		d.Refusal = surrogate.OutsideData.String()
		d.Gate = fmt.Sprintf("%s: no run that was learned from has such a %s", d.Refusal, unknown)
		return
	}
	p.Verdict = k.snapshot.Surrogate.Judge(x, a.since(k), draw)
	var hint string
	var unwritable error
	if p.Verdict.Mean != nil {
		p.Means, p.Bounds = t.Outputs(p.Verdict.Mean), t.Outputs(p.Verdict.Bound)
		hint, unwritable = a.draftFiles(p, k)
		if c := a.Spec.MayViolate(p.Run.Inputs, p.Means, p.Bounds); c != nil && p.Verdict.Action() != surrogate.Refuse {
			p.Verdict = p.Verdict.Veto(fmt.Sprintf("the answer might break %s", c.Formula))
		}
	}
	refusal, why := t.Layout.Reason(p.Verdict.Reason), t.Layout.Explain(p.Verdict)+hint
	if p.Verdict.Joined && p.Verdict.Action() != surrogate.Audit {
		refusal, why = closeToRun, closeToRun+": "+p.Verdict.Detail
	}
	if unwritable != nil && p.Verdict.Action() != surrogate.Refuse {
		p.Verdict, refusal, why = p.Verdict.Veto(unwritable.Error()), cannotWrite, cannotWrite+": "+unwritable.Error()
	}

	if f := p.Verdict.Forecast; f != nil && draw == neverAudit {
		f.Audit = false // the run was to be made anyway, so it is no random sample
	}
	p.Run.Forecast, d.Refusal, d.Gate = p.Verdict.Forecast, refusal, why
}

// mustRun says why a call is real whatever the surrogate knows, or gives "".
func (a App) mustRun(call Call) string {
	switch {
	case call.MustRun != "":
		return call.MustRun
	case call.Seed != 0:
		return "the call gives its own seed"
	case len(call.Knobs) > 0:
		return "the call sets a knob"
	case len(a.Spec.Keep) > 0:
		return "the spec keeps files"
	case a.Spec.Unanswered() != "":
		return fmt.Sprintf("no surrogate may write %s, which has no tolerance under `produces`", a.Spec.Unanswered())
	}
	for _, v := range a.Spec.Inputs {
		// Nothing would notice if that file changed.
		if text := call.Inputs[v.Name].Text; v.Shape == spec.Free && strings.Contains(text, "/") &&
			namesFile(a.Spec.Dir, text) {
			return fmt.Sprintf("%s names a file; declare it with `file: true`", v.Name)
		}
	}
	return ""
}

func namesFile(dir, path string) bool {
	if !strings.HasPrefix(path, "/") {
		path = dir + "/" + path
	}
	_, err := os.Stat(path)
	return err == nil
}

// answer makes the record of a surrogate's answer.
func (p Plan) answer() record.Run {
	run := p.Run
	run.Source, run.Status, run.Outputs, run.Bounds = record.FromSurrogate, record.OK, p.Means, p.Bounds
	run.Purpose, run.Knobs, run.Seed, run.Forecast, run.Decision.Knobs = record.Call, record.Values{}, 0, nil, ""
	run.Reason, run.Approximate = run.Decision.Gate, run.Flow != ""
	return run
}
