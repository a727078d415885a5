package batch

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/yamlread"
)

type gridEngine struct {
	*Cluster
	options                     []string
	oneNode, manyNodes          string // parallel environments
	gpuResource, memoryResource string
}

var gridEngineID = text.LazyRegexp(`(?m)^(\d+)\s*$`)

func readGridEngine(p *parser, at *yaml.Node, m yamlread.Mapping, c *Cluster) system {
	g := gridEngine{
		Cluster: c, oneNode: cmp.Or(p.word(m, "parallel_environment"), "smp"),
		gpuResource: cmp.Or(p.word(m, "gpu_resource"), "gpu"), memoryResource: p.word(m, "memory_resource"),
	}
	if c.maxNodes > 1 {
		g.manyNodes = p.required(at, m, "mpi_environment", "the parallel environment for jobs of several nodes")
	}
	for _, key := range [][2]string{{"queue", "-q"}, {"project", "-P"}} {
		if value := p.word(m, key[0]); value != "" {
			g.options = append(g.options, key[1], value)
		}
	}
	g.options = append(g.options, p.options(m)...)
	return g
}

func (g gridEngine) submit(ctx context.Context, j batchJob) (string, error) {
	folder := filepath.Dir(j.log())
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	words := []string{
		"qsub", "-terse", "-N", j.name, "-S", "/bin/bash", "-r", "n", "-wd", folder, "-j", "y", "-o", j.name + ".log",
		"-l", fmt.Sprintf("h_rt=%d", int(g.lifetime.Seconds())),
	}
	if j.Nodes > 1 {
		// The environment's allocation rule puts a fixed number of slots on each node.
		words = append(words, "-pe", g.manyNodes, strconv.Itoa(j.Nodes*g.Cores))
	} else if j.Cores > 1 {
		words = append(words, "-pe", g.oneNode, strconv.Itoa(j.Cores))
	}
	if j.GPUs > 0 && !g.asksFor(g.gpuResource) {
		words = append(words, "-l", fmt.Sprintf("%s=%d", g.gpuResource, j.GPUs))
	}
	if j.Memory > 0 && g.memoryResource != "" {
		words = append(words, "-l", fmt.Sprintf("%s=%dM", g.memoryResource, (j.megabytes()-1)/int64(j.Cores)+1))
	}
	// Not -V: qstat would show the server's whole environment to every user.
	out, err := g.run(ctx, j.script(`export PATH="${SGE_O_PATH:-$PATH}"`), append(words, g.options...)...)
	if err != nil {
		return "", err
	}
	found := gridEngineID().FindStringSubmatch(out)
	if found == nil {
		return "", fmt.Errorf("qsub printed no job ID: %s", brief(out))
	}
	return found[1], nil
}

// asksFor reports whether the file's options request a resource, as "-l h_rt=60,gpu=1" does two.
func (g gridEngine) asksFor(resource string) bool {
	requests := strings.Fields(strings.ReplaceAll(strings.Join(g.options, " "), ",", " "))
	return slices.ContainsFunc(requests, func(request string) bool { return strings.HasPrefix(request, resource+"=") })
}

func (g gridEngine) list(ctx context.Context, _ string) ([]listed, error) {
	words := []string{"qstat", "-xml"}
	if me, err := user.Current(); err == nil {
		words = append(words, "-u", me.Username)
	}
	out, err := g.run(ctx, "", words...)
	if err != nil {
		return nil, err
	}
	return parseQstat(out)
}

func parseQstat(out string) (jobs []listed, err error) {
	type row struct {
		ID    string `xml:"JB_job_number"`
		Name  string `xml:"JB_name"`
		State string `xml:"state"`
	}
	var all struct {
		XMLName xml.Name `xml:"job_info"`
		Running []row    `xml:"queue_info>job_list"`
		Pending []row    `xml:"job_info>job_list"`
	}
	if err := xml.Unmarshal([]byte(strings.ToValidUTF8(out, "?")), &all); err != nil {
		return nil, fmt.Errorf("qstat printed no list of jobs: %s", brief(out))
	}
	for _, r := range append(all.Running, all.Pending...) {
		job := listed{id: r.ID, name: r.Name}
		if strings.HasPrefix(r.State, "E") {
			job.state, job.reason = stuck, "error state "+r.State+"; the nodes must be able to write the logs' folder"
		} else if strings.HasSuffix(r.State, "qw") {
			job.state = queued
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (g gridEngine) cancel(ctx context.Context, ids []string) error {
	_, err := g.run(ctx, "", append([]string{"qdel"}, ids...)...)
	return err
}
