package main

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// task is a heading of the top-level help, and the commands under it.
type task struct{ title, commands string }

func tasks() []task {
	return []task{
		{"Wrap a program", "init check run"},
		{"Search and learn", "tune sweep learn calibrate"},
		{"See what happened", "status runs explain dashboard report analyze"},
		{"Run workflows", "flow plan"},
		{"Use many machines", "serve worker submit queue logs cancel fetch"},
		{"Work with tables and other tools", "fit predict import export ask tell"},
		{"Set up and repair", "doctor completion schema"},
	}
}

// overview is the top-level help. The library would sort its headings by name.
func overview(all []*cli.Command) string {
	var b strings.Builder
	b.WriteString("surtune tunes a simulation, learns it, and answers for it.\n\n" +
		"Usage: surtune COMMAND [ARGUMENT | FLAG]...\n\n" +
		"Start with `surtune init --example`, or draft a spec for your program with `surtune init -- COMMAND`.\n")
	for _, t := range tasks() {
		fmt.Fprintf(&b, "\n%s:\n", t.title)
		for name := range strings.FieldsSeq(t.commands) {
			if i := slices.IndexFunc(all, func(c *cli.Command) bool { return c.Name == name }); i >= 0 {
				fmt.Fprintf(&b, "  %-11s %s\n", name, all[i].Usage)
			}
		}
	}
	b.WriteString("\n`surtune COMMAND --help` gives a command's flags and an example, and `surtune --version` the release.\n")
	return b.String()
}

// release is set by the Makefile. `go install` records a version by itself.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
