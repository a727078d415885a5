package engine

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
	"github.com/surtune/surtune/tuner"
)

// chooseKnobs lets the tuner's policy set the knobs of the planned run.
func (a App) chooseKnobs(p *Plan, call Call, k knowledge) error {
	p.Choice = tuner.Choice{Objective: math.NaN(), Chance: math.NaN()}
	if len(a.Spec.Knobs) == 0 || p.Verdict.Action() == surrogate.Answer {
		return nil
	}
	a = a.among(call)
	policy, later, usual := a.policy(k)
	// An experiment may hang, so there is none until it is known how long a run takes.
	// Nor is a test of the surrogate one: it must be the run that the user would have got.
	explore := call.MayRetry && usual > 0 && len(call.Knobs) == 0 && p.Verdict.Action() == surrogate.Refuse &&
		call.Random.Float64() < a.Spec.Explore
	t := a.Tuner()
	x, fits := t.Point(call.Inputs)
	if !fits {
		// The policy has no place for a value off the list, so it is asked about the default.
		policy, later, explore = snapshot.Policy{Policy: &tuner.Policy{}}, nil, false
		x, _ = t.Point(a.listed(call.Inputs))
	}
	var err error
	unseen, seed := t.Trials(later, ""), call.Random.Uint64()
	p.Choice, err = a.choose(policy, func(a App, policy tuner.Policy) (tuner.Choice, error) {
		return policy.Choose(a.Tuner().Space(call.Inputs), x, unseen, explore, seed)
	})
	if devices := a.Spec.Narrowed(); errors.Is(err, tuner.ErrNothingAllowed) && len(call.Knobs) == 0 && devices != nil {
		return a.Spec.Errorf(a.Spec.Knob(spec.DeviceKnob).Line,
			"found no setting that `where:` or `when` allows on the devices at hand (%s)", strings.Join(devices, ", "))
	}
	if errors.Is(err, tuner.ErrNothingAllowed) && len(call.Knobs) == 0 {
		return a.Spec.Errorf(a.Spec.Where[0].Line,
			"found no setting of the knobs that `where:` allows for this call; "+
				"give the knobs defaults that it allows, or set them as name=value")
	}
	knobs := record.Values{}
	switch {
	case err == nil:
		knobs, p.Run.Decision.Knobs = t.Knobs(p.Choice.Knobs), p.Choice.Reason
	case len(call.Knobs) == 0:
		p.Notices = append(p.Notices, fmt.Sprintf("using the default knobs, since none could be chosen: %v", err))
	}
	if p.Choice.FellBack {
		p.Notices = append(p.Notices, p.Choice.Reason)
	}
	if p.Choice.Exploring {
		p.Run.Purpose, p.Trusted = record.Explore, t.Knobs(p.Choice.Trusted)
		p.Cutoff = 5*usual + 2
	}
	if len(call.Knobs) > 0 {
		maps.Copy(knobs, call.Knobs)
		p.Run.Purpose, p.Run.Decision.Knobs = record.Manual, "set by the call: "+spec.Describe(a.Spec.Knobs, call.Knobs)
	}
	// The policy knows neither the knobs that the call sets nor an input that is off its list.
	if !a.Spec.Allows(call.Inputs, knobs) {
		if len(call.Knobs) == 0 {
			p.Run.Decision.Knobs = "an allowed setting near the default, which may not run here"
		}
		p.Run.Knobs, err = a.Nearest(call.Inputs, call.Knobs)
		return err
	}
	p.Run.Knobs, err = a.Allowed(call.Inputs, knobs)
	return err
}

// usualSeconds gives the longest wall time of the latest valid runs, or 0 if there are none.
func usualSeconds(runs []record.Run) (seconds float64) {
	const latest = 32
	seen := 0
	for i := len(runs) - 1; i >= 0 && seen < latest; i-- {
		if r := runs[i]; r.Source == record.FromRun && r.Status == record.OK && !r.Short && !r.Start.IsWarm() {
			seconds, seen = max(seconds, r.Elapsed()), seen+1
		}
	}
	return seconds
}

