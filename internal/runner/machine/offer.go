package machine

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// Offer gives our cores, memory and GPUs, within what a batch system or
// container grants. Each call asks for the GPUs' health afresh, which starts a
// process. The offer is good even with an error, which says why health is unknown.
func Offer() (scheduler.Offer, error) {
	devices, err := gpu.Devices()
	ids, size := Cores()
	core := map[int]int{}
	for _, id := range ids {
		core[id] = coreOf(id)
	}
	slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(core[a], core[b]) })
	cores, memory := batchShare(os.Getenv)
	return scheduler.Offer{
		Kind: kindWith(Kind(), devices), Cores: ids[:least(size, cores)], Memory: least(memoryLimit(), memory),
		Devices: devices,
	}, err
}

// least gives the smaller of two limits, of which 0 is none.
func least[T int | int64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// batchShare gives what a batch job has on this node, which need not be enforced.
func batchShare(getenv func(string) string) (cores int, memory int64) {
	number := func(name string) int {
		n, _ := strconv.ParseUint(getenv(name), 10, 31)
		return int(n)
	}
	cores = cmp.Or(number("SLURM_CPUS_ON_NODE"), number("NSLOTS"), number("LSB_DJOB_NUMPROC"))
	megabytes := cmp.Or(int64(number("SLURM_MEM_PER_NODE")), int64(number("SLURM_MEM_PER_CPU"))*int64(cores))
	return cores, min(megabytes, 1<<40) << 20
}

// gpuMark parts the CPU from the GPUs in a kind.
const gpuMark = "+"

func kindWith(cpu string, devices []scheduler.Device) string {
	var models []string
	for _, d := range devices {
		models = append(models, shorten(cmp.Or(d.Model, "gpu")))
	}
	slices.Sort(models)
	return strings.Join(append([]string{cpu}, slices.Compact(models)...), gpuMark)
}

// Key gives what an app's timings under an offer are keyed by. The models of the
// GPUs count only for an app that uses some.
func Key(offer scheduler.Offer, usesGPUs bool) record.Machine {
	m := record.Machine{Kind: offer.Kind, Cores: len(offer.Cores)}
	if !usesGPUs {
		m.Kind = WithoutGPUs(m.Kind)
	}
	return m
}

// Bindable reports whether a run may be bound to cores of an offer. It may not
// if the offer is only a share of the CPUs that we can run on, as under a quota:
// every other holder of a share would pick the same ones.
func Bindable(cores []int, offer scheduler.Offer) bool {
	ours := ourCores()
	foreign := func(id int) bool { _, found := slices.BinarySearch(ours, id); return !found }
	return len(cores) > 0 && (len(offer.Cores) == 0 || len(offer.Cores) == len(ours)) &&
		!slices.ContainsFunc(cores, foreign)
}

// Narrows reports whether binding to these cores leaves out some that we may run on.
func Narrows(cores []int) bool { return len(cores) > 0 && len(cores) < len(ourCores()) }
