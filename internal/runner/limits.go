package runner

import (
	"context"
	"errors"
	"sync"

	"github.com/surtune/surtune/internal/runner/cgroup"
	"github.com/surtune/surtune/internal/runner/process"
)

var ourCgroup = sync.OnceValues(func() (*cgroup.Tree, error) { return cgroup.Adopt("/") })

// guardMemory makes sure that a run which exhausts our memory does not take us and the other runs with it.
var guardMemory = sync.OnceFunc(func() {
	if guard := cgroup.NewGuard("/"); guard != nil {
		go guard.Watch()
	}
})

// supervise runs a command in the run's container and cgroup.
func (a *attempt) supervise(ctx context.Context, c process.Command) (process.Result, error) {
	if !a.Foreground {
		guardMemory()
	}

	clearAway, group := a.contain(&c), a.enclose()
	if group != nil {
		c.Cgroup = group.Dir
		defer group.Remove()
	}
	result, err := process.Run(ctx, c)
	switch {
	case result.CgroupErr != nil:
		a.noteAdvisory(false, false, result.CgroupErr)
	case group != nil && a.need.Memory > 0 && group.OutOfMemory():
		result.Ending = process.OverMemory
	}
	if result.Ending != process.Exited {
		clearAway()
	}
	return result, err
}

// enclose gives a command a cgroup with the run's limits if it can, and notes
// the limits that nothing enforces. A foreground run keeps the caller's cgroup.
func (a *attempt) enclose() (group *cgroup.Group) {
	bound := len(a.grant.Cores) > 0
	var memory, cores bool // whether they are enforced
	why := errors.New("no memory controller is delegated")
	switch {
	case a.engine.name == docker:
		memory, cores = true, bound && !a.engine.rootless
	case a.engine.name == podman:
		why = errors.New("podman moves the program to a cgroup of its own")
	case !a.Foreground && (bound || a.need.Memory > 0):
		tree, err := ourCgroup()
		if err == nil {
			group, err = tree.New(a.grant.Cores, a.need.Memory)
		}
		if err != nil {
			why = err
			break
		}
		memory, cores = tree.Memory, tree.Cores && bound
	}
	a.noteAdvisory(memory, cores, why)
	return group
}

func (a *attempt) noteAdvisory(memory, cores bool, why error) {
	a.Run.Advisory = nil
	if a.need.Cores > 0 && !cores {
		a.Run.Advisory = append(a.Run.Advisory, "cores")
	}
	if a.need.Memory > 0 && !memory {
		a.Run.Advisory = append(a.Run.Advisory, "memory")
		if !a.Foreground {
			a.warnf("the memory limit is only advisory, since %v: it is checked a few times a second", why)
		}
	}
	if a.need.GPUs > 0 && a.need.GPUs < 1 {
		a.Run.Advisory = append(a.Run.Advisory, "gpus")
	}
}
