package worker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/scheduler"
)

// unsentPrefix starts the name of a folder of kept files that did not reach the server.
const unsentPrefix = "unsent-"

// Site makes a server's runs on a machine that may share no disk with their owners.
type Site struct {
	Conn  *transport.Conn
	Dir   string // absolute; holds the apps' files and the runs' folders
	Offer func() scheduler.Offer
	// Unbound leaves runs free to use any core.
	Unbound bool
	// asideDir, if set, takes the kept files that did not reach the server, in place of Dir.
	asideDir string

	once    sync.Once
	hasher  *fingerprint.Hasher
	folders runner.FolderPool
	mu      sync.Mutex
	apps    map[protocol.AppID]*installed
	unsent  []string
}

// Close follows the last run. It lists the folders of kept files that did not reach the server.
func (s *Site) Close() (unsent []string) {
	s.folders.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.unsent)
}

// Execute is a Worker's.
func (s *Site) Execute(ctx context.Context, order protocol.Order, log io.Writer) protocol.Outcome {
	s.once.Do(func() { s.hasher, s.apps = fingerprint.New(""), map[protocol.AppID]*installed{} })
	asked := order.Run
	app, err := s.use(ctx, order.App)
	defer s.leave(app)
	if err == nil && len(order.Inputs) > 0 {
		root := filepath.Join(s.Dir, "inputs", string(record.NewID()))
		defer func() { _ = os.RemoveAll(root) }() // or else it goes with the worker's folder
		order.Run.Inputs, err = s.receiveInputs(ctx, order, root)
	}
	if err != nil || ctx.Err() != nil {
		return unprepared(ctx, asked, err)
	}
	if s.Unbound {
		order.Grant.Cores = nil
	}
	runner := app.runner
	runner.Offer, runner.Stdout, runner.Stderr = s.Offer(), log, log
	order.Run.Machine = machine.Key(runner.Offer, runner.Spec.UsesGPUs())
	runner.Remote, runner.Outbox = transfer.Remote(s.Conn), s.outbox()
	outcome := makeOrReplay(ctx, runner, app.fingerprint, order)
	s.sendProduced(ctx, &outcome, *runner.Outbox)
	outcome.Run.Inputs = asked.Inputs
	if outcome.Run.Log != "" {
		_ = os.Remove(outcome.Run.Log) // the server keeps the log
		outcome.Run.Log = ""
	}
	for i, word := range outcome.Run.Command {
		outcome.Run.Command[i] = strings.ReplaceAll(word, app.root, "")
	}
	if outcome.Run.Kept != "" {
		s.sendResults(ctx, &outcome, app.home)
	}
	return outcome
}

// unprepared gives the outcome of a run that was stopped before it began, or else could not begin for err.
func unprepared(ctx context.Context, run record.Run, err error) protocol.Outcome {
	if ctx.Err() == nil {
		return fault(run, err.Error())
	}
	run.Status, run.Reason = record.Lost, "interrupted from outside"
	return protocol.Outcome{Run: run}
}

// receiveInputs fetches the files that the inputs name, and gives the inputs as they are here.
func (s *Site) receiveInputs(ctx context.Context, order protocol.Order, root string) (record.Values, error) {
	inputs := maps.Clone(order.Run.Inputs)
	for name, value := range inputs {
		if value.File != nil {
			here := *value.File
			here.Path = transfer.Under(root, here.Path)
			inputs[name] = record.FileValue(here)
		}
	}
	return inputs, transfer.Receive(ctx, s.Conn, order.Inputs, root)
}

// sendResults moves a run's kept files to the server. The run is not done until they are there.
func (s *Site) sendResults(ctx context.Context, outcome *protocol.Outcome, home string) {
	run := &outcome.Run
	here := run.Kept
	err := persist(ctx, func(ctx context.Context) error {
		return transfer.SendResults(ctx, s.Conn, *run, here)
	})
	if err == nil {
		run.Kept = runner.KeptFolder(home, run.ID)
		_ = os.RemoveAll(here) // or else it goes with the worker's folder
		return
	}
	// Out of the app's folder, which may be evicted.
	aside := filepath.Join(cmp.Or(s.asideDir, s.Dir), fmt.Sprintf("%s%s-%d", unsentPrefix, run.ID, run.Attempt))
	if os.Rename(here, aside) == nil {
		here = aside
	}
	s.mu.Lock()
	s.unsent = append(s.unsent, here)
	s.mu.Unlock()
	run.Kept, run.KeptFiles, run.Status = "", nil, record.Lost
	run.Reason = fmt.Sprintf("its kept files did not reach the server (%v); they are in %s on %s", err, here,
		statedir.Host())
}

// environment gives ours without the server's access file, and with the client's variables.
func environment(theirs []string) []string {
	name := func(setting string) string { name, _, _ := strings.Cut(setting, "="); return name }
	env := slices.DeleteFunc(os.Environ(), func(ours string) bool {
		return slices.ContainsFunc(theirs, func(setting string) bool { return name(setting) == name(ours) })
	})
	return slices.DeleteFunc(append(env, theirs...), func(setting string) bool {
		return !strings.Contains(setting, "=") || name(setting) == credentials.Variable
	})
}
