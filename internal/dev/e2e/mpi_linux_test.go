package e2e

import (
	"os/exec"
	"runtime"
	"testing"

	"github.com/surtune/surtune/internal/dev/testneed"
	"github.com/surtune/surtune/internal/store/record"
)

// mpiProject has a program ./ranks, which prints how many it has.
func mpiProject(t *testing.T, content files) *project {
	t.Helper()
	testneed.Program(t, "mpirun", "openmpi-bin")
	content["ranks.c"] = `#include <mpi.h>
		#include <stdio.h>
		int main(void) { int n; MPI_Init(0, 0); MPI_Comm_size(MPI_COMM_WORLD, &n); printf("y %d\n", n); MPI_Finalize(); }`
	p := newProject(t, content)
	p.env = []string{
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self", "TMPDIR=" + t.TempDir(),
	}

	mpicc := testneed.Program(t, "mpicc", "libopenmpi-dev")
	if out, err := exec.Command(mpicc, "-o", p.path("ranks"), p.path("ranks.c")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return p
}

// under runs a command of surtune's behind other words, such as a launcher's.
func (p *project) under(words []string, args ...string) result {
	p.t.Helper()
	cmd := p.command(args...)
	cmd.Args = append(words, cmd.Args...)
	cmd.Path, cmd.Err = exec.LookPath(words[0])
	return p.start(cmd)()
}

const printsY = "inputs:\n  x: {range: [0, 1], default: 0}\noutputs:\n  y: 'y (\\d+)'\n"

func TestSurtuneUnderMpirun(t *testing.T) {
	t.Parallel()
	p := mpiProject(t, files{
		"mpi.yaml":  "run: ./ranks {{x}}\n" + printsY,
		"farm.yaml": "run: sh -c 'echo y $OMPI_COMM_WORLD_RANK' {{x}}\n" + printsY,
	})
	two := []string{"mpirun", "-n", "2"}

	p.under(two, "run", "mpi.yaml").exits(125).says("run: mpirun -n 2 ./ranks ")
	p.under(two, "run", "farm.yaml").exits(0).prints("y 0", "y 1")

	p.under([]string{"mpirun", "-n", "1"}, "sweep", "mpi.yaml", "-n", "2", "-j", "1").exits(0)
	if runs := p.runs("mpi.yaml", "--status", "ok"); len(runs) != 2 {
		t.Errorf("want two runs that each started MPI, got %+v", runs)
	}
}

func TestRanksStayOnTheirRunsCores(t *testing.T) {
	t.Parallel()
	testneed.Program(t, "mpirun", "openmpi-bin")
	if runtime.NumCPU() < 2 {
		t.Skip("it takes two cores")
	}
	p := newProject(t, files{
		"app.yaml": "run: ./sim {{x}}\nresources: {cores: 1}\n" + printsY,
		"sim": "#!/bin/sh\nexport TMPDIR=$PWD\nshow='grep Cpus_allowed_list /proc/self/status'\n" +
			`[ "$(mpirun --allow-run-as-root -n 1 $show)" = "$($show)" ] && echo y 1`,
	})

	p.ok("sweep", "app.yaml", "-n", "2", "-j", "2")
	if runs := p.runs("app.yaml", "--status", "ok"); len(runs) != 2 {
		t.Errorf("only these had their rank on their own core: %+v", runs)
	}
}

func TestALostNodeIsNoFailureOfTheSetting(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"app.yaml": "run: ./sim\n", "sim": "#!/bin/sh\necho 'srun: error: Node failure on n2' >&2; exit 1",
	})
	if run := decode[record.Run](p.surtune("run", "app.yaml", "--json").exits(1)); run.Status != record.Lost {
		t.Errorf("got %s: %s", run.Status, run.Reason)
	}
}