// listed replaces each input that is off its list by the list's first value.
func (a App) listed(inputs record.Values) record.Values {
	inputs = maps.Clone(inputs)
	for _, v := range a.Spec.Inputs {
		if v.Shape == spec.List && !v.Covers(inputs[v.Name]) {
			inputs[v.Name] = v.Choices[0]
		} else if v.Shape == spec.Free && v.Default != nil && v.Default.Kind != inputs[v.Name].Kind {
			inputs[v.Name] = *v.Default
		}
	}
	return inputs
}

// Allowed gives the active knobs of a setting, or an error if it breaks a
// constraint. Every run passes through it, however its knobs were chosen.
func (a App) Allowed(inputs, knobs record.Values) (record.Values, error) {
	at, err := a.Spec.At(inputs, knobs)
	if err != nil {
		return nil, err
	}
	if err := a.Spec.Check(at); err != nil {
		return nil, err
	}
	return at.Knobs, nil
}

// policy gives the policy for this machine, the runs that it has not seen, and
// the usual seconds of a run. If the snapshot has no policy, as after a rebuild,
// one is learned on the spot, so that tuning is not forgotten meanwhile.
func (a App) policy(k knowledge) (_ snapshot.Policy, later []record.Run, usual float64) {
	p := k.snapshot.Policy(a.Machine)
	switch {
	case p != nil:
		later = k.later
	case k.pinned && len(k.snapshot.Policies) > 0:
		p = &k.snapshot.Policies[0]
	default:
		runs, _, _ := a.State.Journal().ReadAll() // what cannot be read leaves the defaults
		learned, _ := a.LearnPolicy(a.Rejudge(slices.DeleteFunc(runs, record.Run.IsMark)))
		p = &learned
	}
	return *p, later, max(p.UsualSeconds, usualSeconds(later))
}

// LearnPolicy condenses a history into the policy for the app's machine.
func (a App) LearnPolicy(runs []record.Run) (p snapshot.Policy, err error) {
	p = snapshot.Policy{Machine: a.Machine, Policy: &tuner.Policy{}, UsualSeconds: usualSeconds(runs)}
	a.Spec = a.Spec.Among(nil) // a call may see other devices than the learner does
	*p.Policy, err = a.learn(runs)
	if err == nil && len(runs) > 0 {
		p.Devices, err = a.learnDevices(runs)
	}
	return p, err
}

func (a App) learn(runs []record.Run) (tuner.Policy, error) {
	if len(runs) == 0 {
		return tuner.Policy{}, nil
	}
	t := a.Tuner()
	// Constraints may mention inputs that the tuner does not model; the latest run stands in for those.
	return tuner.Learn(t.Space(runs[len(runs)-1].Inputs), t.Trials(runs, ""))
}

// Trial makes the record of the run that a campaign's step asks for.
func (a App) Trial(step tuner.Step, pinned record.Values) (record.Run, error) {
	t := a.Tuner()
	run := a.NewRun(encode.Purpose(step.Role), t.Inputs(step.Inputs, pinned))
	run.Decision.Knobs, run.Short = step.Reason, a.Spec.HasTrialValues() && !step.Long
	run.Long = step.Long
	var err error
	run.Knobs, err = a.Allowed(run.Inputs, t.Knobs(step.Knobs))
	return run, err
}

// Sample makes the record of one of a sweep's runs, with the knobs that an
// ordinary call would get from this snapshot and the runs after it.
func (a App) Sample(
	snap *snapshot.Snapshot, later []record.Run, given spec.Given, purpose record.Purpose,
) (record.Run, error) {
	p := Plan{Run: a.NewRun(purpose, given.Inputs)}
	p.Run.Follows = snap.Horizon().With(later...)
	k := knowledge{snapshot: snap, later: later}
	// With a forecast, the run can reveal that the simulator has changed.
	if purpose != record.Refine && len(given.Knobs) == 0 && len(a.Spec.Tolerated()) > 0 {
		a.forecast(&p, knowledge{snapshot: snap}, neverAudit)
	}
	p.Verdict, p.Run.Decision = surrogate.Verdict{}, record.Decision{Gate: "a run of a sweep"}
	call := Call{Inputs: given.Inputs, Knobs: given.Knobs, Random: rand.New(rand.NewPCG(0, uint64(snap.Runs)))}
	err := a.chooseKnobs(&p, call, k)
	return p.Run, err
}
