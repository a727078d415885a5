package tablecmd

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/study/onnx"
	"github.com/surtune/surtune/internal/study/tablefit"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

// NetworkReport is the result of exporting a network, as --json prints it.
type NetworkReport struct {
	File string `json:"file"`
	onnx.Description
}

func exportNetwork(c *cli.Context, path string) error {
	switch {
	case path == "":
		return spec.BadCall("a network is a binary file; name it with -o, as in -o model.onnx")
	case c.IsSet("dir"):
		return spec.BadCall("--dir goes with the command line, not with onnx")
	}
	if err := command.CheckOverwrite(path, onnx.IsFile); err != nil {
		return err
	}
	find := appSource
	if namesFittedModel(c) {
		find = fittedSource
	}
	source, modelError, err := find(c)
	if err != nil {
		return err
	}
	gpus := command.GPUs(c)
	defer gpus.Close()
	network, err := onnx.Distil(source, gpus, uint64(c.Int64("seed")))
	if err != nil {
		return err
	}
	data, err := network.Encode()
	if err != nil {
		return err
	}
	if err := atomicfile.Write(path, data); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	render.Notice(c, "wrote %s; its errors are against the model, at %d unseen points, and add to the model's own (%s)",
		path, network.Checked, modelError)
	render.Notice(c, "no gate travels with it: it answers any input, even outside these ranges, "+
		"with no error bound and no audit")
	report := NetworkReport{path, network.Description}
	if c.Bool("json") {
		return render.JSON(c, report)
	}
	return report.print(render.NewSheet(c.App.Writer))
}

// namesFittedModel reports whether the first argument is a model file of `fit`.
func namesFittedModel(c *cli.Context) bool {
	words, _ := command.Arguments(c)
	if len(words) == 0 {
		return false
	}
	// A pipe must be left unread for the spec's reader.
	if info, err := os.Stat(words[0]); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := readModelFile(words[0]) // the spec's reader reports a fault
	return tablefit.IsFile(data)
}

func fittedSource(c *cli.Context) (source onnx.Source, modelError string, err error) {
	words, argv := command.Arguments(c)
	if len(words) > 2 || argv != nil {
		return source, "", spec.BadCall("usage: %s MODEL [TABLE] -o FILE.onnx", c.Command.HelpName)
	}
	model, err := readFittedModel(words[0])
	if err != nil {
		return source, "", err
	}
	var rows [][]float64
	if len(words) == 2 {
		t, err := table.Read(words[1])
		if err != nil {
			return source, "", spec.BadCall("%v", err)
		}
		var outside string
		rows, outside, err = model.Points(t)
		if err != nil {
			return source, "", spec.BadCall("%v", err)
		} else if outside != "" {
			render.Notice(c, "%s", outside)
		}
	}
	source = model.Source(rows)
	if source.Tied && rows == nil {
		return source, "", spec.BadCall("%s takes a field, so the network needs examples of it; "+
			"name the table that was fitted after the model", words[0])
	}
	return source, "which `surtune fit` printed", nil
}

func appSource(c *cli.Context) (source onnx.Source, modelError string, err error) {
	t, err := command.OpenTarget(c)
	if err != nil {
		return source, "", err
	}
	if len(t.Given.Inputs)+len(t.Given.Knobs) > 0 || t.Given.Seed != 0 {
		return source, "", spec.BadCall("a network takes every input, so give no name=value arguments")
	}
	if len(t.Spec.AnsweredFiles) > 0 {
		return source, "", spec.BadCall("a network cannot write files; to export %s, "+
			"take the tolerances out of `produces`, and read the numbers as outputs", t.Spec.Name)
	}
	if len(t.Spec.Tolerated()) == 0 {
		return source, "", spec.BadCall("%s has no surrogate to export; "+
			"give an output a tolerance, and run `surtune sweep`", t.Spec.Name)
	}
	if err := t.Identify(); err != nil {
		return source, "", err
	}
	snap, runs, err := t.Learner(c).Learn()
	if err != nil {
		return source, "", err
	}
	status := snap.Surrogate.Status(nil)
	if status.Model == "" {
		return source, "", fmt.Errorf("%s has too few runs for a surrogate; make more with `surtune sweep`", t.Spec.Name)
	}
	var errs []string
	for i, o := range t.Spec.Tolerated() {
		size := human.Number(status.Outputs[i].Error)
		if o.Tolerance.Relative {
			size = fmt.Sprintf("%.2g%%", 100*status.Outputs[i].Error)
		}
		errs = append(errs, o.Name+" "+size)
	}
	app := encode.Surrogate{Spec: t.Spec, Layout: snap.Layout}
	source = onnx.AppSource(app, snap.Surrogate, encode.TrainingRuns(t.Spec, runs, t.Fingerprint))
	return source, "RMSE on held-out runs: " + strings.Join(errs, ", "), nil
}

func (r NetworkReport) print(out render.Sheet) error {
	// A field would fill the screen, so long lists show their ends.
	const shown = 12
	rows := func(n int, cells func(int) []string) {
		for i := range n {
			if i < shown || i >= n-shown {
				out.Row(append([]string{strconv.Itoa(i)}, cells(i)...)...)
			} else if i == shown {
				out.Row("...", "(see --json)", "...", "...", "...")
			}
		}
	}
	out.Row("COLUMN", "INPUT", "TRAINED ON")
	rows(len(r.Inputs), func(i int) []string {
		in := r.Inputs[i]
		values := []string{human.Number(in.Min) + " to " + human.Number(in.Max)}
		if in.Levels != nil {
			values = nil
		}
		for k, level := range in.Levels {
			values = append(values, fmt.Sprintf("%d for %s", k, level))
		}
		return []string{in.Name, strings.Join(values, ", ")}
	})
	out.Row()
	out.Row("COLUMN", "OUTPUT", "RMSE", "OF ITS SPREAD", "WORST")
	rows(len(r.Outputs), func(i int) []string {
		s := r.Outputs[i]
		return []string{s.Name, human.Number(s.RMSE), fmt.Sprintf("%.2g%%", 100*s.Relative), human.Number(s.Worst)}
	})
	return out.Flush()
}
