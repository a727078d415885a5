// Package launcher knows the programs that start MPI ranks: Open MPI's, MPICH's
// and Intel's mpirun, and Slurm's srun. It speaks to them through variables.
package launcher

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/runner/process"
)

// Srun is the name of Slurm's launcher.
const Srun = "srun"

// Named gives the launcher that a word of a command names, such as mpiexec for /usr/bin/mpiexec.hydra, or "".
func Named(word string) string {
	name, _, _ := strings.Cut(filepath.Base(word), ".")
	if !slices.Contains([]string{"mpirun", "mpiexec", "orterun", "prterun", Srun, "aprun", "jsrun", "ibrun"}, name) {
		return ""
	}
	return name
}

// Launch is how a process was started as one of several ranks.
type Launch struct {
	Launcher string
	Ranks    int
}

// Of reads the launch from a process's environment. One that no launcher started has no ranks.
func Of(env []string) Launch {
	// The innermost launcher comes first: mpirun may have used srun to reach this node.
	for _, known := range []struct{ launcher, mark, size string }{
		{"mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"},
		{"mpirun", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"},
		{"mpiexec", "MPI_LOCALNRANKS", "PMI_SIZE"},
		{Srun, "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS"},
		{"mpiexec", "PMI_SIZE", "PMI_SIZE"},
	} {
		if ranks := number(env, known.size); ranks > 0 && isSet(env, known.mark) {
			return Launch{known.launcher, ranks}
		}
	}
	return Launch{}
}

// Detach removes what makes a process a rank of some job, which it can join only once.
// The user's own settings stay, as do the variables that are fixed.
func Detach(env []string, fixed func(name string) bool) []string {
	marks := []string{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "PMI_PORT"}
	if !slices.ContainsFunc(marks, func(name string) bool { return isSet(env, name) }) {
		return env
	}
	return without(env, func(name string) bool { return ofRank(name) && !fixed(name) })
}

func ofRank(name string) bool {
	if hasPrefix(name, "PMIX_MCA_", "PMIX_INSTALL_PREFIX", "OMPI_MCA_orte_rsh_", "OMPI_MCA_orte_default_") {
		return false
	}

	return slices.Contains([]string{
		"OMPI_MCA_pmix", "OMPI_MCA_initial_wdir", "OMPI_MCA_num_procs", "OMPI_MCA_shmem_RUNTIME_QUERY_hint",
		"OMPI_UNIVERSE_SIZE", "OMPI_WORLD_SIZE", "OMPI_NUM_APP_CTX", "OMPI_FIRST_RANKS", "OMPI_APP_CTX_NUM_PROCS",
		"OMPI_FILE_LOCATION", "OMPI_COMMAND", "OMPI_ARGV", "PRTE_LAUNCHED", "MPIR_CVAR_CH3_INTERFACE_HOSTNAME",
		// With these, Open MPI looks for srun's PMI.
		"SLURM_STEP_ID", "SLURM_STEPID",
	}, name) || hasPrefix(name, "PMI_", "PMIX_", "OMPI_COMM_WORLD_", "OMPI_MCA_orte_", "OMPI_MCA_ess", "MPI_LOCAL",
		"MV2_COMM_WORLD_", "SLURM_PMI", "I_MPI_INFO_", "I_MPI_PIN_INFO", "I_MPI_PIN_MAPPING", "HYDI_")
}

// Fault gives the line of a failed run's stderr in which a launcher blames a node or the batch system, or "".
func Fault(stderr string) string {
	blames := []string{
		"has lost communication with a remote daemon", "was unable to reliably start one or more daemons",
		"srun: error: Node failure on", "srun: error: Task launch for", "srun: error: Unable to confirm allocation",
		"srun: error: Slurm job", // has expired
		"DUE TO NODE FAILURE", "DUE TO PREEMPTION", "DUE TO JOB REQUEUE",
		"error setting up the bootstrap proxies",
	}
	for line := range strings.Lines(stderr) {
		if slices.ContainsFunc(blames, func(blame string) bool { return strings.Contains(line, blame) }) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

func isSet(env []string, name string) bool {
	_, set := process.Getenv(env, name)
	return set
}

// number gives 0 for a variable that holds none.
func number(env []string, name string) int {
	value, _ := process.Getenv(env, name)
	n, _ := strconv.Atoi(value)
	return n
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func without(env []string, unwanted func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return unwanted(name)
	})
}
