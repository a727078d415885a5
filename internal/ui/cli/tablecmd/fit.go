package tablecmd

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/study/interop"
	"github.com/surtune/surtune/internal/study/tablefit"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/models"
)

// FitCommand is `surtune fit`.
func FitCommand() *cli.Command {
	return &cli.Command{
		Name: "fit", Usage: "make a surrogate from a table of existing results",
		ArgsUsage: "TABLE --inputs NAMES --outputs NAMES -o MODEL",
		Description: "Example:\n  surtune fit results.csv --inputs 'x_*' --outputs 'y_*' -o results.model\n\n" +
			"The model is chosen by cross-validation. " +
			"Text columns are names, and numbered columns that form a curve are one field.\n" +
			"TABLE may be any file that import reads. Runs that did not end well and a surrogate's answers are left out.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "inputs", Usage: "the input columns, as comma-separated `GLOBS`"},
			&cli.StringFlag{Name: "outputs", Usage: "the output columns, as comma-separated `GLOBS`"},
			&cli.StringFlag{Name: "o", Usage: "write the model to `FILE`, for predict"},
			&cli.Int64Flag{Name: "seed", Base: 10, Usage: "the `NUMBER` that decides the folds and the starts"},
			command.JSONFlag(),
		},
		Action: fit,
	}
}

// FitReport is the result of `fit`, as --json prints it.
type FitReport struct {
	File    string           `json:"file"`
	Inputs  []tablefit.Input `json:"inputs"`
	Outputs []tablefit.Score `json:"outputs"`
}

func fit(c *cli.Context) error {
	words, argv := command.Arguments(c)
	if len(words) != 1 || argv != nil || c.String("inputs") == "" || c.String("outputs") == "" || c.String("o") == "" {
		return spec.BadCall("usage: %s %s; quote globs, as in --inputs 'x_*'", c.Command.HelpName, c.Command.ArgsUsage)
	}
	report := FitReport{File: c.String("o")}
	if err := command.CheckOverwrite(report.File, tablefit.IsFile); err != nil {
		return err
	}
	file, err := interop.Read(words[0])
	if err != nil {
		return spec.BadCall("%v", err)
	}
	problem, err := tablefit.NewProblem(file, c.String("inputs"), c.String("outputs"))
	if err != nil {
		return spec.BadCall("%v", err)
	}
	for _, message := range problem.Notices {
		render.Notice(c, "%s", message)
	}
	gpus := command.GPUs(c)
	defer gpus.Close()
	model, scores, err := problem.Fit(models.Options{
		Seed: uint64(c.Int64("seed")), Network: gpus, Effort: models.Thorough,
	})
	if err != nil {
		return err
	}
	data, err := model.Encode()
	if err != nil {
		return err
	}
	if err := atomicfile.Write(report.File, data); err != nil {
		return fmt.Errorf("cannot write %s: %w", report.File, err)
	}
	report.Inputs, report.Outputs = model.Inputs, scores
	if c.Bool("json") {
		return render.JSON(c, report)
	}
	return report.print(render.NewSheet(c.App.Writer))
}

func (r FitReport) print(out render.Sheet) error {
	for i, s := range r.Outputs {
		if i == 0 || s.Model != r.Outputs[i-1].Model {
			out.Row("model: " + s.Model)
			out.Row("OUTPUT", "ROWS", "CROSS-VALIDATED RMSE", "OF ITS SPREAD", "IN THE 90% INTERVAL")
		}
		out.Row(s.Name, strconv.Itoa(s.Rows), human.Number(s.RMSE), fmt.Sprintf("%.3g%%", 100*s.Relative),
			fmt.Sprintf("%.0f%%", 100*s.Coverage))
	}
	return out.Flush()
}
