package launcher

import (
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/runner/process"
)

func nothingFixed(string) bool { return false }

func TestTheInnermostLauncherCountsTheRanks(t *testing.T) {
	for env, want := range map[string]Launch{
		"SLURM_NTASKS=8":                                      {},
		"SLURM_STEP_NUM_TASKS=4 PMI_SIZE=4":                   {Srun, 4},
		"SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_SIZE=1":       {"mpirun", 1},
		"SLURM_STEP_NUM_TASKS=2 PMI_SIZE=6 MPI_LOCALNRANKS=3": {"mpiexec", 6},
	} {
		if got := Of(strings.Fields(env)); got != want {
			t.Errorf("%s gives %v, want %v", env, got, want)
		}
	}
}

func TestDetachingKeepsTheUsersSettings(t *testing.T) {
	own := strings.Fields("OMPI_MCA_btl=self PMIX_MCA_gds=hash OMPI_ALLOW_RUN_AS_ROOT=1 I_MPI_ROOT=/opt SLURM_JOB_ID=1")
	rank := strings.Fields("PMI_FD=5 PMI_RANK=0 PMIX_NAMESPACE=a OMPI_MCA_ess=pmi OMPI_UNIVERSE_SIZE=2 SLURM_STEP_ID=0")
	if got := Detach(slices.Concat(rank, own), nothingFixed); !slices.Equal(got, own) {
		t.Errorf("got %v", got)
	}
}

func TestAShareReachesSrunUnlessTheSpecSaysOtherwise(t *testing.T) {
	share := Share{
		Cores: []int{2, 3, 64}, Narrowed: true, Declared: 3, UsesSrun: true,
		GPUVariables: []string{"GPU"}, Prolog: "/p",
		Fixed: func(name string) bool { return name == "I_MPI_PIN" },
	}
	const job = "GPU=1 SLURM_JOB_ID=1 SLURM_MEM_PER_NODE=800 SLURM_CPUS_ON_NODE=8 I_MPI_PIN=1 SLURM_JOB_NUM_NODES="
	for nodes, want := range map[string]string{
		"1": "SLURM_CPU_BIND=mask_cpu:0x1000000000000000c SURTUNE_TASK_GPUS=GPU=1 SLURM_NTASKS=3 I_MPI_PIN=1",
		"2": "SLURM_EXACT=1 SLURM_MEM_PER_CPU=100 SLURM_MEM_PER_NODE= SLURM_CPU_BIND= HYDRA_BINDING=none",
	} {
		env := share.Confine(strings.Fields(job + nodes))
		for setting := range strings.FieldsSeq(want) {
			name, value, _ := strings.Cut(setting, "=")
			if got, _ := process.Getenv(env, name); got != value {
				t.Errorf("on %s nodes %s is %q, want %q", nodes, name, got, value)
			}
		}
	}
}
