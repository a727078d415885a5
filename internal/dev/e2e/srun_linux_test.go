//go:build cluster

package e2e

import (
	"slices"
	"testing"

	"github.com/surtune/surtune/internal/dev/testcluster"
	"github.com/surtune/surtune/internal/store/record"
)

// meet is a task that ends well only once a task of another run is under way too.
const meet = `#!/bin/sh
touch "$MEETING/$SLURM_JOB_ID-$SLURM_STEP_ID"
until [ "$(ls "$MEETING" | grep -c "^$SLURM_JOB_ID-")" -ge 2 ]; do sleep 0.05; done
echo y ${CUDA_VISIBLE_DEVICES:-9}.
`

func TestSrunInsideAndAroundSurtune(t *testing.T) {
	testcluster.Isolated(t, func() {
		testcluster.Slurm(t)
		const rest = "timeout: 20\ninputs:\n  x: {range: [0, 1], default: 0}\noutputs:\n  y: 'y (\\d+)\\.'\n"
		p := mpiProject(t, files{
			"job":       "#!/bin/sh\nexec \"$@\"\n",
			"meet":      meet,
			"cpu.yaml":  "run: srun -n 2 ./meet {{x}}\nresources: {cores: 1}\n" + rest,
			"wide.yaml": "run: srun -n 2 ./meet {{x}}\nresources: {cores: 1}\n" + rest,
			"gpu.yaml":  "run: srun ./meet {{x}}\nresources: {cores: 1, gpus: 1}\n" + rest,
			"mpi.yaml":  "run: ./ranks {{x}}\n" + printsY,
			"warn.yaml": "run: sh -c 'scancel --signal=USR1 $SLURM_JOB_ID; sleep 20' {{x}}\n" + printsY,
		})
		p.env = append(p.env, "MEETING="+t.TempDir(), "OMPI_MCA_oob_tcp_if_include=lo") // the only interface here

		job := []string{"sbatch", "--wait", "--ntasks-per-node=8", "--mem=2G", "--output=job.log"}
		for app, option := range map[string]string{"cpu.yaml": "-N1", "wide.yaml": "-N2", "gpu.yaml": "--gres=gpu:2"} {
			p.under(append(slices.Clone(job), option, "job"), "sweep", app, "-n", "2", "-j", "2")
			runs := p.runs(app, "--status", "ok")
			if len(runs) != 2 {
				t.Fatalf("the runs of %s did not meet: %+v\n%s", app, p.runs(app), p.read("job.log"))
			}
			for _, run := range runs {
				if app == "gpu.yaml" && !slices.Equal(run.Devices, []string{record.FormatNumber(run.Outputs["y"][0])}) {
					t.Errorf("a run with the GPUs %v saw %v", run.Devices, run.Outputs)
				}
			}
		}

		p.under([]string{"srun", "-n", "2"}, "run", "mpi.yaml").exits(125).says("run: srun -n 2 ./ranks ")
		p.under([]string{"srun", "-n", "1", "--mpi=pmi2"}, "sweep", "mpi.yaml", "-n", "2", "-j", "1").exits(0)
		if runs := p.runs("mpi.yaml", "--status", "ok"); len(runs) != 2 {
			t.Errorf("want two runs that each started MPI, got %+v", p.runs("mpi.yaml"))
		}

		p.under([]string{"srun", "-n", "1"}, "run", "warn.yaml")
		if runs := p.runs("warn.yaml"); len(runs) != 1 || runs[0].Status != record.Lost {
			t.Errorf("after Slurm's warning, got %+v", runs)
		}
	})
}
