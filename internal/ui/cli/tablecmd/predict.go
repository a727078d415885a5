package tablecmd

import (
	"errors"
	"fmt"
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
		Name: "predict", Usage: "predict each row of a table, with a fitted model or an app's surrogate",
		ArgsUsage: "(MODEL | SPEC) TABLE [input=value]...",
		Description: "Examples:\n  surtune predict results.model new.csv > predicted.csv\n" +
			"  surtune predict ions.yaml new.csv > predicted.csv\n\n" +
			"It prints CSV, a row for each row: each output y, and its interval y_lo, y_hi. TABLE may be - for stdin.\n" +
			"MODEL is from fit, which gives 90% intervals, or from learn -o. Nothing is run or recorded.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "model", Usage: "with a spec, use the models in `FILE`, from learn -o, and not the latest"},
			command.JSONFlag(),
		},
		Action: predict,
	}
}

func predict(c *cli.Context) error {
	words, argv := command.Arguments(c)
	if len(words) < 2 || argv != nil || c.IsSet("model") && !isSpec(words[0]) {
		return spec.BadCall("usage: %s %s", c.Command.HelpName, c.Command.ArgsUsage)
	}
	predictTable, err := openModel(c, words[0], words[2:])
	if err != nil {
		return err
	}
	file, err := interop.Read(words[1])
	if err != nil {
		return spec.BadCall("%v", err)
	}
	return predictTable(c, file.Table)
}

// openModel gives what prints the predictions of a spec, a pinned model or a fitted one.
// The values are for an app's inputs that the table lacks.
func openModel(c *cli.Context, path string, values []string) (func(*cli.Context, *table.Table) error, error) {
	ofApp := func(app *appModel, err error) (func(*cli.Context, *table.Table) error, error) {
		return func(c *cli.Context, t *table.Table) error { return app.predictTable(c, t, values) }, err
	}
	if isSpec(path) {
		return ofApp(modelOfSpec(c, path))
	}

	model, err := readFittedModel(path)
	if errors.Is(err, errPinned) {
		return ofApp(pinnedModel(path, nil))
	}
	if err == nil && len(values) > 0 {
		err = spec.BadCall("%s: a model from `surtune fit` takes its inputs only from the table; add a column", values[0])
	}
	return func(c *cli.Context, t *table.Table) error { return predictFitted(c, model, t) }, err
}

func predictFitted(c *cli.Context, model *tablefit.Model, t *table.Table) error {
	points, outside, err := model.Points(t)
	if err != nil {
		return spec.BadCall("%v", err)
	}
	if outside != "" {
		render.Notice(c, "%s", outside)
	}

	gpus := command.GPUs(c)
	defer gpus.Close()
	return printPredictions(c, model.Header(), model.Predict(points, gpus))
}

func printPredictions(c *cli.Context, names []string, rows iter.Seq[[]float64]) error {
	if c.Bool("json") {
		return printPredictionsJSON(c, names, rows)
	}
	return printPredictionsCSV(c, names, rows)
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

var errPinned = spec.BadCall("it holds an app's models, from `surtune learn`, and not a model from `surtune fit`")

func readFittedModel(path string) (*tablefit.Model, error) {
	data, err := readModelFile(path)
	if err != nil {
		return nil, spec.BadCall("%v", err)
	}
	model, err := tablefit.Decode(data)
	if err != nil && command.IsSnapshot(data) {
		return nil, fmt.Errorf("%s: %w", path, errPinned)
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
