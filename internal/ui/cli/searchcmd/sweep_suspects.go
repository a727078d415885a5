package searchcmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/surrogate"
)

// Revision is a suspect answer, beside a real run of the same inputs.
type Revision struct {
	Answer record.Run `json:"answer"`
	Run    record.Run `json:"run"`
	// Changed says that the run was not valid, or that the answer lies outside its tolerance.
	Changed bool `json:"changed"`
}

// RevisionReport is the result of `sweep --suspect`, as --json prints it.
type RevisionReport struct {
	Revisions []Revision `json:"revisions"`
	// Remaining counts the suspects that have no run yet. Each wrong answer casts doubt on its neighbours.
	Remaining int `json:"remaining"`
}

// sweepSuspects runs the calls whose answers are suspect, and shows what changed.
func sweepSuspects(c *cli.Context, t *command.Target) error {
	if c.IsSet("from") || c.IsSet("n") || c.Bool("until-accurate") || c.Bool("even") {
		return spec.BadCall("--suspect runs just the suspect answers' calls, " +
			"so it does not go with --from, -n, --even or --until-accurate")
	}
	if err := errors.Join(t.TakesNoValues(c), t.Identify()); err != nil {
		return err
	}

	before, _, err := t.Learner(c).Suspects()
	if err != nil {
		return err
	}
	rows, unrepeatable := callsOf(t, before)
	if unrepeatable > 0 {
		render.Notice(c, "leaving out %s whose program, deck or input files are no longer as they were",
			human.Count(unrepeatable, "suspect"))
	}

	if len(rows) > 0 {
		swept, ended, err := runSweep(c, t, func(ctx context.Context, s *campaign.Session) (*campaign.Swept, error) {
			return s.SweepRows(ctx, rows)
		})
		if swept != nil && err != nil {
			noteInterruption(c, t, swept)
		}
		if err := ended(err); err != nil {
			return err
		}
	}

	report, err := revisionsOf(c, t, before)
	if err != nil {
		return err
	}
	return report.print(c, t.Spec)
}

// callsOf gives each call behind the suspects that has yet to be run, and counts those that cannot be.
func callsOf(t *command.Target, suspects []engine.Suspect) (rows []spec.Given, unrepeatable int) {
	seen, placeOf := map[string]bool{}, t.References(nil).PlaceOf
	for _, suspect := range suspects {
		key := placeOf(suspect.Run)
		switch {
		case suspect.Doubt == surrogate.Refuted, seen[key]:
		case !canRepeat(t, suspect.Run):
			unrepeatable++
		default:
			seen[key], rows = true, append(rows, spec.Given{Inputs: suspect.Inputs})
		}
	}
	return rows, unrepeatable
}

// canRepeat reports whether a run of the answer's inputs would be the call that was answered.
func canRepeat(t *command.Target, answer record.Run) bool {
	today, err := t.Runner.CompleteInputs(answer.Inputs, ".", func(spec.Variable) bool { return false })
	sameContent := func(a, b record.Value) bool { return a.Key() == b.Key() }
	return err == nil && answer.Fingerprint == t.Fingerprint && maps.EqualFunc(today, answer.Inputs, sameContent)
}

// revisionsOf sets each of some earlier suspects beside the latest run of its inputs.
func revisionsOf(c *cli.Context, t *command.Target, earlier []engine.Suspect) (RevisionReport, error) {
	suspects, runs, err := t.Learner(c).Suspects()
	latest, placeOf := map[string]record.Run{}, t.References(nil).PlaceOf
	for _, run := range runs {
		if run.Source == record.FromRun && run.Status != record.Lost && run.Fingerprint == t.Fingerprint {
			latest[placeOf(run)] = run
		}
	}

	report, refuted := RevisionReport{Revisions: []Revision{}}, map[record.ID]bool{}
	for _, suspect := range suspects {
		refuted[suspect.ID] = suspect.Doubt == surrogate.Refuted
		if _, wasRun := latest[placeOf(suspect.Run)]; !wasRun && canRepeat(t, suspect.Run) {
			report.Remaining++
		}
	}
	for _, suspect := range earlier {
		if run, ok := latest[placeOf(suspect.Run)]; ok && suspect.Fingerprint == t.Fingerprint {
			report.Revisions = append(report.Revisions, Revision{suspect.Run, run, refuted[suspect.ID]})
		}
	}
	return report, err
}

func (r RevisionReport) print(c *cli.Context, s *spec.Spec) error {
	if r.Remaining > 0 {
		defer render.Notice(c, "these runs cast doubt on %s; the same command runs those",
			human.Count(r.Remaining, "more answer"))
	}
	if c.Bool("json") {
		return render.JSON(c, r)
	}

	out := render.NewSheet(c.App.Writer)
	changed := slices.DeleteFunc(slices.Clone(r.Revisions), func(rev Revision) bool { return !rev.Changed })
	if len(changed) > 0 {
		out.Row("ID", "CALL", "ANSWERED", "RUN")
	}
	for _, rev := range changed {
		result := spec.DescribeOutputs(s, rev.Run)
		if rev.Run.Status != record.OK {
			result = rev.Run.Reason
		}
		out.Row(string(rev.Answer.ID), summary.Values(s, rev.Answer.Inputs), spec.DescribeOutputs(s, rev.Answer), result)
	}

	if len(r.Revisions) == 0 {
		out.Row("no suspect answer needs a run")
	} else {
		out.Row(fmt.Sprintf("%d of %s changed by more than the tolerance", len(changed),
			human.Count(len(r.Revisions), "suspect answer")))
	}
	return out.Flush()
}
