package launcher

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/runner/process"
)

// Share is the part of a machine that a run holds, while other runs may hold the rest.
type Share struct {
	Cores    []int // to which it is bound, if it is
	Narrowed bool  // those are not all that we have
	Declared int   // how many cores its spec asks for, or 0

	// GPUVariables names the variables that show it only its own GPUs, and Prolog is then a file with TaskProlog in it.
	GPUVariables []string
	Prolog       string
	// UsesSrun says that its own commands name srun.
	UsesSrun bool
	// Fixed reports whether the spec itself sets a variable, which then stays as it is.
	Fixed func(name string) bool
}

// TaskProlog is a script for srun's --task-prolog. Slurm shows each step all the
// job's GPUs, and obeys what this prints just before a task starts.
const TaskProlog = `#!/bin/sh
[ -n "$SURTUNE_TASK_GPUS" ] || exit 0
printf 'unset %s\n' CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
printf 'export %s\n' $SURTUNE_TASK_GPUS
`

// InSlurmJob reports whether srun would start steps of a job that exists, and not ask for one of its own.
func InSlurmJob(env []string) bool { return isSet(env, "SLURM_JOB_ID") }

// unbinding keeps each kind of MPI from binding ranks by its own count, which starts at the machine's first core.
var unbinding = []string{
	"OMPI_MCA_hwloc_base_binding_policy=none",    // Open MPI 4
	"PRTE_MCA_hwloc_default_binding_policy=none", // Open MPI 5
	"HYDRA_BINDING=none",                         // MPICH
	"I_MPI_PIN=0",
	"MV2_ENABLE_AFFINITY=0", "MVP_ENABLE_AFFINITY=0", // MVAPICH 2 and 3
}

// Sets reports whether a variable tells only of how ranks were or will be started.
func Sets(name string) bool {
	return ofRank(name) || slices.ContainsFunc(unbinding, func(setting string) bool {
		return strings.HasPrefix(setting, name+"=")
	})
}

// Confine gives an environment in which the ranks that a launcher
// starts stay within the share, and wait for no other run.
func (s Share) Confine(env []string) []string {
	var changes []string // one with no = unsets its variable
	if s.Narrowed {
		changes = unbinding
	}

	switch nodes := cmp.Or(number(env, "SLURM_JOB_NUM_NODES"), number(env, "SLURM_NNODES")); {
	case !InSlurmJob(env):
	case nodes <= 1:
		changes = slices.Concat(changes, s.onOneNode(env))
	case s.UsesSrun:
		changes = slices.Concat(changes, overNodes(env))
	}

	for _, change := range changes {
		name, _, sets := strings.Cut(change, "=")
		switch {
		case s.Fixed(name):
		case sets:
			env = append(env, change)
		default:
			env = without(env, func(other string) bool { return other == name })
		}
	}
	return env
}

// onOneNode lets steps overlap, since we divide the node ourselves, and points each at its share.
func (s Share) onOneNode(env []string) []string {
	changes := []string{
		"SLURM_OVERLAP=1", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_GPU",
		"SLURM_MEM_PER_NODE=0", // the job's memory, with none of it reserved
		"SLURM_CPU_BIND_TYPE", "SLURM_CPU_BIND_LIST", s.cpuBinding(),
	}
	if s.Declared > 0 {
		tasks := strconv.Itoa(max(s.Declared/max(number(env, "SLURM_CPUS_PER_TASK"), 1), 1))
		changes = append(changes, "SLURM_NTASKS="+tasks, "SLURM_NPROCS="+tasks, "SLURM_NTASKS_PER_NODE")
	}

	if s.Prolog != "" && !isSet(env, "SLURM_TASK_PROLOG") {
		var settings []string
		for _, name := range s.GPUVariables {
			value, _ := process.Getenv(env, name)
			settings = append(settings, name+"="+value)
		}
		changes = append(changes, "SLURM_TASK_PROLOG="+s.Prolog, "SURTUNE_TASK_GPUS="+strings.Join(settings, " "))
	}
	return changes
}

// overNodes leaves the dividing to Slurm, which alone sees the other nodes: a step takes only what its tasks need.
func overNodes(env []string) []string {
	changes := []string{"SLURM_EXACT=1"}
	if memory, cores := number(env, "SLURM_MEM_PER_NODE"), number(env, "SLURM_CPUS_ON_NODE"); memory > 0 && cores > 0 {
		changes = append(changes, "SLURM_MEM_PER_NODE", fmt.Sprint("SLURM_MEM_PER_CPU=", max(memory/cores, 1)))
	}
	return changes
}

func (s Share) cpuBinding() string {
	if len(s.Cores) == 0 {
		return "SLURM_CPU_BIND"
	}
	return "SLURM_CPU_BIND=mask_cpu:" + mask(s.Cores)
}

func mask(bits []int) string {
	var m big.Int
	for _, bit := range bits {
		m.SetBit(&m, bit, 1)
	}
	return "0x" + m.Text(16)
}
