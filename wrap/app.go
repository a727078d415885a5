package wrap

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// app is a wrapped function's place in the state folder.
type app struct {
	engine.App
	// off says that SURTUNE_OFF asks for the defaults, with nothing read or recorded.
	off     bool
	journal *recorder
	syncer  *syncer // nil without a server
	closed  atomic.Bool
	// source is the file that holds the function, if that is not the running program.
	source string

	sink   func(string)
	warned sync.Map // the topics that the user has heard of
}

// open never fails: with an unusable state folder, calls run and a warning says why.
func open(c Config, s *shape) *app {
	a := &app{off: statedir.SwitchedOff(), sink: c.Warn}
	root, err := statedir.For(".")
	if c.Dir != "" {
		var dir string
		dir, err = filepath.Abs(c.Dir)
		root = statedir.Root(dir)
	}
	_, cores := machine.Cores()
	a.App = engine.App{
		Spec: s.spec, State: statedir.App{Root: root, Name: s.spec.Name},
		Fingerprint: engine.InProcessFingerprint(s.spec, c.Version), Machine: record.Machine{Kind: machine.Kind(),
			Cores: cores},
	}
	if err != nil {
		a.off = true
		a.warn("state", "nothing is recorded, since the state folder cannot be found: %v", err)
	}
	a.start()
	return a
}

// start enters the app in the state folder, and begins to record its calls.
func (a *app) start() {
	if !a.off {
		a.syncer = newSyncer(a)
		if err := catalog.Save(a.App); err != nil {
			a.unusable(err)
		}
	}
	a.journal = newRecorder(a)
}

// warn tells the user of a trouble, unless they have heard of that topic.
func (a *app) warn(topic, format string, args ...any) {
	if _, heard := a.warned.LoadOrStore(topic, true); heard {
		return
	}
	message := a.Spec.Name + ": " + fmt.Sprintf(format, args...)
	if a.sink != nil {
		a.sink(message)
	} else {
		fmt.Fprintln(os.Stderr, "surtune:", message)
	}
}

func (a *app) unusable(err error) {
	a.warn("state", "calls go on, but cannot be recorded: %v; set SURTUNE_DIR to a folder that can be written", err)
}

// close writes what is left to the journal. It may be called again.
func (a *app) close() error {
	a.closed.Store(true)
	err := a.journal.close()
	if a.syncer != nil {
		a.syncer.close()
	}
	return err
}
