package searchcmd

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// LearnCommand is `surtune learn`.
func LearnCommand() *cli.Command {
	return &cli.Command{
		Name: "learn", Usage: "bring the models up to date, with full effort", ArgsUsage: "SPEC",
		Description: "Example:\n  surtune learn ions.yaml -o ions.model\n\n" +
			"The other commands learn by themselves, with less effort; this one is never required.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "o", Usage: "also write the models to `FILE`, for run --model"},
			command.JSONFlag(),
			&cli.BoolFlag{Name: command.BackgroundFlag, Hidden: true},
		},
		Action: learn,
	}
}

// learnReport is the result of `learn`, as --json prints it.
type learnReport struct {
	Runs      int               `json:"runs"`
	Surrogate *render.Surrogate `json:"surrogate,omitempty"`
}

func learn(c *cli.Context) error {
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	if c.Bool(command.BackgroundFlag) {
		defer statedir.Marker(t.State.Learning()).Hold()()
	}
	if err := errors.Join(t.TakesNoValues(c), command.CheckOverwrite(c.String("o"), command.IsSnapshot)); err != nil {
		return err
	}
	if err := t.Identify(); err != nil {
		return err
	}
	l := t.Learner(c)
	if c.Bool(command.BackgroundFlag) {
		return l.Update()
	}
	l.Thorough = true
	snap, _, err := l.Learn()
	if err != nil {
		return err
	}
	runs, err := l.Count()
	if err != nil {
		return err
	}
	if runs == 0 {
		render.Notice(c, "%s has no runs to learn from yet", t.Spec.Name)
	}
	if path := c.String("o"); path != "" {
		snap.Covers, snap.Recent, snap.Spec = nil, snapshot.Recent{}, t.Spec.Source
		data, err := snap.Encode()
		if err == nil {
			err = atomicfile.Write(path, data)
		}
		if err != nil {
			return err
		}
	}
	report := learnReport{Runs: runs, Surrogate: render.NewSurrogate(t.Spec, snap, snap.Surrogate.Status(nil), nil)}
	if c.Bool("json") {
		return render.JSON(c, report)
	}
	out := render.NewSheet(c.App.Writer)
	out.Row("learned from", human.Count(snap.Runs, "run"))
	report.Surrogate.Summary(out)
	return out.Flush()
}
