package inspectcmd

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
	"github.com/surtune/surtune/internal/ui/summary"
)

// listSuspects prints the answers that later evidence contradicts, or the last few of them.
func listSuspects(c *cli.Context, last int) error {
	t, err := command.OpenTarget(c)
	if err != nil {
		return err
	}
	if err := t.TakesNoValues(c); err != nil {
		return err
	}
	if err := t.Identify(); err != nil {
		t.Fingerprint = ""
		render.Notice(c, "%v; listing only the answers that came just before a missed check", err)
	}

	suspects, _, err := t.Learner(c).Suspects()
	if err != nil || len(suspects) == 0 {
		return err
	}
	suspects = newest(suspects, last)

	if c.Bool("json") {
		for _, suspect := range suspects {
			if err := render.JSON(c, suspect); err != nil {
				return err
			}
		}
		return nil
	}

	defer render.Notice(c, "`surtune sweep --suspect` with this spec runs these calls, and shows what changed")
	out := render.NewSheet(c.App.Writer)
	out.Row("ID", "STARTED", "CALL", "ANSWER", "DOUBT")
	for _, s := range suspects {
		out.Row(string(s.ID), s.Started.Local().Format(time.DateTime), summary.Values(t.Spec, s.Inputs),
			spec.DescribeOutputs(t.Spec, s.Run), s.Why)
	}
	return out.Flush()
}
