package command

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/render"
)

// Report prints what the program did not: a surrogate's answer, or a line on the run.
func (t *Target) Report(c *cli.Context, run record.Run, outcome runner.Outcome) error {
	s := t.Spec
	// The caller of a typed command has seen its streams and gets its exit code.
	ownFailure := t.Runner.Typed && run.ExitCode != nil && *run.ExitCode != 0 && *run.ExitCode == outcome.ExitCode
	switch {
	case run.Source == record.FromSurrogate:
		render.Notice(c, "answered by the surrogate, with no run%s; add --exact to run the program", showPredicted(s))
	case run.Source == record.FromCache:
		if !c.Bool("quiet") {
			render.Notice(c, "replayed from the cache, since %s; add --exact to run the program", run.Reason)
		}
	case run.Status == record.OK:
		hasNews := len(s.Knobs)+len(s.Outputs)+len(s.AnsweredFiles) > 0
		if hasNews && !c.Bool("quiet") && !t.Runner.Typed && !statedir.SwitchedOff() {
			render.Notice(c, "%s", render.JoinParts("; ", "ran in "+spec.DescribeTime(run)+showStart(run),
				spec.DescribeOutputs(s, run), showKnobs(s, run), showAgreement(run), run.Decision.Gate))
		}
	case !ownFailure:
		render.Notice(c, "%s: %s", run.Status, run.Reason)
		if outcome.Folder != "" {
			render.Notice(c, "the run's files are in %s", outcome.Folder)
		}
	}
	if run.Kept != "" && !c.Bool("quiet") {
		render.Notice(c, "kept files are in %s", run.Kept)
	}
	switch {
	case run.Source == record.FromSurrogate && s.Answers(spec.Stdout):
		return t.printAnsweredStdout(c, run)
	case c.Bool("json"):
		return render.JSON(c, run)
	case run.Source == record.FromSurrogate:
		return printAnswer(c.App.Writer, s, run)
	}
	return nil
}

func showStart(run record.Run) string {
	switch {
	case run.Start.IsWarm():
		return fmt.Sprintf(" from the %s state", run.Start)
	case run.Warm.Setback != "":
		return " " + run.Decision.Start
	}
	return ""
}

// showPredicted names the files that an answer has written.
func showPredicted(s *spec.Spec) string {
	var names []string
	for _, f := range s.AnsweredFiles {
		names = append(names, fmt.Sprintf("%s (within %s)", f.Name, f.Tolerance))
	}
	if len(names) == 0 {
		return ""
	}
	return "; it wrote " + strings.Join(names, " and ")
}

// printAnsweredStdout prints the surrogate's text where a run's stdout would go.
func (t *Target) printAnsweredStdout(c *cli.Context, run record.Run) error {
	out := c.App.Writer
	if c.Bool("json") {
		out = c.App.ErrWriter
	}

	for _, stored := range run.Stored.With(record.StdoutFile) {
		text, err := t.Files().Open(c.Context, stored)
		if err != nil {
			return fmt.Errorf("the answer's stdout cannot be read back: %w; make the call again", err)
		}
		_, err = io.Copy(out, text)
		if err := errors.Join(err, text.Close()); err != nil {
			return err
		}
	}

	if c.Bool("json") {
		return render.JSON(c, run)
	}
	return nil
}

func showAgreement(run record.Run) string {
	if run.Standing() != record.Compared {
		return ""
	}
	return "agrees with the reference"
}

func showKnobs(s *spec.Spec, run record.Run) string {
	if len(run.Knobs) == 0 {
		return ""
	}
	return fmt.Sprintf("%s (%s)", spec.Describe(s.Knobs, run.Knobs), run.Decision.Knobs)
}

func printAnswer(out io.Writer, s *spec.Spec, run record.Run) error {
	var b strings.Builder
	if s.Answer != nil {
		text, err := s.RenderAnswer(run)
		if err != nil {
			return err
		}
		b.WriteString(strings.TrimSuffix(text, "\n") + "\n")
	}
	for _, o := range s.ToleratedOutputs() {
		if s.Answer == nil {
			fmt.Fprintf(&b, "%s = %s (surrogate)\n", o.Name, showAnswer(run.Outputs[o.Name], run.Bounds[o.Name]))
		}
	}
	_, err := io.WriteString(out, b.String())
	return err
}

// showAnswer writes each value to the digits of its own bound, and then the widest bound.
func showAnswer(q, bounds record.Quantity) string {
	values := make([]string, len(q))
	for i, x := range q {
		values[i], _ = human.Within(x, bounds[i])
	}
	widest := slices.Index(bounds, slices.Max(bounds))
	_, bound := human.Within(q[widest], bounds[widest])
	return strings.Join(values, " ") + " ± " + bound
}
