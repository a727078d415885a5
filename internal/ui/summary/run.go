package summary

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// Fact is one labelled line about a run, or the lines of its script.
type Fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Facts tells all that is known of a run. The spec gives the order of names, and may be nil.
func Facts(s *spec.Spec, run record.Run) []Fact {
	var calls, attempt, approximate string
	if run.Calls() > 1 {
		calls = fmt.Sprintf("%d like calls, whose mean cost is given", run.Calls())
	}
	if run.Attempt > 1 {
		attempt = strconv.Itoa(run.Attempt)
	}
	if run.Approximate {
		approximate = "it is a surrogate's answer, or rests on one"
	}
	return slices.DeleteFunc([]Fact{
		{"id", string(run.ID)}, {"started", run.Started.Local().Format("2006-01-02 15:04:05 MST")},
		{"source", fmt.Sprintf("%s (%s)", run.Source, run.Purpose)}, {"stands for", calls},
		{"status", string(run.Status)}, {"reason", run.Reason},
		{"inputs", Values(s, run.Inputs)}, {"knobs", Values(s, run.Knobs)}, {"outputs", spec.DescribeOutputs(s, run)},
		{"agreement", Standing(run)},
		commandFact(run.Command), {"cost", Cost(run.Cost)}, {"gpu", gpuCost(run.Cost)},
		{"gate", run.Decision.Gate}, {"tuner", run.Decision.Knobs}, {"placement", run.Decision.Placement},
		{"machine", Machine(run.Machine)}, {"worker", run.Worker}, {"devices", strings.Join(run.Devices, ", ")},
		{"not enforced", strings.Join(run.Advisory, ", ")}, {"user", run.User},
		{"queue", run.Queue}, {"attempt", attempt},
		{"flow", run.Flow}, {"task", run.Node}, {"approximate", approximate},
		{"fingerprint", run.Fingerprint}, {"kept", run.Kept}, {"log", run.Log},
	}, func(f Fact) bool { return f.Text == "" })
}

// commandFact gives a run's command, or just the script that it carries.
func commandFact(command []string) Fact {
	if text, found := spec.ScriptIn(command); found {
		return Fact{"script", strings.TrimRight(text, "\n")}
	}
	return Fact{"command", spec.Join(command)}
}

// Kind gives a run's purpose, or its source if nothing ran.
func Kind(run record.Run) string {
	if run.Source.SkippedRun() {
		return string(run.Source)
	}
	return string(run.Purpose)
}

// Machine names a kind of machine and the size of the allocation.
func Machine(m record.Machine) string {
	if m.Cores == 0 {
		return m.Kind
	}
	return m.Kind + ", " + human.Count(m.Cores, "core")
}

// Values writes values in the order of the spec, which may be nil, and after
// those any that it no longer has.
func Values(s *spec.Spec, values record.Values) string {
	var order []spec.Variable
	if s != nil {
		order = slices.Concat(s.Inputs, s.Knobs)
	}
	order = spec.WithUndeclared(order, values, func(v *spec.Variable) *string { return &v.Name })
	return spec.Describe(order, values)
}

func gpuCost(cost record.Cost) string {
	var parts []string
	if cost.GPUUse != nil {
		parts = append(parts, fmt.Sprintf("busy for %.0f%% of the time", 100**cost.GPUUse))
	}
	if cost.GPUMemory != nil {
		parts = append(parts, fmt.Sprintf("%.0f MiB at the peak", *cost.GPUMemory/(1<<20)))
	}
	if cost.GPUJoules != nil {
		parts = append(parts, human.Energy(*cost.GPUJoules))
	}
	return strings.Join(parts, ", ")
}

// Cost writes what was measured of a run.
func Cost(cost record.Cost) string {
	var parts []string
	if cost.Seconds != nil {
		parts = append(parts, human.Duration(*cost.Seconds))
	}
	if cost.CPUSeconds != nil {
		parts = append(parts, human.Duration(*cost.CPUSeconds)+" of CPU")
	}
	if cost.PeakMemory != nil {
		parts = append(parts, fmt.Sprintf("%.1f MiB at the peak", *cost.PeakMemory/(1<<20)))
	}
	if cost.Joules != nil {
		parts = append(parts, human.Energy(*cost.Joules))
	}
	return strings.Join(parts, ", ")
}
