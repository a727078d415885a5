package inspectcmd

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/surrogate"
)

// ExplainCommand is `surtune explain`.
func ExplainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "say what a call would do and why, without making it",
		ArgsUsage: "SPEC [input=value]...", Description: "Example:\n  surtune explain poisson.yaml n=200",
		Flags: command.CallFlags(), Action: explain,
	}
}

// Explanation is the result of `explain`, as --json prints it.
type Explanation struct {
	Source   record.Source     `json:"source"`
	Reason   string            `json:"reason"`
	Decision record.Decision   `json:"decision"`
	Inputs   record.Values     `json:"inputs"`
	Knobs    record.Values     `json:"knobs"`
	Start    record.Start      `json:"start,omitempty"`
	Command  []string          `json:"command,omitempty"`
	Outputs  record.Quantities `json:"outputs,omitempty"` // predicted
	Bounds   record.Quantities `json:"bounds,omitempty"`
	// Objective and Chance are what the tuner expects of the knobs.
	Objective *float64 `json:"objective,omitempty"`
	Chance    *float64 `json:"chance_valid,omitempty"`
	// CheckChance is the chance that the run is compared with a reference.
	CheckChance float64 `json:"chance_checked,omitempty"`
	// KnobGains is that of the campaign whose winner the call gets, if any.
	summary.KnobGains

	agreement string
}

func explain(c *cli.Context) error {
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	call, err := t.Call(c)
	if err != nil {
		return err
	}
	call.MayRetry = t.Runner.Dir == "" && !t.StdinOfCall().UsedUp()
	plan, err := t.Plan(call)
	if err != nil {
		return err
	}
	e := Explanation{
		Source: record.FromRun, Reason: plan.Run.Decision.String(), Decision: plan.Run.Decision, Inputs: plan.Run.Inputs,
		Knobs: plan.Run.Knobs, Start: plan.Run.Start,
		Objective: render.Known(plan.Choice.Objective), Chance: render.Known(plan.Choice.Chance),
	}
	e.CheckChance, e.agreement = plan.CheckChance, summary.Standing(plan.Run)
	if e.CheckChance > 0 {
		e.agreement = fmt.Sprintf("a %.0f%% chance of a check against the reference, whose result a miss would return",
			100*e.CheckChance)
	}
	if allFinite(plan.Means) && allFinite(plan.Bounds) {
		e.Outputs, e.Bounds = plan.Means, plan.Bounds
	}
	if stored, found := t.Replayable(c.Context, call); found {
		e = Explanation{
			Source: record.FromCache, Reason: "an equal call was run as " + string(stored.ID),
			Inputs: call.Inputs, Knobs: stored.Knobs, Command: stored.Command,
		}
	} else if plan.Verdict.Action() == surrogate.Answer {
		e.Source = record.FromSurrogate
	} else if e.Command, err = t.Runner.Command(plan.Run); err != nil {
		return err
	}
	if e.Source == record.FromRun {
		e.KnobGains = gainsOf(c, t, plan.Run.Inputs, e.Knobs)
	}
	if c.Bool("json") {
		return render.JSON(c, e)
	}
	return e.print(render.NewSheet(c.App.Writer), t.Spec)
}

// gainsOf gives the gains that the latest campaign with this winner measured, and notes if that was at other inputs.
func gainsOf(c *cli.Context, t *command.Target, inputs, knobs record.Values) summary.KnobGains {
	const latest = 4
	if spec.DescribeChanges(t.Spec.Knobs, knobs) == "" {
		return summary.KnobGains{}
	}

	runs, _ := t.Learner(c).Runs(index.Query{}) // the rest of the explanation stands without them
	for _, past := range campaign.Past(t.App, runs, latest) {
		tuning := summary.NewTuning(t.App, past.Pinned, past.Report, past.Trials)
		if tuning.Best != nil && spec.Describe(t.Spec.Knobs, tuning.Best.Knobs) == spec.Describe(t.Spec.Knobs, knobs) {
			return tuning.GainsFor(inputs)
		}
	}
	return summary.KnobGains{}
}

func allFinite(quantities record.Quantities) bool {
	for _, q := range quantities {
		for _, x := range q {
			if render.Known(x) == nil {
				return false
			}
		}
	}
	return true
}

func (e Explanation) print(out render.Sheet, s *spec.Spec) error {
	would, gate, prediction := "run the program", e.Decision.Gate,
		spec.DescribeOutputs(s, record.Run{Outputs: e.Outputs, Bounds: e.Bounds})
	unlessAudited := ""
	if s.Audit > 0 {
		unlessAudited = ", unless drawn for an audit"
	}

	switch {
	case e.Source == record.FromCache:
		would = "replay from the cache" + unlessAudited + ": " + e.Reason
	case e.Source == record.FromSurrogate:
		would = "answer from the surrogate" + unlessAudited
	case gate == "":
		gate = "no output has a tolerance, so every call runs"
	case prediction != "":
		prediction += " (not vouched for)"
	}
	var objective, chance string
	if e.Objective != nil {
		objective = fmt.Sprintf("%s about %s", s.Objectives[0].Formula, human.Number(*e.Objective))
	}
	if e.Chance != nil {
		chance = fmt.Sprintf("a %.0f%% chance of a valid run", 100**e.Chance)
	}
	for _, line := range [][2]string{
		{"would", would}, {"inputs", spec.Describe(s.Inputs, e.Inputs)}, {"gate", gate}, {"predicted", prediction},
		{"knobs", spec.Describe(s.Knobs, e.Knobs)}, {"why", e.Decision.Knobs}, {"gains", e.DescribeGains()},
		{"expected", render.JoinParts(", ", objective, chance)},
		{"start", e.Decision.Start}, {"agreement", e.agreement}, {"command", spec.Join(e.Command)},
	} {
		if line[1] != "" {
			out.Row(line[0], line[1])
		}
	}
	return out.Flush()
}
