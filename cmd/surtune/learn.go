package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/safefile"
	"github.com/surtune/surtune/internal/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/state"
)

// backgroundFlag marks the learner that `run` leaves behind.
const backgroundFlag = "background"

func learnCommand() *cli.Command {
	return &cli.Command{
		Name: "learn", Usage: "bring the models up to date, with full effort", ArgsUsage: "SPEC",
		Description: "Example:\n  surtune learn ions.yaml -o ions.model\n\n" +
			"The other commands learn by themselves, with less effort; this one is never required.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "o", Usage: "also write the models to `FILE`, for run --model"},
			jsonFlag(),
			&cli.BoolFlag{Name: backgroundFlag, Hidden: true},
		},
		Action: learn,
	}
}

// learnReport is the result of `learn`, as --json prints it.
type learnReport struct {
	Runs      int              `json:"runs"`
	Surrogate *surrogateReport `json:"surrogate,omitempty"`
}

func learn(c *cli.Context) error {
	t, err := openTarget(c)
	if err != nil {
		return err
	}
	if c.Bool(backgroundFlag) {
		defer state.Marker(t.State.Learning()).Hold()()
	}
	if err := errors.Join(t.takesNoValues(c), checkOverwrite(c.String("o"), isSnapshot)); err != nil {
		return err
	}
	if err := t.identify(); err != nil {
		return err
	}
	l := t.learner(c)
	if c.Bool(backgroundFlag) {
		return l.Update()
	}
	l.Thorough = true
	snap, runs, err := l.Learn()
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		notice(c, "%s has no runs to learn from yet", t.Spec.Name)
	}
	if path := c.String("o"); path != "" {
		snap.Covers, snap.Recent = nil, snapshot.Recent{}
		data, err := snap.Encode()
		if err == nil {
			err = safefile.Write(path, data)
		}
		if err != nil {
			return err
		}
	}
	report := learnReport{Runs: len(runs), Surrogate: newSurrogateReport(t.Spec, snap, snap.Surrogate.Status(nil), nil)}
	if c.Bool("json") {
		return printJSON(c, report)
	}
	out := newSheet(c.App.Writer)
	out.row("learned from", progress.Count(report.Runs, "run"))
	report.Surrogate.summary(out)
	return out.flush()
}

func isSnapshot(data []byte) bool {
	_, err := snapshot.Decode(data)
	return err == nil
}

// checkOverwrite refuses a path that holds something which surtune did not write.
func checkOverwrite(path string, ours func([]byte) bool) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return spec.BadCall("%s is a folder, pipe or device; name a file", path)
	}
	data, err := os.ReadFile(path)
	switch {
	case path == "", errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return spec.BadCall("%v", err)
	case len(data) > 0 && !ours(data):
		return spec.BadCall("%s exists, and is not a file that this command wrote; remove it or choose another name", path)
	}
	return nil
}
