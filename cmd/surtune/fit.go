package main

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/safefile"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/table"
	"github.com/surtune/surtune/internal/tablefit"
	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/models/train"
)

func fitCommand() *cli.Command {
	return &cli.Command{
		Name: "fit", Usage: "make a surrogate from a table of existing results", ArgsUsage: "TABLE --inputs NAMES --outputs NAMES -o MODEL",
		Description: "Example:\n  surtune fit results.csv --inputs 'x_*' --outputs 'y_*' -o results.model\n\n" +
			"The model is chosen by cross-validation. Text columns are names, and numbered columns that form a curve are one field.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "inputs", Usage: "the input columns, as comma-separated `GLOBS`"},
			&cli.StringFlag{Name: "outputs", Usage: "the output columns, as comma-separated `GLOBS`"},
			&cli.StringFlag{Name: "o", Usage: "write the model to `FILE`, for predict"},
			&cli.Int64Flag{Name: "seed", Base: 10, Usage: "the `NUMBER` that decides the folds and the starts"},
			jsonFlag(),
		},
		Action: fit,
	}
}

// fitReport is the result of `fit`, as --json prints it.
type fitReport struct {
	File    string           `json:"file"`
	Inputs  []tablefit.Input `json:"inputs"`
	Outputs []tablefit.Score `json:"outputs"`
}

func fit(c *cli.Context) error {
	words, command := arguments(c)
	if len(words) != 1 || command != nil || c.String("inputs") == "" || c.String("outputs") == "" || c.String("o") == "" {
		return spec.BadCall("usage: %s %s; quote globs, as in --inputs 'x_*'", c.Command.HelpName, c.Command.ArgsUsage)
	}
	report := fitReport{File: c.String("o")}
	if err := checkOverwrite(report.File, tablefit.IsFile); err != nil {
		return err
	}
	t, err := table.Read(words[0])
	if err != nil {
		return spec.BadCall("%v", err)
	}
	problem, err := tablefit.NewProblem(t, c.String("inputs"), c.String("outputs"))
	if err != nil {
		return spec.BadCall("%v", err)
	}
	for _, message := range problem.Notices {
		notice(c, "%s", message)
	}
	model, scores, err := problem.Fit(models.Options{Seed: uint64(c.Int64("seed")), Network: train.Trainer{}, Effort: models.Thorough})
	if err != nil {
		return err
	}
	data, err := model.Encode()
	if err != nil {
		return err
	}
	if err := safefile.Write(report.File, data); err != nil {
		return fmt.Errorf("cannot write %s: %w", report.File, err)
	}
	if report.Inputs, report.Outputs = model.Inputs, scores; c.Bool("json") {
		return printJSON(c, report)
	}
	return report.print(newSheet(c.App.Writer))
}

func (r fitReport) print(out sheet) error {
	for i, s := range r.Outputs {
		if i == 0 || s.Model != r.Outputs[i-1].Model {
			out.row("model: " + s.Model)
			out.row("OUTPUT", "ROWS", "CROSS-VALIDATED RMSE", "OF ITS SPREAD", "IN THE 90% INTERVAL")
		}
		out.row(s.Name, strconv.Itoa(s.Rows), progress.Number(s.RMSE), fmt.Sprintf("%.3g%%", 100*s.Relative), fmt.Sprintf("%.0f%%", 100*s.Coverage))
	}
	return out.flush()
}
