package engine

import (
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// Suspect is an answer that later evidence contradicts.
type Suspect struct {
	record.Run
	// Doubt is Undoubted if nothing but a missed check after it speaks against the answer.
	Doubt surrogate.Doubt `json:"-"`
	Why   string          `json:"suspect"`
}

var whySuspect = map[surrogate.Doubt]string{
	surrogate.Undoubted:    "the next check missed",
	surrogate.Refuted:      "a run of the same inputs differs",
	surrogate.FarFromModel: "far from today's model",
	surrogate.NearMiss:     "near a miss",
}

// Suspects lists, oldest first, the surrogate's answers that later evidence contradicts. Those
// between a passed check and a missed one may come from a simulator that changed unseen. The
// others lie where the model has proved wrong. A run of an answer's own inputs settles the matter.
func (a App) Suspects(runs []record.Run) []Suspect {
	runs = record.InOrder(slices.Clone(runs))
	byFingerprint := map[string][]record.Run{}
	for _, r := range runs {
		byFingerprint[r.Fingerprint] = append(byFingerprint[r.Fingerprint], r)
	}

	unvouched := map[record.ID]bool{}
	for fingerprint, runs := range byFingerprint {
		for _, r := range beforeMisses(runs, a.checks(runs, fingerprint)) {
			unvouched[r.ID] = true
		}
	}

	var suspects []Suspect
	doubts := a.doubts(byFingerprint[a.Fingerprint], unvouched)
	for _, r := range runs {
		doubt := doubts[r.ID]
		if doubt != surrogate.Confirmed && (doubt != surrogate.Undoubted || unvouched[r.ID]) {
			suspects = append(suspects, Suspect{r, doubt, whySuspect[doubt]})
		}
	}
	return suspects
}

// doubts gives what today's surrogate says of the answers among the app's runs. Of those
// from before a change of the simulator, it is asked only about the unvouched.
func (a App) doubts(runs []record.Run, unvouched map[record.ID]bool) map[record.ID]surrogate.Doubt {
	k := a.loadSnapshot()
	if k.snapshot == nil || k.snapshot.Surrogate == nil {
		return nil
	}

	t, epoch := a.translator(k), record.ID(k.snapshot.Surrogate.Status(nil).Epoch)
	start := max(0, slices.IndexFunc(runs, func(r record.Run) bool { return r.ID == epoch }))
	var ids []record.ID
	var answers []surrogate.Answered
	for i, r := range runs {
		if r.Source == record.FromSurrogate && (i >= start || unvouched[r.ID]) {
			ids, answers = append(ids, r.ID), append(answers, t.Answered(r))
		}
	}

	history := t.Observations(encode.TrainingRuns(a.Spec, runs[start:], a.Fingerprint))
	doubts := map[record.ID]surrogate.Doubt{}
	for i, doubt := range k.snapshot.Surrogate.Doubts(history, answers) {
		doubts[ids[i]] = doubt
	}
	return doubts
}

// checks says, for each of the runs that tested the gate, whether it missed.
func (a App) checks(runs []record.Run, fingerprint string) map[record.ID]bool {
	training := encode.TrainingRuns(a.Spec, runs, fingerprint)
	t := encode.Surrogate{Spec: a.Spec, Layout: encode.LayoutOf(a.Spec, training)}
	problem, missed := t.Problem(), map[record.ID]bool{}
	for _, o := range t.Observations(training) {
		if tested, miss := problem.Check(o); tested {
			missed[record.ID(o.ID)] = miss
		}
	}
	return missed
}

// beforeMisses gives the answers between a passed check and a missed one, and those given in ignorance of a miss.
func beforeMisses(runs []record.Run, missed map[record.ID]bool) (suspects []record.Run) {
	var unchecked []record.Run
	var lastMiss time.Time
	for _, r := range runs {
		answer, known := r.Source == record.FromSurrogate, r.Follows.Latest
		switch miss, tested := missed[r.ID]; {
		case answer && !known.IsZero() && known.Before(lastMiss):
			suspects = append(suspects, r)
		case answer:
			unchecked = append(unchecked, r)
		case miss:
			suspects, unchecked, lastMiss = append(suspects, unchecked...), nil, r.Position()
		case tested:
			unchecked = nil
		}
	}
	return suspects
}
