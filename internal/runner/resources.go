package runner

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// DetectMachine readies the runner for runs on this machine, and gives what their
// timings are keyed by. It looks for GPUs only if the spec may use some, and tells
// notice if there are some that it must leave alone.
func (r *Runner) DetectMachine(notice func(message string)) record.Machine {
	_, cores := machine.Cores()
	m := record.Machine{Kind: machine.Kind(), Cores: cores}
	if !r.Spec.UsesGPUs() {
		return m
	}

	offer, err := machine.Offer() // a GPU of unknown health is worth a try
	if errors.Is(err, gpu.ErrNotGranted) {
		notice(err.Error())
	}
	r.Offer, m.Kind = offer, offer.Kind
	return m
}

// baseEnv gives a copy of the environment that runs start from.
func (r Runner) baseEnv() []string {
	if r.Env == nil {
		return os.Environ()
	}
	return slices.Clone(r.Env)
}

// allocate settles the run's cores and GPUs. One with no grant takes the first GPUs
// that suit it; if there are none it runs all the same, as it would unwrapped.
func (a *attempt) allocate(context.Context) (err error) {
	a.need, err = a.Spec.Need(a.at)
	if err != nil {
		return err
	}

	if count := int(math.Ceil(a.need.GPUs)); len(a.grant.Devices) == 0 && count > 0 && !a.picksItsOwnGPUs() {
		if suitable := spec.Suitable(a.Offer, a.need); len(suitable) >= count {
			a.grant.Devices = suitable[:count]
		} else if a.Offer.Kind != "" {
			a.warnf("the run asks for %s, but %d can be used here; starting it anyway", describeGPUs(a.need), len(suitable))
		}
		if a.need.GPUs < 1 {
			a.grant.Share = a.need.GPUs
		}
	}
	a.Run.Devices = a.grant.Devices
	if !machine.Bindable(a.grant.Cores, a.Offer) {
		a.grant.Cores = nil
	}
	return nil
}

func (a *attempt) picksItsOwnGPUs() bool {
	return slices.ContainsFunc(a.Spec.Env, func(e spec.Setting) bool {
		return strings.HasSuffix(e.Name, "_VISIBLE_DEVICES")
	})
}

func describeGPUs(need scheduler.Need) string {
	text := "gpus: " + record.FormatNumber(need.GPUs)
	if need.GPUModel != "" {
		text += " of the model " + need.GPUModel
	}
	return text
}

// confine hides the GPUs that the run does not hold, and keeps launchers from undoing its grant.
func (a *attempt) confine(env []string) []string {
	if a.confinesGPUs() {
		env = gpu.Confine(env, a.grant.Devices)
	}
	return a.confineRanks(a.outsideLaunch(env))
}

func (a *attempt) confinesGPUs() bool {
	return len(a.grant.Devices) > 0 || a.need.GPUs == 0 && len(a.Offer.Devices) > 0
}
