package server_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/dev/testserver"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

const echoSpec = "run: echo y {{x}}\ninputs: {x: 1}\noutputs: {y: 'y (.*)'}\n"

func start(t *testing.T) (*testserver.Server, engine.App) {
	t.Parallel()
	s := testserver.Start(t, statedir.Root(t.TempDir()))
	return s, s.AddApp("echo", echoSpec)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func deliver(t *testing.T, s *testserver.Server, app engine.App, runs ...record.Run) error {
	_, err := transport.Request(t.Context(), s.Dial(), protocol.Store,
		protocol.Delivery{Entry: catalog.Of(app), Runs: runs})
	return err
}

func goodRun(app engine.App) record.Run {
	run := app.NewRun(record.Call, record.Values{"x": record.Number(1)})
	run.Status = record.OK
	return run
}

func TestSubmittedJobOutlivesARestartAndKeepsItsLog(t *testing.T) {
	s, _ := start(t)
	call := engine.Call{Inputs: record.Values{"x": record.Number(2)}, Random: rand.New(rand.NewPCG(1, 2))}
	run := must(must(s.Apps(credentials.Admin()))(t)[0].Submit(t.Context(), call))(t)
	s.Stop()

	again := testserver.Start(t, s.Root)
	if again.Identity.Token != s.Identity.Token {
		t.Error("the old access file no longer serves")
	}
	again.AddWorker(func(_ context.Context, _ *record.Run, log io.Writer) { _, _ = io.WriteString(log, "y 2") })

	var found []protocol.Found
	conn, search := again.Dial(), protocol.Search{IDs: []protocol.ID{run.ID[:8]}, Logs: true}
	testserver.Await(t, func() bool {
		found = must(transport.Request(t.Context(), conn, protocol.Find, search))(t)
		return len(found) > 0
	})
	if got := found[0]; got.Run.ID != run.ID || got.Run.Status != record.OK || string(got.Log) != "y 2" {
		t.Errorf("found %+v", got)
	}
}

func TestDamagedQueueIsSetAsideAndStoredRunsAreStillKnown(t *testing.T) {
	s, app := start(t)
	run := goodRun(app)
	must(0, deliver(t, s, app, run))(t)
	s.Stop()
	path := filepath.Join(s.Root.Server(), "queue.db")
	must(0, os.WriteFile(path, bytes.Repeat([]byte("nonsense"), 4096), 0o600))(t)

	s = testserver.Start(t, s.Root)
	if aside := must(filepath.Glob(path + ".damaged-*"))(t); len(aside) != 1 || !strings.Contains(s.Logged(), aside[0]) {
		t.Errorf("set aside %v, and logged %q", aside, s.Logged())
	}

	must(0, deliver(t, s, app, run))(t)
	if found := must(s.Find(run.ID))(t); len(found) != 1 {
		t.Errorf("found %+v", found)
	}
	if stored := s.Dispatcher.Totals().Runs; len(stored) > 0 {
		t.Errorf("the run was stored again: %v", stored)
	}
}

func TestSecondServerOnAStateFolderIsRefused(t *testing.T) {
	s, _ := start(t)
	if _, err := server.Start(t.Context(), s.Config); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Error(err)
	}
}

func TestUnsoundDeliveriesAreRefused(t *testing.T) {
	s, app := start(t)
	if err := deliver(t, s, app, goodRun(app), record.Run{}); err == nil || !strings.Contains(err.Error(), "no ID") {
		t.Errorf("a run with no ID gives %v", err)
	}

	app.Fingerprint = "a/b"
	if err := deliver(t, s, app, goodRun(app)); err == nil || !strings.Contains(err.Error(), "fingerprint") {
		t.Errorf("a fingerprint that is no file's name gives %v", err)
	}
}
