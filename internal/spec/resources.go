package spec

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/yamlread"
	"github.com/surtune/surtune/scheduler"
)

// Named is how much of a resource of the user's own, such as a licence, a run holds.
type Named struct {
	Name   string
	Amount Amount
}

// maxCount keeps a count within an int on any machine.
const maxCount = 1 << 30

func (p *parser) resources(top mapping) {
	s := p.spec
	for _, entry := range p.Mapping(top.Get("resources"), "resources") {
		switch n := entry.Value; entry.Key.Value {
		case "cores":
			s.Cores = p.amount(n, "cores", text.Finite)
		case "memory":
			s.Memory = p.amount(n, "memory (such as 512M or 2G)", ParseBytes)
			if m := s.Memory.constant; m > 0 && m < 1<<20 {
				p.Failf(n, "memory is %g bytes, too little for any program; add a unit, such as 512M or 2G", m)
			}
		case "gpus":
			s.GPUs = p.amount(n, "gpus (a count or a share; a model goes under gpu_model)", text.Finite)
			if !countOrShare(s.GPUs.constant) {
				p.Failf(n, "gpus must be a whole number, or a share of one GPU below 1, not %s", n.Value)
			}
		case "gpu_model":
			if !yamlread.IsNull(n) {
				s.GPUModel = p.template(n, "gpu_model", s.settingNames())
			}
		case "nodes":
			s.Nodes = p.amount(n, "nodes", text.Finite)
			if s.Nodes.constant != math.Trunc(s.Nodes.constant) {
				p.Failf(n, "nodes must be a whole number, not %s", n.Value)
			}
		default:
			name := p.resourceName(entry.Key)
			s.Named = append(s.Named, Named{name, p.amount(n, "resources: "+name, text.Finite)})
		}
	}
	slices.SortFunc(s.Named, func(a, b Named) int { return strings.Compare(a.Name, b.Name) })
}

func countOrShare(gpus float64) bool { return gpus < 1 || gpus == math.Trunc(gpus) }

// resourceName refuses a slip for one of our own keys, which would otherwise
// wait for a resource that no worker has.
func (p *parser) resourceName(key *yaml.Node) string {
	name := key.Value
	meant := map[string]string{
		"cpu": "cores", "cpus": "cores", "ncpus": "cores", "threads": "cores", "ram": "memory", "mem": "memory",
		"model": "gpu_model", "gpu_type": "gpu_model", "mig": "gpu_model", "gres": "gpus", "ngpus": "gpus",
	}[strings.ToLower(name)]
	// A longer name, such as gpu_memory or fpga_cores, is the user's own.
	if nearest := text.Nearest(name, resourceKeys); meant == "" && len(name) <= len(nearest)+1 {
		meant = nearest
	}
	switch {
	case slices.Contains([]string{"time", "timeout", "walltime"}, name):
		p.Failf(key, "resources: unknown key %q; write `timeout:` at the top of the spec", name)
	case meant != "":
		p.Failf(key, "resources: unknown key %q; did you mean %q?", name, meant)
	case !IsName(strings.NewReplacer("-", "_", ".", "_", "/", "_").Replace(name)):
		p.Failf(key, "resources: %q cannot name a resource; use letters, digits and _ - . /, and start with a letter", name)
	}
	return name
}

// Need gives what a run at this point asks for.
func (s *Spec) Need(at Point) (need scheduler.Need, err error) {
	value := func(a Amount) (x float64) {
		if err == nil {
			x, err = s.Amount(a, at)
		}
		return x
	}
	need.Cores = int(math.Ceil(min(value(s.Cores), maxCount)))
	need.Memory = int64(min(value(s.Memory), 1<<62))
	if nodes := int(math.Ceil(min(value(s.Nodes), maxCount))); nodes > 1 {
		need.Nodes = nodes
	}
	for _, n := range s.Named {
		if count := value(n.Amount); count > 0 {
			need.Named = append(need.Named, scheduler.Amount{Name: n.Name, Count: count})
		}
	}
	if err == nil {
		need.GPUs, need.GPUModel, err = s.gpus(at)
	}
	return need, err
}

func (s *Spec) gpus(at Point) (count float64, model string, err error) {
	device, _ := at.scope.Text(DeviceKnob)
	if s.Devices() == nil {
		device = ""
	}
	if strings.EqualFold(device, "cpu") {
		return 0, "", nil
	}
	model, err = s.Render(s.GPUModel, at)
	if err != nil {
		return 0, "", s.Errorf(0, "gpu_model: %v", err)
	}
	if !s.GPUs.stated() && (isGPU(device) || model != "") {
		return 1, model, nil
	}
	switch count, err = s.Amount(s.GPUs, at); {
	case err != nil, count == 0:
		return 0, "", err
	case !countOrShare(count):
		return 0, "", s.Errorf(s.GPUs.line, "gpus: %q gives %g, which is neither a whole number nor a share below 1",
			s.GPUs.formula, count)
	}
	return min(count, maxCount), model, nil
}

// ResourceNames lists the inputs and knobs that decide what a run is given.
func (s *Spec) ResourceNames() []string {
	names := s.GPUModel.Names()
	for _, a := range []Amount{s.Cores, s.GPUs, s.Nodes} {
		if a.formula != nil {
			names = append(names, a.formula.Names()...)
		}
	}
	if s.UsesGPUs() {
		names = append(names, DeviceKnob)
	}
	return names
}

// UsesGPUs reports whether any run may ask for a GPU.
func (s *Spec) UsesGPUs() bool {
	return s.GPUs.constant > 0 || s.GPUs.formula != nil || len(s.GPUModel.parts) > 0 ||
		slices.ContainsFunc(s.Devices(), isGPU)
}
