package reads

import (
	"os"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/runner/trace"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/statedir"
)

const (
	// MaxFiles bounds a list, since every call looks at each file in it.
	MaxFiles = 5000
	// maxGap is the most real runs from one traced run to the next.
	maxGap = 64
	// maxSituations bounds how many situations get a traced run of their own.
	maxSituations = 256
	// maxSetbacks is how many runs in a row may fail only when traced, before we give up.
	maxSetbacks = 2
	// After maxFailures a new situation waits for its turn too, since a traced run that fails at once is made twice.
	maxFailures = 8
)

// schedule says which real runs are traced.
type schedule struct {
	Situations []string `json:"situations"` // in which a valid run has been traced
	Gap        int      `json:"gap"`        // it grows while traced runs show nothing new
	Setbacks   int      `json:"setbacks"`
	Failures   int      `json:"failures"` // traced runs in a row that were not valid
}

// situation sums up what may lead a program to other files: other data, another folder, or these choices.
func (w Watch) situation(choices []string) string {
	return spec.Digest(append([]string{w.Of, w.Home}, choices...)...)[:8]
}

// Begin notes the start of a real run with the fingerprint w.Of, and reports whether it is due to be traced.
func (w Watch) Begin(choices []string) (due bool) {
	l := w.current()
	if len(l.Files) > 0 && l.Fingerprint != w.Of {
		l = w.change(w.report)
	}

	s := l.Schedule
	novel := !slices.Contains(s.Situations, w.situation(choices)) && len(s.Situations) < maxSituations
	return s.Setbacks < maxSetbacks && (novel && s.Failures < maxFailures || w.countRun(s.Gap))
}

// report puts down what the files hold on this host, for those who cannot see them.
func (w Watch) report(l *list) {
	for i, f := range l.Files {
		if !f.Own {
			l.Files[i].Latest = w.content(f.Path)
		}
	}
	l.Fingerprint, l.Host, l.Updated = w.Of, statedir.Host(), time.Now().UTC()
}

// countRun reports whether a run ends the gap. The count is the length of a file, to which any process may append.
func (w Watch) countRun(gap int) bool {
	path := w.path() + ".runs"
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		f, err = atomicfile.CreateShared(path)
	}
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }() // a lost count only puts a trace off

	_, _ = f.WriteString(".") // likewise
	info, err := f.Stat()
	return err == nil && info.Size() >= int64(gap) && f.Truncate(0) == nil
}

// Finding is what came of a traced run.
type Finding struct {
	Files   []trace.File
	Choices []string // as given to Begin
	Valid   bool
	// Setback says that it failed, and then went well untraced.
	Setback bool
}

// Learn adds what a traced run has read. It reports whether the list had room for it all.
func (w Watch) Learn(found Finding) (complete bool) {
	seen := w.identify(found.Files)
	w.change(func(l *list) {
		var news bool
		news, complete = l.add(seen)
		l.Schedule.advance(found, w.situation(found.Choices), news)
		w.report(l)
	})
	_ = w.Hasher.Save() // without the cache, the next call hashes again
	return complete
}

// identify gives the entries for the files that were inputs or the run's own, those that exist first.
func (w Watch) identify(files []trace.File) []file {
	var present, sought []file
	for _, traced := range files {
		f := file{Path: w.nameOf(traced.Path)}
		if traced.Role() == trace.Input && len(present) < 2*MaxFiles {
			f.First = w.content(f.Path)
		}

		// Asking again shows that what we have just hashed is what the run read.
		switch role := traced.Role(); {
		case role == trace.Input && f.First != "":
			present = append(present, f)
		case role == trace.Disturbed:
			present = append(present, file{Path: f.Path, First: unknown})
		case role == trace.Absent:
			sought = append(sought, file{Path: f.Path, First: absent})
		case role == trace.Own:
			sought = append(sought, file{Path: f.Path, Own: true})
		}
	}
	return append(present, sought...)
}

// add reports whether the program read a file that the list lacked, and whether all such found room.
func (l *list) add(seen []file) (news, complete bool) {
	complete = true
	for _, f := range seen {
		switch i, listed := l.find(f.Path); {
		case listed:
			l.Files[i].Own = l.Files[i].Own || f.Own
		case f.Own:
		case len(l.Files) < MaxFiles:
			l.Files, news = slices.Insert(l.Files, i, f), news || f.First != absent
		case f.First != absent:
			complete = false
		}
	}
	return news, complete
}

func (s *schedule) advance(found Finding, situation string, news bool) {
	s.Gap = min(4*max(s.Gap, 1), maxGap)
	if news && !found.Setback {
		s.Gap = 1
	}

	switch {
	case found.Setback:
		s.Setbacks++
	case found.Valid:
		s.Setbacks, s.Failures = 0, 0
	default:
		s.Failures++
	}
	if found.Valid && !slices.Contains(s.Situations, situation) && len(s.Situations) < maxSituations {
		s.Situations = append(s.Situations, situation)
	}
}
