package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/spec/yamlread"
	"github.com/surtune/surtune/scheduler"
)

const (
	fileVersion = 1
	maxEntries  = 64 // clusters, or queues
)

// Load reads a clusters file. Every error is a *spec.Error.
func Load(path string) (Config, error) {
	source, err := text.ReadUpTo(path, yamlread.MaxFileSize)
	if err != nil {
		return Config{}, &spec.Error{Path: path, Message: "cannot read the clusters file: " + errors.Unwrap(err).Error()}
	}
	return parse(path, []byte(source))
}

type parser struct{ yamlread.Reader }

func parse(path string, data []byte) (Config, error) {
	p := &parser{yamlread.Reader{
		Errorf: func(line int, format string, args ...any) error {
			return &spec.Error{Path: path, Line: line, Message: fmt.Sprintf(format, args...)}
		},
		Synonyms: map[string][]string{
			"system": {"type", "kind", "scheduler"}, "max_workers": {"max", "workers", "max_jobs"}, "cores": {"cpus"},
			"lifetime": {"walltime", "time"}, "partition": {"queue"}, "options": {"args", "flags"}, "max_nodes": {"nodes"},
		},
	}}
	var config Config
	root := p.Document(text.Decode(data), "clusters file")
	if root == nil {
		return config, cmp.Or(p.Err, p.Errorf(0, "the file is empty; it needs `version: 1`, and clusters or queues"))
	}
	switch version := p.Count(p.Mapping(root, "the file").Get("version"), "version"); {
	case version == 0:
		p.Failf(root, "the file must say `version: %d`", fileVersion)
	case version > fileVersion:
		p.Failf(root, "version %d is for a newer surtune; upgrade this one", version)
	}
	top := p.Mapping(root, "the file", "version", "clusters", "queues", "share")
	config.Share = p.path(top, "share")
	for _, pair := range p.entries(top.Get("clusters"), "clusters") {
		config.Clusters = append(config.Clusters, p.cluster(pair))
	}
	for _, pair := range p.entries(top.Get("queues"), "queues") {
		config.Queues = append(config.Queues, p.queue(pair))
	}
	if p.Err != nil {
		return Config{}, p.Err
	}
	return config, nil
}

func (p *parser) entries(n *yaml.Node, what string) yamlread.Mapping {
	m := p.Mapping(n, what)
	if len(m) > maxEntries {
		p.Failf(n, "there can be at most %d %s", maxEntries, what)
		return nil
	}
	return m
}

var (
	// A cluster's name is part of its jobs' names, which Kubernetes restricts most.
	clusterName  = text.LazyRegexp(`^[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?$`)
	variableName = text.LazyRegexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

	commonKeys = []string{
		"system", "max_workers", "max_pending", "cores", "memory", "gpus", "gpu_model", "resources", "lifetime", "idle",
		"poll", "surtune", "setup", "env",
	}
	scriptKeys = []string{"max_nodes", "access", "logs"}
)

// systemKind is a value of `system`, with its own keys and their reader.
type systemKind struct {
	name string
	keys []string
	read func(p *parser, at *yaml.Node, m yamlread.Mapping, c *Cluster) system
}

var systemKinds = []systemKind{
	{"slurm", slices.Concat(scriptKeys, []string{"partition", "account", "options"}), readSlurm},
	{"gridengine", slices.Concat(scriptKeys, []string{
		"queue", "project", "options", "parallel_environment", "mpi_environment", "gpu_resource", "memory_resource",
	}), readGridEngine},
	{"kubernetes", []string{"image", "context", "namespace", "gpu_resource", "node_selector", "tolerate", "volumes",
		"service_account", "pull_secret", "fs_group", "run_as_user"}, readKubernetes},
	{"template", slices.Concat(scriptKeys, []string{"submit", "status", "cancel", "header", "id"}), readTemplate},
}

func (p *parser) cluster(pair yamlread.Pair) *Cluster {
	c := &Cluster{Name: p.Text(pair.Key, "a cluster's name")}
	if !clusterName().MatchString(c.Name) {
		p.Failf(pair.Key, "cluster %q: a name is up to 30 lower-case letters, digits and inner hyphens", c.Name)
	}
	what := "cluster " + c.Name
	given := p.Mapping(pair.Value, what).Get("system")
	name := strings.ToLower(p.optional(given, "system"))
	at := slices.IndexFunc(systemKinds, func(k systemKind) bool { return k.name == name })
	if at < 0 {
		p.Failf(cmp.Or(given, pair.Key), "%s needs `system:` with slurm, gridengine, kubernetes or template, not %q", what,
			name)
		return c
	}
	m := p.Mapping(pair.Value, what, slices.Concat(commonKeys, systemKinds[at].keys)...)
	c.maxWorkers = p.count(m, "max_workers", 100_000)
	if c.maxWorkers == 0 {
		p.Failf(pair.Key, "%s needs `max_workers:`, the most batch jobs that it may have at once", what)
	}
	c.maxPending = cmp.Or(p.count(m, "max_pending", 1000), 10)
	c.maxNodes = cmp.Or(p.count(m, "max_nodes", 256), 1)
	c.size = size{Nodes: 1, Cores: cmp.Or(p.count(m, "cores", 1024), 1), Memory: p.bytes(m, "memory")}
	if p.optional(m.Get("gpus"), "gpus") != "0" {
		c.GPUs = p.count(m, "gpus", 64)
	}
	c.gpuModel = p.word(m, "gpu_model")
	if c.gpuModel != "" && c.GPUs == 0 {
		p.Failf(m.Get("gpu_model"), "gpu_model goes with `gpus:`, the number for each worker")
	}
	c.named = p.amounts(m, "resources")
	c.lifetime = p.duration(m, "lifetime", 2*time.Hour, time.Minute)
	c.idle = p.duration(m, "idle", time.Minute, time.Second)
	c.poll = p.duration(m, "poll", 30*time.Second, time.Second)
	c.program, c.access, c.logs = p.word(m, "surtune"), p.path(m, "access"), p.path(m, "logs")
	c.setup = p.lines(m, "setup")
	for _, v := range p.Mapping(m.Get("env"), "env") {
		if !variableName().MatchString(p.Text(v.Key, "env")) {
			p.Failf(v.Key, "%q cannot name a variable", v.Key.Value)
		}
		c.env = append(c.env, v.Key.Value+"="+p.optional(v.Value, "env"))
	}
	c.system = systemKinds[at].read(p, pair.Key, m, c)
	return c
}

func (p *parser) queue(pair yamlread.Pair) scheduler.Queue {
	q := scheduler.Queue{Name: p.Text(pair.Key, "a queue's name")}
	m := p.Mapping(pair.Value, "queue "+q.Name, "weight", "max_runs", "max_cores", "max_memory", "max_gpus",
		"max_resources")
	q.Weight, q.MaxGPUs = p.positive(m.Get("weight"), "weight"), p.positive(m.Get("max_gpus"), "max_gpus")
	q.MaxRuns, q.MaxCores = p.count(m, "max_runs", 1e9), p.count(m, "max_cores", 1e9)
	q.MaxMemory, q.MaxNamed = p.bytes(m, "max_memory"), p.amounts(m, "max_resources")
	return q
}
