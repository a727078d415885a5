package main

import (
	"fmt"
	"math"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/surrogate"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "say what a call would do and why, without making it",
		ArgsUsage: "SPEC [input=value]...", Description: "Example:\n  surtune explain poisson.yaml n=200",
		Flags: callFlags(), Action: explain,
	}
}

// explanation is the result of `explain`, as --json prints it.
type explanation struct {
	Source   record.Source     `json:"source"`
	Reason   string            `json:"reason"`
	Decision record.Decision   `json:"decision"`
	Inputs   record.Values     `json:"inputs"`
	Knobs    record.Values     `json:"knobs"`
	Command  []string          `json:"command,omitempty"`
	Outputs  record.Quantities `json:"outputs,omitempty"` // predicted
	Bounds   record.Quantities `json:"bounds,omitempty"`
	// Objective and Chance are what the tuner expects of the knobs.
	Objective *float64 `json:"objective,omitempty"`
	Chance    *float64 `json:"chance_valid,omitempty"`
}

func explain(c *cli.Context) error {
	t, err := openTarget(c)
	if err != nil {
		return err
	}
	call, err := t.call(c)
	if err != nil {
		return err
	}
	plan, err := t.Plan(call)
	if err != nil {
		return err
	}
	e := explanation{
		Source: record.FromRun, Reason: plan.Run.Decision.String(), Decision: plan.Run.Decision, Inputs: plan.Run.Inputs, Knobs: plan.Run.Knobs,
		Objective: known(plan.Choice.Objective), Chance: known(plan.Choice.Chance),
	}
	if allFinite(plan.Means) && allFinite(plan.Bounds) {
		e.Outputs, e.Bounds = plan.Means, plan.Bounds
	}
	if plan.Verdict.Action() == surrogate.Answer {
		e.Source = record.FromSurrogate
	} else if e.Command, err = t.runner.Command(plan.Run); err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, e)
	}
	return e.print(newSheet(c.App.Writer), t.Spec)
}

func known(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

func allFinite(quantities record.Quantities) bool {
	for _, q := range quantities {
		for _, x := range q {
			if known(x) == nil {
				return false
			}
		}
	}
	return true
}

func (e explanation) print(out sheet, s *spec.Spec) error {
	would, gate, prediction := "run the program", e.Decision.Gate, showResult(record.Run{Outputs: e.Outputs, Bounds: e.Bounds})
	switch {
	case e.Source == record.FromSurrogate:
		would = "answer from the surrogate, unless drawn for an audit"
	case gate == "":
		gate = "no output has a tolerance, so every call runs"
	case prediction != "":
		prediction += " (not vouched for)"
	}
	var objective, chance string
	if e.Objective != nil {
		objective = fmt.Sprintf("%s about %s", s.Objectives[0].Formula, progress.Number(*e.Objective))
	}
	if e.Chance != nil {
		chance = fmt.Sprintf("a %.0f%% chance of a valid run", 100**e.Chance)
	}
	for _, line := range [][2]string{
		{"would", would}, {"inputs", spec.Describe(s.Inputs, e.Inputs)}, {"gate", gate}, {"predicted", prediction},
		{"knobs", spec.Describe(s.Knobs, e.Knobs)}, {"why", e.Decision.Knobs}, {"expected", joinParts(", ", objective, chance)},
		{"command", spec.Join(e.Command)},
	} {
		if line[1] != "" {
			out.row(line[0], line[1])
		}
	}
	return out.flush()
}
