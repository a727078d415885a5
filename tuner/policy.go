package tuner

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
)

// policyVersion is the first byte of a stored policy.
const policyVersion = 1

// Bounds on a policy, whose size does not grow with history.
const (
	maxTuned  = 256
	maxFailed = 1024
	maxRecent = 32
)

// Policy picks the knobs of ordinary calls. The zero Policy knows nothing, and
// picks the default. It is safe for concurrent use.
type Policy struct{ stored stored }

// stored is a policy's content, with fields exported for encoding. A gob matches
// fields by name, so none that can be reached from here may be renamed.
type stored struct {
	Inputs, Knobs int // the size of the space that it was learned for
	Scale         scale
	Tuned         []tuned
	Chart         *policyTable // nil unless the history spans several inputs
	Failed        []key        // settings at inputs where they have failed
	Recent        []call       // the latest ordinary calls
	Planned       bool         // Proposals were sought, so that none means none is left
	Proposals     [][]float64
	Challenger    []float64   // a promising setting that needs more runs; may be nil
	Reserve       [][]float64 // tried settings, best first, for inputs that bar the picks
}

// tuned is the decision at one set of inputs.
type tuned struct {
	Inputs   []float64
	Picks    []pick // the winner, then what to fall back on
	Verdict  Verdict
	Borrowed bool // it comes from another source
	Untuned  bool // it rests on ordinary calls alone
	Deposed  bool // an earlier winner has failed
	Noise    float64
}

// pick is a setting that a call may use, with its outlook.
type pick struct {
	Knobs        []float64
	Loss, Chance float64
	unsupported  bool // it has not met the default near the call's inputs
}

// call is what a policy remembers of an ordinary call.
type call struct {
	Inputs, Knobs key
	Valid         bool
	Loss          float64 // NaN if it has none
}

// Learn condenses a history into a policy.
func Learn(space Space, history []Trial) (Policy, error) {
	if err := space.check(); err != nil {
		return Policy{}, err
	}
	trials := filter(space.usable(history), (*Trial).finished)
	p := learn(&space, trials)
	if slices.ContainsFunc(last(trials, maxFailed), func(t *Trial) bool {
		return t.Role == Exploration && t.Source == 0
	}) {
		short, _ := splitLong(trials)
		p.stored.Planned = true
		p.stored.Proposals, p.stored.Challenger = propose(space, history, short)
	}
	return p, nil
}

func learn(space *Space, all []*Trial) Policy {
	trials, _ := splitLong(all)
	st := stored{Inputs: len(space.Inputs), Knobs: len(space.Knobs), Scale: newScale(space, trials, 0)}
	own := filter(trials, func(t *Trial) bool { return t.Source == 0 })
	tabulated := len(groupBy(trials, byKnobs)) > 1 && len(axesOf(space, trials)) > 0 &&
		slices.ContainsFunc(trials, (*Trial).valid)
	// A model that has learned from this machine knows better than another's winner.
	borrow := !tabulated || len(groupBy(own, byKnobs)) < minSourceTrials

	winners := map[key]bool{}
	if space.Allowed != nil {
		st.Reserve = reserveOf(st.Scale, byPlace(trials))
	}
	var borrowed []tuned
	pinned := pinnedPlaces(all)
	for _, runs := range byPlace(all) {
		entry, ok := decideAt(space, st.Scale, runs, tabulated, pinned[placeOf(runs[0])])
		if !ok {
			continue
		}
		winners[keyOf(entry.Picks[0].Knobs)] = true
		if !entry.Borrowed {
			st.Tuned = append(st.Tuned, entry)
		} else if borrow {
			borrowed = append(borrowed, entry)
		}
	}
	st.Tuned = append(st.Tuned, borrowed...)
	st.Tuned = st.Tuned[:min(len(st.Tuned), maxTuned)]
	if tabulated {
		st.Chart = newPolicyTable(newContextModel(space, trials, winners, &memory{}), trials, winners)
	}
	for _, t := range last(filter(own, func(t *Trial) bool { return !t.valid() }), maxFailed) {
		st.Failed = append(st.Failed, pointKey(t.Inputs, t.Knobs))
	}
	st.Recent = callsOf(st.Scale, own)
	return Policy{st}
}

