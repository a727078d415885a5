package gpu

import (
	"cmp"
	"errors"
	"io/fs"
	"strconv"
)

// ErrNotGranted means that a Slurm job sees GPUs, and nothing says that they are its own.
var ErrNotGranted = errors.New("this node has GPUs, but Slurm names none as this job's, so none is used; " +
	"ask for one with --gres, or set " + cudaVariable + " to those that you may use, or to nothing")

// grantedBySlurm is granted for a Slurm job that sees so many GPUs, and has no variable that selects
// among them. It may hold some all the same: a site can turn that variable off, or give out whole nodes.
func grantedBySlurm(root fs.FS, env []string, seen int) (ids []string, limited bool) {
	value := func(name string) string {
		text, _ := getenv(env, name)
		return text
	}
	ids = listed(cmp.Or(value("SLURM_STEP_GPUS"), value("SLURM_JOB_GPUS")))
	count, _ := strconv.Atoi(value("SLURM_GPUS_ON_NODE"))
	count = max(count, len(ids))
	if count > 0 {
		// The IDs count over the whole node, so they do not apply where a cgroup hides the other GPUs.
		if count >= seen {
			return nil, false
		}
		return ids, true
	}

	// No other job can be on a node of which this one has every CPU.
	ours, _ := strconv.Atoi(value("SLURM_CPUS_ON_NODE"))
	all, _ := fs.Glob(root, "sys/devices/system/cpu/cpu[0-9]*")
	return nil, len(all) == 0 || ours < len(all)
}
