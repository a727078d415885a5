package engine

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/surrogate"
)

const (
	// learnAfter is the number of new journal files at which learning is due
	// whatever they hold, since every call has to list them until then.
	learnAfter = 48
	// maxCatchUp is the most new files that a call will read.
	maxCatchUp = 1024
)

// knowledge is what a call knows: a snapshot, and the runs that came after it.
type knowledge struct {
	snapshot *snapshot.Snapshot // nil if there is none that fits the spec
	later    []record.Run
	answers  int // the surrogate's since the snapshot, whether or not they are among later
	horizon  record.Horizon
	behind   string // if not empty, why the later runs are not all known
	newFiles int
	outdated bool // the learner has work to do, whatever this call adds
	pinned   bool
	served   *surrogate.Served // nil unless a call is being planned
}

// load loads the snapshot and catches up with the journal.
func (a App) load(pinned *snapshot.Snapshot) knowledge {
	if pinned != nil {
		return a.loadPinned(pinned)
	}
	k, raced := a.tryLoad()
	if raced {
		// The learner compacted the journal while we read; its snapshot is there now.
		k, _ = a.tryLoad()
	}
	return k
}

func (a App) tryLoad() (k knowledge, raced bool) {
	k = a.loadSnapshot()
	learns := a.Spec.Learns()
	files, listed, err := a.readJournal(k.snapshot)
	if err != nil {
		k.behind = "the journal cannot be read: " + err.Error()
		return k, false
	}

	learned := func(name string) bool { return k.snapshot.Covered(name) || journal.IsMerged(name) }
	if k.snapshot != nil && !a.State.IsReplica() && !slices.ContainsFunc(listed, learned) {
		k.snapshot, k.behind = nil, "the runs that were learned from have been deleted"
	}
	uncovered := slices.DeleteFunc(listed, k.snapshot.Covered)
	k.newFiles = len(uncovered)
	if k.snapshot == nil || !learns {
		k.outdated = k.outdated || learns && k.newFiles > 0
		return k, false
	}

	k.answers = journal.CountAnswers(uncovered, a.Fingerprint)
	k.add(files, a.Fingerprint)

	// A merged file mixes runs that the snapshot has counted with runs that it has not.
	raced = slices.ContainsFunc(uncovered, journal.IsMerged)
	if raced || len(files) < len(slices.DeleteFunc(uncovered, journal.OnlyAnswers)) {
		k.behind, k.outdated = "the models are far behind the journal, and are being learned again", true
	}
	return k, raced
}

// loadSnapshot gives what is known before the journal is read.
func (a App) loadSnapshot() (k knowledge) {
	snap, err := a.Loaded.Load(a.State.Snapshot(a.Fingerprint))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		k.behind = "nothing has been learned yet for this program and deck"
	case err != nil:
		k.behind, k.outdated = "the models are being learned again, since "+err.Error(), true
	case snap.Question != snapshot.Question(a.Spec) || snap.Fingerprint != a.Fingerprint:
		k.behind, k.outdated = "the spec was edited, and the models are being learned again", true
	default:
		k.snapshot = snap
	}
	k.horizon = snap.Horizon()
	return k
}

// readJournal lists the journal, and reads those of its files that a call needs beside
// the snapshot. It opens no file of answers, so that its cost does not depend on them.
func (a App) readJournal(snap *snapshot.Snapshot) (files []journal.File, listed []string, err error) {
	if snap == nil || !a.Spec.Learns() {
		listed, err = a.State.Journal().List()
		return nil, listed, err
	}

	cache, copied, count := openDecoded(a.State), map[string]journal.File{}, 0
	files, listed, err = a.State.Journal().ReadNew(func(name string) bool {
		if _, ok := copied[name]; ok || snap.Covered(name) || journal.IsMerged(name) || journal.OnlyAnswers(name) {
			return true
		}
		if file, ok := cache.read(name); ok {
			copied[name] = file
			return true
		}
		count++
		return count > maxCatchUp
	})
	if err != nil {
		return nil, nil, err
	}

	for _, file := range files {
		cache.write(file)
	}
	files = slices.AppendSeq(files, maps.Values(copied))
	cache.keepOnly(files)
	return files, listed, nil
}

// add takes in the files that came after the snapshot.
func (k *knowledge) add(files []journal.File, fingerprint string) {
	for _, file := range files {
		k.later = append(k.later, file.Runs...)
		if len(file.Damage) > 0 {
			k.behind, k.outdated = "the journal is damaged: "+file.Damage[0].Error(), true
		} else if !file.Gap.IsZero() {
			k.behind, k.outdated = "damage to the journal was set aside, and the models are being learned again", true
		}
	}

	if slices.ContainsFunc(k.later, record.Run.IsUndo) {
		k.snapshot, k.later = nil, nil
		k.behind, k.outdated = "an import was undone, and the models are being learned again", true
	}

	k.later = record.InOrder(k.later)
	k.horizon = k.horizon.With(k.later...)
	for _, r := range k.later {
		if r.Source == record.FromSurrogate && r.Fingerprint == fingerprint {
			k.answers++
		}
	}
}

// translator gives the translator that the snapshot's surrogate was learned with.
func (a App) translator(k knowledge) encode.Surrogate {
	return encode.Surrogate{Spec: a.Spec, Layout: k.snapshot.Layout}
}

// since tells the gate what has happened after the snapshot.
func (a App) since(k knowledge) surrogate.Since {
	training := encode.TrainingRuns(a.Spec, k.later, a.Fingerprint)
	since := surrogate.Since{
		Runs: a.translator(k).Observations(training), Answers: k.answers, Served: k.served, Pinned: k.pinned,
	}

	markers, _ := os.ReadDir(a.State.Audits()) // the folder appears with the first audit
	for _, entry := range markers {
		switch marker := statedir.Marker(filepath.Join(a.State.Audits(), entry.Name())); {
		case strings.HasPrefix(entry.Name(), "."):
		case marker.Abandoned():
			marker.Remove()
		default:
			since.Auditing++
		}
	}
	return since
}

// due reports whether the learner should run, now that one more run is stored.
func (a App) due(k knowledge, run record.Run) bool {
	if k.outdated || k.newFiles+1 >= learnAfter {
		return true
	}
	if k.snapshot == nil || k.pinned {
		return false
	}
	later := append(slices.Clip(k.later), run)
	if len(a.Spec.Knobs) > 0 {
		news := 0
		for _, r := range later {
			if r.Purpose.Tuning() || r.Purpose == record.Imported || r.Purpose == record.Explore {
				news++
			}
		}
		if news > 0 || k.snapshot.Policy(a.Machine) == nil {
			return true
		}
	}
	if len(a.Spec.Tolerated()) == 0 {
		return false
	}
	training := encode.TrainingRuns(a.Spec, later, a.Fingerprint)
	observations := a.translator(k).Observations(training)
	// Runs that do not fit the layout, such as those on a new mesh, need a new one.
	misfits := len(training) - len(observations)
	return misfits > k.snapshot.Runs/20 || k.snapshot.Surrogate.Due(observations)
}

// GateStatus gives the snapshot that calls use now, and the state of its gate.
// The snapshot is nil if calls would have to wait for the learner.
func (a App) GateStatus() (*snapshot.Snapshot, surrogate.Status) {
	k := a.load(nil)
	if k.behind != "" || k.snapshot == nil || a.due(k, record.Run{}) {
		return nil, surrogate.Status{}
	}
	return k.snapshot, k.snapshot.Surrogate.Status(a.since(k).Runs)
}
