package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/ui/cli/clustercmd"
	"github.com/surtune/surtune/internal/ui/cli/flowcmd"
	"github.com/surtune/surtune/internal/ui/cli/inspectcmd"
	"github.com/surtune/surtune/internal/ui/cli/searchcmd"
	"github.com/surtune/surtune/internal/ui/cli/setupcmd"
	"github.com/surtune/surtune/internal/ui/cli/tablecmd"
	"github.com/surtune/surtune/internal/ui/cli/wrapcmd"
)

// heading is a part of the top-level help, and the commands under it.
type heading struct {
	title    string
	commands []*cli.Command
}

// headings is the table of commands. A new command is a file in its heading's folder, and a row here.
func headings() []heading {
	return []heading{
		{"Wrap a program", []*cli.Command{
			wrapcmd.InitCommand(),
			wrapcmd.CheckCommand(),
			wrapcmd.RunCommand(),
		}},
		{"Search and learn", []*cli.Command{
			searchcmd.TuneCommand(),
			searchcmd.SweepCommand(),
			searchcmd.LearnCommand(),
			searchcmd.CalibrateCommand(),
			searchcmd.PropagateCommand(),
		}},
		{"See what happened", []*cli.Command{
			inspectcmd.StatusCommand(),
			inspectcmd.RunsCommand(),
			inspectcmd.ExplainCommand(),
			inspectcmd.DashboardCommand(),
			inspectcmd.ReportCommand(),
			inspectcmd.AnalyzeCommand(),
		}},
		{"Run workflows", []*cli.Command{
			flowcmd.FlowCommand(),
			flowcmd.PlanCommand(),
		}},
		{"Use many machines", []*cli.Command{
			clustercmd.ServeCommand(),
			clustercmd.WorkerCommand(),
			clustercmd.SubmitCommand(),
			clustercmd.QueueCommand(),
			clustercmd.LogsCommand(),
			clustercmd.CancelCommand(),
			clustercmd.FetchCommand(),
			clustercmd.GCCommand(),
			clustercmd.UserCommand(),
		}},
		{"Work with tables and other tools", []*cli.Command{
			tablecmd.FitCommand(),
			tablecmd.PredictCommand(),
			tablecmd.ImportCommand(),
			tablecmd.ExportCommand(),
			tablecmd.AskCommand(),
			tablecmd.TellCommand(),
		}},
		{"Set up and repair", []*cli.Command{
			setupcmd.DoctorCommand(),
			setupcmd.CompletionCommand(),
			setupcmd.SchemaCommand(),
		}},
	}
}

// Commands gives every command, in the order of the help.
func Commands() []*cli.Command { return flatten(headings()) }

func flatten(headings []heading) (all []*cli.Command) {
	for _, h := range headings {
		all = append(all, h.commands...)
	}
	return all
}
