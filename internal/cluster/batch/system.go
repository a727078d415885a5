package batch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/surtune/surtune/internal/runner/process"
)

// system is a batch system.
type system interface {
	// submit gives the new job's ID.
	submit(ctx context.Context, j batchJob) (string, error)
	// list asks once about all the jobs of a server. It may leave out those that have ended.
	list(ctx context.Context, server string) ([]listed, error)
	cancel(ctx context.Context, ids []string) error
	// logFolder gives where the pilots write their logs, or "" if the system itself keeps them.
	logFolder(s *Site) string
}

// listed is a job as its batch system sees it. Either its ID or its name may be missing.
type listed struct {
	id, name string
	state    state
	reason   string
}

type state int

const (
	alive  state = iota // also any state that we do not know
	queued              // certainly not started
	stuck               // it will never start, and stays until it is cancelled
	ended
)

// commandTimeout bounds a batch system's command. A busy Slurm controller can take half a minute.
const commandTimeout = time.Minute

// run runs one of a batch system's commands and gives its stdout.
func (c *Cluster) run(ctx context.Context, stdin string, words ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = append(cleanEnv(os.Environ()), c.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s gave no answer", words[0])
	default:
		return "", fmt.Errorf("%s: %s", words[0], cmp.Or(brief(stderr.String()), brief(stdout.String()), err.Error()))
	}
}

// getenv gives the value of a variable for the batch system's commands.
func (c *Cluster) getenv(name string) string {
	value, _ := process.Getenv(append(cleanEnv(os.Environ()), c.env...), name)
	return value
}

// brief makes one line of the end of a program's output.
func brief(output string) string {
	const most = 400
	line := strings.Join(strings.Fields(output), " ")
	if len(line) > most {
		line = "..." + strings.ToValidUTF8(line[len(line)-most:], "")
	}
	return line
}

// cleanEnv drops what describes the server's own batch job, which a pilot would inherit as its
// own, and the settings that would hide jobs from squeue or make sbatch submit several.
func cleanEnv(env []string) []string {
	inJob := slices.ContainsFunc(env, func(e string) bool {
		return strings.HasPrefix(e, "SLURM_JOB_ID=") || strings.HasPrefix(e, "NSLOTS=")
	})
	return slices.DeleteFunc(slices.Clone(env), func(e string) bool {
		name, _, _ := strings.Cut(e, "=")
		switch name {
		case "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT":
			return false
		case "SBATCH_ARRAY_INX", "SBATCH_WAIT", "NSLOTS", "PE_HOSTFILE", "LSB_DJOB_NUMPROC",
			"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL":
			return true
		case "TMPDIR":
			return inJob
		}
		return slices.ContainsFunc([]string{"SLURM_", "SLURMD_", "SRUN_", "SQUEUE_", "SCANCEL_", "SGE_HGR_", "PMI_", "PMIX_"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}
