package tablecmd

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/study/knobtree"
	"github.com/surtune/surtune/internal/ui/cli/command"
)

// ExportCommand is `surtune export`.
func ExportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", Usage: "write the winner as a command line or as code, the runs as CSV or T4, " +
			"or the surrogate as ONNX",
		ArgsUsage: "SPEC [input=value]...",
		Description: "Examples:\n  surtune export poisson.yaml n=320\n  surtune export --apply case.yaml\n" +
			"  surtune export poisson.yaml -o runs.csv\n  surtune export poisson.yaml -o knobs.h\n" +
			"  surtune export ions.yaml -o ions.onnx\n  surtune export results.model results.csv -o results.onnx\n\n" +
			"The command line works without surtune, from the spec's folder. For CSV and T4, name=value selects runs.\n" +
			"C, Fortran and Python get the choice of knobs by input, as a decision tree.\n" +
			"For ONNX, a model from fit may stand for SPEC, followed by a table of typical inputs if you have one.",
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name:        "format",
				Usage:       "`FORMAT`: " + exportFormatNames(),
				DefaultText: "shell, or that of -o's ending: " + exportEndings(),
			},
			&cli.StringFlag{Name: "o", Usage: "write to `FILE`"},
			&cli.StringFlag{
				Name:  "dir",
				Usage: "put the spec's files, with templates filled in, into `DIR`, and give a command line that runs there",
			},
			&cli.BoolFlag{
				Name:  "apply",
				Usage: "write the winner into the decks under the spec's edit, keeping backups, and show the diff",
			},
			command.SeedFlag(), command.JSONFlag(),
		},
		Action: export,
	}
}

// exportFormat is one thing that `export` can write.
type exportFormat struct {
	name    string   // for --format
	endings []string // of the files of -o that imply it
	flags   []string // those that only some formats take
	fitted  bool     // a model from fit may stand for the spec
	// write writes to the file at path, or to stdout if that is "".
	write func(c *cli.Context, path string) error
}

// exportFormats lists the formats, the default first.
func exportFormats() []exportFormat {
	return []exportFormat{
		{name: "shell", endings: []string{".sh"}, flags: []string{"dir"}, write: exportShell},
		{name: "csv", endings: []string{".csv"}, write: exportCSV},
		{name: "t4", endings: []string{".json", ".t4"}, write: exportT4},
		{name: "onnx", endings: []string{".onnx"}, fitted: true, write: exportNetwork},
		{name: "c", endings: []string{".h", ".hpp"}, write: exportTree((*knobtree.Tree).C)},
		{name: "fortran", endings: []string{".f90"}, write: exportTree((*knobtree.Tree).Fortran)},
		{name: "python", endings: []string{".py"}, write: exportTree((*knobtree.Tree).Python)},
	}
}

func exportFormatNames() string {
	var names []string
	for _, f := range exportFormats() {
		names = append(names, f.name)
	}
	return oneOf(names)
}

func exportEndings() string {
	var endings []string
	for _, f := range exportFormats() {
		endings = append(endings, f.endings[0])
	}
	return oneOf(endings)
}

func oneOf(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func export(c *cli.Context) error {
	if c.Bool("apply") {
		return exportApply(c)
	}

	path := c.String("o")
	if path == "-" {
		path = ""
	}

	format, known := chooseFormat(c.String("format"), filepath.Ext(path))
	switch {
	case !format.fitted && namesFittedModel(c):
		return spec.BadCall("a model from fit is exported as a network; give -o FILE.onnx")
	case !known:
		return spec.BadCall("which format? give --format %s", exportFormatNames())
	}

	for _, other := range exportFormats() {
		for _, flag := range other.flags {
			if c.IsSet(flag) && !slices.Contains(format.flags, flag) {
				return spec.BadCall("--%s goes with --format %s, not with %s", flag, other.name, format.name)
			}
		}
	}
	return format.write(c, path)
}

// chooseFormat goes by the name if there is one, and else by the file's ending.
func chooseFormat(name, ending string) (format exportFormat, known bool) {
	name, ending = strings.ToLower(name), strings.ToLower(ending)
	for _, f := range exportFormats() {
		if name == f.name || name == "" && (ending == "" || slices.Contains(f.endings, ending)) {
			return f, true
		}
	}
	return exportFormat{}, false
}
