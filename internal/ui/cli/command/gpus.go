package command

import (
	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/gpu/accelerator"
	"github.com/surtune/surtune/internal/ui/render"
)

// GPUs gives what trains and predicts for a command. The caller closes it.
func GPUs(c *cli.Context) *accelerator.GPUs {
	return accelerator.New(func(message string) { render.Notice(c, "%s", message) })
}
