package learner

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/gpu/accelerator"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/models"
	"github.com/surtune/surtune/models/train"
	"github.com/surtune/surtune/surrogate"
)

// maxMachines bounds the kinds of machine that a snapshot has a policy for.
const maxMachines = 8

// A snapshot keeps enough runs for a pinned model to pass probation several times over.
const (
	minRecent        = 128
	recentProbations = 6
)

// build learns a snapshot from the runs, oldest first. Damage may have taken
// some that started before gap. The previous snapshot may be nil.
func (l *Learner) build(runs []record.Run, gap time.Time, previous *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	began := cpuUsed()
	runs = l.App.Rejudge(runs)
	snap := &snapshot.Snapshot{
		Fingerprint: l.App.Fingerprint, Question: snapshot.Question(l.App.Spec), Runs: len(runs), Gap: gap,
	}
	snap.Latest = record.Horizon{}.With(runs...).Latest
	if previous != nil {
		snap.Learning = previous.Learning
	}
	if previous != nil && previous.Question != snap.Question {
		previous = nil
	}
	if err := l.learnSurrogate(snap, runs, previous); err != nil {
		return nil, fmt.Errorf("learning the surrogate: %w", err)
	}
	if err := l.noteEvidence(snap, runs); err != nil {
		return nil, err
	}
	if err := l.learnPolicies(snap, runs); err != nil {
		return nil, fmt.Errorf("learning the knobs: %w", err)
	}
	snap.Learning += (cpuUsed() - began).Seconds()
	return snap, nil
}

func (l *Learner) learnSurrogate(snap *snapshot.Snapshot, runs []record.Run, previous *snapshot.Snapshot) (err error) {
	s := l.App.Spec
	if len(s.Tolerated()) == 0 {
		return nil
	}
	training := encode.TrainingRuns(s, runs, l.App.Fingerprint)
	training = slices.DeleteFunc(training, l.App.DoubtsStart(runs))
	snap.Layout = encode.LayoutOf(s, training)
	l.App.NameDifferences(snap.Layout)
	t := encode.Surrogate{Spec: s, Layout: snap.Layout}
	ids := make([]string, len(training))
	for i, r := range training {
		ids[i] = string(r.ID)
	}
	snap.Taught, snap.Thorough, snap.Distils = spec.Digest(ids...), l.Thorough, l.App.Distils()
	var current *surrogate.Surrogate
	if previous != nil && snap.Layout.Extends(previous.Layout) {
		current = previous.Surrogate
		if previous.Taught == snap.Taught && (previous.Thorough || !l.Thorough) && previous.Distils == snap.Distils {
			snap.Surrogate, snap.Thorough = current, previous.Thorough
			return nil
		}
	}
	options := models.Options{Network: train.Trainer{}, Effort: models.Quick}
	if l.Thorough {
		// Learning in the background leaves the GPUs to the user's runs.
		gpus := accelerator.New(l.Warn)
		defer gpus.Close()
		options.Network, options.Effort = gpus, models.Thorough
	}
	snap.Surrogate, err = surrogate.Learn(t.Problem(), t.Observations(training), current, options)
	if err != nil || !snap.Distils {
		return err
	}
	snap.Surrogate, err = snap.Surrogate.Distil(options.Network)
	if err != nil && l.Warn != nil {
		l.Warn(fmt.Sprintf("%v; the slow model answers instead", err))
	}
	return nil
}

// noteEvidence restarts probation after a gap, and keeps the runs by which a pinned model is judged.
func (l *Learner) noteEvidence(snap *snapshot.Snapshot, runs []record.Run) (err error) {
	s := l.App.Spec
	if !s.Learns() {
		return nil
	}
	if s.Agrees() {
		snap.Checks, err = l.App.PackChecks(runs)
		if err != nil {
			return err
		}
	}

	training := encode.TrainingRuns(s, runs, l.App.Fingerprint)
	if !snap.Gap.IsZero() && snap.Surrogate != nil {
		t := encode.Surrogate{Spec: s, Layout: snap.Layout}
		snap.Surrogate = snap.Surrogate.Doubted(t.Observations(record.After(training, snap.Gap)))
	}
	if !l.App.InProcess() {
		snap.Recent, err = snapshot.RecentOf(training, max(minRecent, int(recentProbations/s.Risk)))
	}
	return err
}

// learnPolicies learns for this machine and for the others that ran this build lately.
func (l *Learner) learnPolicies(snap *snapshot.Snapshot, runs []record.Run) error {
	if len(l.App.Spec.Knobs) == 0 {
		return nil
	}
	machines := []record.Machine{l.App.Machine}
	for _, r := range slices.Backward(runs) {
		if len(machines) < maxMachines && r.Fingerprint == l.App.Fingerprint && !slices.Contains(machines, r.Machine) {
			machines = append(machines, r.Machine)
		}
	}
	for _, m := range machines {
		app := l.App
		app.Machine = m
		policy, err := app.LearnPolicy(runs)
		if err != nil {
			return err
		}
		snap.Policies = append(snap.Policies, policy)
	}
	return nil
}

func cpuUsed() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only on a bad argument
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
