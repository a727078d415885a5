package testcluster

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/dev/testneed"
)

const slurmConf = `ClusterName=test
SlurmctldHost=node1(127.0.0.1)
SlurmUser=root
SlurmdUser=root
AuthType=auth/munge
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool-%n
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
ReturnToService=2
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
KillWait=5
GresTypes=gpu,lscratch
NodeName=node1 NodeHostname=node1 NodeAddr=127.0.0.1 Port=6901 CPUs=8 RealMemory=4000 Gres=gpu:a100:2,lscratch:100
NodeName=node2 NodeHostname=node2 NodeAddr=127.0.0.1 Port=6902 CPUs=8 RealMemory=4000
PartitionName=main Nodes=node1,node2 Default=YES State=UP
`

// Slurm starts a cluster of two nodes with 8 cores each, of which node1 has two fake A100 GPUs
// and the generic resource lscratch.
// Call it inside Isolated.
func Slurm(t *testing.T) {
	t.Helper()
	for _, program := range []string{"munged", "slurmctld", "slurmd", "sbatch"} {
		testneed.Program(t, program, "munge slurmctld slurmd slurm-client")
	}
	dir := folder(t)
	in := func(name string) string { return filepath.Join(dir, name) }
	Run(t, "ln", "-s", "/dev/null", in("nvidia0"))
	Run(t, "ln", "-s", "/dev/zero", in("nvidia1"))
	write(t, dir, "gres.conf", "NodeName=node1 Name=gpu Type=a100 File="+in("nvidia[0-1]")+"\n"+
		"NodeName=node1 Name=lscratch Count=100 Flags=CountOnly\n")
	if err := os.Setenv("SLURM_CONF", write(t, dir, "slurm.conf", strings.ReplaceAll(slurmConf, "DIR", dir))); err != nil {
		t.Fatal(err)
	}
	start(t, dir, "munged", "--foreground", "--force", "--socket="+in("munge.socket"), "--pid-file="+in("munge.pid"),
		"--seed-file="+in("munge.seed"),
		"--key-file="+write(t, dir, "munge.key", rand.Text()+rand.Text()))
	Await(t, "MUNGE", "munge", "--no-input", "--socket="+in("munge.socket"))
	start(t, dir, "slurmctld", "-D")
	start(t, dir, "slurmd", "-D", "-N", "node1")
	start(t, dir, "slurmd", "-D", "-N", "node2")
	Await(t, "2 idle\n", "sinfo", "--noheader", "--format=%D %t")
}