// byPlace groups the trials by their source and inputs, the latest place first.
func byPlace(trials []*Trial) [][]*Trial {
	groups := groupBy(trials, placeOf)
	slices.Reverse(groups)
	return groups
}

func placeOf(t *Trial) key { return keyOf(t.Inputs) + key(t.Source) }

// pinnedPlaces gives the places at which a campaign has searched. One that tunes
// across inputs leaves the place of its baseline at once.
func pinnedPlaces(trials []*Trial) map[key]bool {
	const telling = 4
	places := map[key]bool{}
	trials = filter(trials, func(t *Trial) bool { return t.Role == Baseline || t.Role == Search })
	for i, t := range trials {
		if t.Role == Baseline && i+telling <= len(trials) && len(groupBy(trials[i:i+telling], placeOf)) == 1 {
			places[placeOf(t)] = true
		}
	}
	return places
}

// decideAt judges the runs of one source at one set of inputs. It declines if they
// settle nothing, or if they are a few scattered runs that a policy table reads better.
func decideAt(space *Space, sc scale, runs []*Trial, tabulated, pinned bool) (tuned, bool) {
	if len(runs) < 2 && tabulated {
		return tuned{}, false
	}
	// The report's scale decides, since it may differ from the whole history's.
	short, long := splitLong(runs)
	e, _, _ := decidingEvidence(space, newScale(space, short, 0), short, long)
	decided := e.judge(space, false)
	if pinned && tabulated && !decided.trusted && e.baseValid() {
		// The report says that calls keep the default. A policy table would pick among the same near ties.
		decided = decision{verdict: NoGain, best: e.base, trusted: true}
	}
	if !decided.trusted || len(e.tallies) < 2 && decided.verdict == NoGain {
		return tuned{}, false
	}
	campaign := decided.best.fresh.N > 2 || slices.ContainsFunc(runs, func(t *Trial) bool { return t.Role == Baseline })
	if tabulated && !campaign && len(e.tallies) < minSourceTrials {
		return tuned{}, false
	}

	entry := tuned{Inputs: runs[0].Inputs, Verdict: decided.verdict, Borrowed: runs[0].Source != 0, Noise: e.sd()}
	entry.Untuned = !slices.ContainsFunc(runs, func(t *Trial) bool { return t.Role != Call && t.Role != Exploration })
	ranked := []*tally{decided.best}
	for _, t := range lowest(e.candidates(), 3, e.pessimisticLoss) {
		if t != decided.best && len(ranked) < 3 && (!e.baseValid() || decided.best != e.base && e.gain(t).clear()) {
			ranked = append(ranked, t)
		}
	}
	if e.baseValid() && decided.best != e.base {
		ranked = append(ranked, e.base)
	}
	for _, t := range ranked {
		loss := sc.lossOf(e.scale.objective(t.losses().Mean))
		entry.Picks = append(entry.Picks, pick{Knobs: t.knobs(), Loss: loss, Chance: e.chance(t)})
	}

	entry.Deposed = decided.best.fresh.N == 0 || decided.best == e.base
	entry.Deposed = entry.Deposed && slices.ContainsFunc(e.tallies, func(t *tally) bool {
		return t.deposed && t != e.base
	})
	return entry, true
}

// MarshalBinary encodes the policy, with a version.
func (p Policy) MarshalBinary() ([]byte, error) {
	out := bytes.NewBuffer([]byte{policyVersion})
	err := gob.NewEncoder(out).Encode(p.stored)
	return out.Bytes(), err
}

// UnmarshalBinary decodes what MarshalBinary gave. After an error p is unchanged.
func (p *Policy) UnmarshalBinary(data []byte) error {
	if len(data) == 0 {
		return errors.New("the tuning policy is empty")
	}
	if data[0] != policyVersion {
		return fmt.Errorf("the tuning policy has version %d, and this build reads version %d; upgrade, or learn it again",
			data[0], policyVersion)
	}
	var st stored
	if err := gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&st); err != nil {
		return fmt.Errorf("the tuning policy is damaged: %w", err)
	}
	if slices.ContainsFunc(st.Tuned, func(t tuned) bool { return len(t.Picks) == 0 }) ||
		st.Chart != nil && !st.Chart.sound(st.Inputs) {
		return errors.New("the tuning policy is damaged: its parts do not agree")
	}
	p.stored = st
	return nil
}
