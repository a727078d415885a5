package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/summary"
)

// notice tells the user something on stderr, in one line.
func notice(c *cli.Context, format string, args ...any) {
	fmt.Fprintln(c.App.ErrWriter, "surtune:", progress.Plain(fmt.Sprintf(format, args...)))
}

func printJSON[T any](c *cli.Context, value T) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func unusableState(err error) error {
	return fmt.Errorf("the state folder cannot be used: %w; set SURTUNE_DIR to a folder that you can write", err)
}

// sheet prints aligned rows.
type sheet struct{ w *tabwriter.Writer }

func newSheet(out io.Writer) sheet { return sheet{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (s sheet) row(cells ...string) {
	for i := range cells {
		cells[i] = progress.Plain(cells[i])
	}
	fmt.Fprintln(s.w, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func (s sheet) rowf(label, format string, args ...any) { s.row(label, fmt.Sprintf(format, args...)) }

func (s sheet) flush() error { return s.w.Flush() }

// showOutputs writes a run's outputs as name=value words, in the spec's order.
func showOutputs(s *spec.Spec, run record.Run) string {
	var words []string
	for _, o := range s.Outputs {
		if q, ok := run.Outputs[o.Name]; ok {
			words = append(words, o.Name+"="+summary.Quantity(q))
		}
	}
	return strings.Join(words, " ")
}

// joinParts joins the parts that are not empty.
func joinParts(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), separator)
}
