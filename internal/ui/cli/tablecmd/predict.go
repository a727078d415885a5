package tablecmd

import (
	"io"
	"iter"
	"os"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/study/interop"
	"github.com/surtune/surtune/internal/study/tablefit"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// PredictCommand is `surtune predict`.
func PredictCommand() *cli.Command {
	return &cli.Command{
		Name: "predict", Usage: "predict each row of a table with a model from fit", ArgsUsage: "MODEL TABLE",
		Description: "Example:\n  surtune predict results.model new.csv > predicted.csv\n\n" +
			"It prints CSV, a row for each row: each output y, and its 90% interval y_lo, y_hi. TABLE may be - for stdin.",
		Flags: []cli.Flag{command.JSONFlag()}, Action: predict,
	}
}

func predict(c *cli.Context) error {
	words, argv := command.Arguments(c)
	if len(words) != 2 || argv != nil {
		return spec.BadCall("usage: %s %s", c.Command.HelpName, c.Command.ArgsUsage)
	}
	model, err := readFittedModel(words[0])
	if err != nil {
		return err
	}
	file, err := interop.Read(words[1])
	if err != nil {
		return spec.BadCall("%v", err)
	}
	points, outside, err := model.Points(file.Table)
	if err != nil {
		return spec.BadCall("%v", err)
	}
	if outside != "" {
		render.Notice(c, "%s", outside)
	}

	gpus := command.GPUs(c)
	defer gpus.Close()
	rows := model.Predict(points, gpus)
	if c.Bool("json") {
		return printPredictionsJSON(c, model.Header(), rows)
	}
	return printPredictionsCSV(c, model.Header(), rows)
}

func printPredictionsCSV(c *cli.Context, names []string, rows iter.Seq[[]float64]) error {
	out, cells := table.NewWriter(c.App.Writer), make([]string, len(names))
	if err := out.Write(names); err != nil {
		return err
	}
	for row := range rows {
		for j, y := range row {
			cells[j] = strconv.FormatFloat(y, 'g', -1, 64)
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	return out.Flush()
}

// readModelFile gives the whole of a model from fit, but only the start of
// another file, which may be a trajectory of many gigabytes.
func readModelFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	start, err := io.ReadAll(io.LimitReader(f, 64<<20))
	if err != nil || !tablefit.IsFile(start) {
		return start, err
	}
	rest, err := io.ReadAll(f)
	return append(start, rest...), err
}

func readFittedModel(path string) (*tablefit.Model, error) {
	data, err := readModelFile(path)
	if err != nil {
		return nil, spec.BadCall("%v", err)
	}
	model, err := tablefit.Decode(data)
	if err != nil && command.IsSnapshot(data) {
		return nil, spec.BadCall("%s holds an app's models, which are for `surtune run --model`; "+
			"predict takes a model from `surtune fit`", path)
	} else if err != nil {
		return nil, spec.BadCall("%s: %v", path, err)
	}
	return model, nil
}

// printPredictionsJSON prints an object a line, with the CSV's columns as its keys.
func printPredictionsJSON(c *cli.Context, names []string, rows iter.Seq[[]float64]) error {
	for values := range rows {
		row := map[string]*float64{}
		for j, y := range values {
			row[names[j]] = render.Known(y)
		}
		if err := render.JSON(c, row); err != nil {
			return err
		}
	}
	return nil
}
