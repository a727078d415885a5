package batch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/spec"
)

// batchJob is a pilot as it is submitted.
type batchJob struct {
	size
	cluster *Cluster
	site    *Site
	name    string
}

// ownJobIdle is the most that a batch job of several nodes waits for another run of its size.
const ownJobIdle = 10 * time.Second

func (c *Cluster) logFolder(s *Site) string {
	return cmp.Or(c.logs, filepath.Join(filepath.Dir(cmp.Or(c.access, s.Access)), "surtune-pilots"))
}

func (j batchJob) log() string { return filepath.Join(j.cluster.logFolder(j.site), j.name+".log") }

func (j batchJob) megabytes() int64 { return (j.Memory + 1<<20 - 1) >> 20 }

func (j batchJob) minutes() int { return int((j.cluster.lifetime + time.Minute - 1) / time.Minute) }

// workerWords gives the worker's command, less its lifetime.
func (j batchJob) workerWords(program string) []string {
	c := j.cluster
	words := []string{cmp.Or(c.program, program), "worker", "--pilot", j.name, "--cores", strconv.Itoa(j.Cores)}
	if j.Nodes > 1 {
		words = append(words, "--nodes", strconv.Itoa(j.Nodes), "--idle", min(c.idle, ownJobIdle).String())
	} else {
		words = append(words, "--idle", c.idle.String())
	}
	if j.site.Shared {
		words = append(words, "--shared")
	}
	if j.Memory > 0 {
		words = append(words, "--memory", strconv.FormatInt(j.Memory, 10))
	}
	for _, a := range c.named {
		words = append(words, "--resource", a.Name+"="+strconv.FormatFloat(a.Count, 'g', -1, 64))
	}
	return words
}

// variables gives what the worker's environment needs, as names and values.
func (j batchJob) variables(access string) [][2]string {
	list := [][2]string{{"SURTUNE_SERVER", access}}
	if j.GPUs == 0 {
		list = append(list, [2]string{"CUDA_VISIBLE_DEVICES", ""})
	} else if j.cluster.gpuModel != "" {
		list = append(list, [2]string{"SURTUNE_GPU_MODEL", j.cluster.gpuModel})
	}
	return list
}

// script gives the job's script, which holds the access file's path and no secret.
func (j batchJob) script(header string) string {
	var s strings.Builder
	fmt.Fprintf(&s, "#!/bin/bash\n%s\n", header)
	for _, v := range j.variables(cmp.Or(j.cluster.access, j.site.Access)) {
		fmt.Fprintf(&s, "export %s=%s\n", v[0], spec.Quote(v[1]))
	}
	return s.String() + j.launch(j.site.Program)
}

// launch gives the shell lines that run the setup and then the worker, for the time that is left.
func (j batchJob) launch(program string) string {
	return fmt.Sprintf("surtune_end=$(($(date +%%s) + %d))\n%s\nexec %s --lifetime $((surtune_end - $(date +%%s)))s\n",
		int(j.cluster.working().Seconds()), j.cluster.setup, spec.Join(j.workerWords(program)))
}
