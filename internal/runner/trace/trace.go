// Package trace sees which files a tree of processes opens. It works for static
// programs too, and is no debugger, so sanitizers and signals behave as ever.
package trace

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Tracer gathers what the commands of one run open. The zero Tracer is ready for use.
type Tracer struct {
	mu     sync.Mutex
	began  time.Time
	files  map[string]*File
	report Report
}

// Report is what a Tracer has seen.
type Report struct {
	Files []File // by path
	// Blind says why nothing was seen of some process, or of any.
	Blind error
	// Attached says that some command did run under the tracer.
	Attached bool
	// Interfered says that the tracer kept a setuid program from its rights, or let a signal interrupt an open.
	Interfered bool
	// Delay is roughly how long the processes waited for the tracer.
	Delay time.Duration
}

// File is a path that a process opened, executed, or renamed something to.
type File struct {
	Path string // absolute, with its links and any ".." as the process gave them
	// Target is where those led at the first use. It is empty if nothing was there.
	Target string

	use    use
	before fs.FileInfo // at the first use; nil if nothing was there
	recent bool        // it had changed between the start of the run and that use
}

// use is the most that any process may have done to a file.
type use int

const (
	executed use = iota
	read
	updated // opened for both reading and writing, as Fortran does by default
	replaced
)

// Role is what a file was to a run.
type Role int

// The roles of a file.
const (
	Other     Role = iota // no regular file, or one of unknown origin
	Input                 // it was there before, and is unchanged
	Absent                // it was sought, and is still not there
	Own                   // the run made or changed it
	Disturbed             // the run read it, and someone else changed it meanwhile
)

// Role compares the file with how the run found it.
func (f File) Role() Role {
	now, err := os.Stat(f.Path)
	switch {
	case f.use == replaced, f.before == nil && (err == nil || f.use == updated):
		return Own
	case f.before == nil && f.use == read:
		return Absent
	case f.before == nil, !f.before.Mode().IsRegular(), f.recent:
		return Other
	case err == nil && sameState(f.before, now):
		return Input
	case err != nil, f.use == updated:
		return Own
	}
	return Disturbed
}

func sameState(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Report gives what has been seen so far.
func (t *Tracer) Report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()

	report := t.report
	for _, f := range t.files {
		report.Files = append(report.Files, *f)
	}
	slices.SortFunc(report.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return report
}

// Attach has the processes that this thread starts from now on traced, with all
// their descendants. The goroutine must be locked to the thread, and end without
// unlocking it. If that cannot be done, they run untraced, and the report says why.
func (t *Tracer) Attach() {
	t.mu.Lock()
	if t.files == nil {
		t.began, t.files = time.Now(), map[string]*File{}
	}
	t.mu.Unlock()

	err := t.attach()

	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.report.Blind = err
	} else {
		t.report.Attached = true
	}
}
