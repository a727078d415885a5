package reads

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/filestore"
)

const (
	listFormat = 1
	// remoteTimeout is how long we wait for the server's copy of a list.
	remoteTimeout = 3 * time.Second
	// fresh is how long a process trusts a list before it asks the server again.
	fresh = time.Second
)

// list is what is stored for one version of a program.
type list struct {
	Format int    `json:"format"`
	Files  []file `json:"files"` // by path

	// The last run to find other contents than the one before had this fingerprint and host.
	Fingerprint string `json:"fingerprint"`
	Host        string `json:"host"`

	Schedule schedule  `json:"schedule"`
	Updated  time.Time `json:"updated"`
}

type file struct {
	Path   string `json:"path"`
	First  string `json:"first"`  // its content when it was first seen
	Latest string `json:"latest"` // and as last reported
	// Own says that a run has written it since, so it is no input.
	Own bool `json:"own,omitempty"`
}

func (l *list) find(path string) (i int, found bool) {
	return slices.BinarySearchFunc(l.Files, path, func(f file, path string) int { return strings.Compare(f.Path, path) })
}

// decode takes a list that is damaged or of another version for an empty one.
func decode(data []byte) (l list) {
	if json.Unmarshal(data, &l) != nil || l.Format != listFormat {
		return list{}
	}
	return l
}

func (l *list) encode() []byte {
	l.Format = listFormat
	data, _ := json.Marshal(l) // it holds nothing that JSON lacks
	return data
}

// merge joins the server's list with ours. The server's first contents count, since its history rests on them.
func merge(theirs, ours list) list {
	merged, older := theirs, ours
	if ours.Updated.After(theirs.Updated) {
		merged, older = ours, theirs
	}
	merged.Files = slices.Clone(merged.Files)

	for _, f := range older.Files {
		if i, found := merged.find(f.Path); found {
			merged.Files[i].Own = merged.Files[i].Own || f.Own
		} else {
			merged.Files = slices.Insert(merged.Files, i, f)
		}
	}
	for _, f := range theirs.Files {
		i, _ := merged.find(f.Path)
		merged.Files[i].First = f.First
	}
	return merged
}

var (
	// changing keeps this process's changes to lists apart. One that is lost to
	// another process is made again after the next traced run.
	changing sync.Mutex
	// fetched holds when each list was last had from the server, by its path.
	fetched sync.Map
)

func (w Watch) path() string { return w.Root.Reads(Base(w.Of)) }

func (w Watch) remoteName() string { return filestore.Permanent + "reads/" + Base(w.Of) }

func (w Watch) load() list {
	data, _ := os.ReadFile(w.path()) // there is none before the first traced run
	return decode(data)
}

// current gives the list, with what the server has had for more than a moment.
func (w Watch) current() list {
	last, known := fetched.Load(w.path())
	if w.Remote == nil || known && time.Since(last.(time.Time)) < fresh {
		return w.load()
	}
	return w.change(func(*list) {})
}

// change edits the list, here and on the server.
func (w Watch) change(edit func(*list)) list {
	ctx, cancel := context.WithTimeout(context.Background(), remoteTimeout)
	defer cancel()

	var theirs list
	if w.Remote != nil {
		_ = w.Remote.Get(ctx, w.remoteName(), func(r io.Reader) error { // one that it lacks is sent below
			data, err := io.ReadAll(r)
			theirs = decode(data)
			return err
		})
	}

	l := w.changeHere(theirs, edit)
	if w.Remote == nil || l.Updated.IsZero() {
		return l
	}
	if data := l.encode(); !bytes.Equal(data, theirs.encode()) {
		_ = w.Remote.Put(ctx, w.remoteName(), bytes.NewReader(data)) // the next look tries again
	}
	fetched.Store(w.path(), time.Now())
	return l
}

func (w Watch) changeHere(theirs list, edit func(*list)) list {
	changing.Lock()
	defer changing.Unlock()

	ours := w.load()
	l := merge(theirs, ours)
	edit(&l)
	if data := l.encode(); !bytes.Equal(data, ours.encode()) {
		_ = atomicfile.WriteShared(w.path(), data) // a state folder that takes nothing takes no answer either
	}
	return l
}
