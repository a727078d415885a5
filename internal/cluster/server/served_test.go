package server_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/replica"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/dev/testserver"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/snapshot"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/statedir"
)

// sourceOf gives the text of the spec that a name stands for, or "".
func sourceOf(t *testing.T, s *testserver.Server, name string) string {
	t.Helper()
	apps := must(s.Apps(credentials.Admin()))(t)
	if i := slices.IndexFunc(apps, func(a server.App) bool { return a.Name == name }); i >= 0 {
		return apps[i].Spec.Source
	}
	return ""
}

func entryOf(dir, source string) catalog.Entry {
	return catalog.Entry{Name: "echo", Path: "echo.yaml", Dir: dir, Spec: source, Fingerprint: testserver.Fingerprint}
}

func register(t *testing.T, s *testserver.Server, e protocol.Registration) protocol.AppID {
	t.Helper()
	return must(transport.Request(t.Context(), s.Dial(), protocol.Register, e))(t).App
}

func withFlag(flag string) string { return strings.Replace(echoSpec, "{{x}}", "{{x}} "+flag, 1) }

func withTolerance(tolerance string) string {
	return "run: echo y {{x}}\ninputs: {x: {range: [0, 9]}}\noutputs: {y: {match: 'y (.*)', tolerance: " + tolerance +
		"}}\n"
}

func TestServedSpecKeepsItsNameAndFollowsEdits(t *testing.T) {
	s, app := start(t)
	for _, source := range []string{withFlag("-v"), withTolerance("1%"), echoSpec} {
		must(0, os.WriteFile(app.Spec.Path, []byte(source), 0o600))(t)
		if got := sourceOf(t, s, "echo"); got != source {
			t.Errorf("after an edit to %q, the name stands for %q", source, got)
		}
	}

	register(t, s, protocol.Registration{Entry: entryOf("/elsewhere", withTolerance("50%"))})
	register(t, s, protocol.Registration{Entry: entryOf("/elsewhere", withFlag("-q"))})
	must(0, os.WriteFile(app.Spec.Path, []byte("run: ["), 0o600))(t)
	if got := sourceOf(t, s, "echo"); got != echoSpec || !strings.Contains(s.Logged(), "as it was before") {
		t.Errorf("after a bad edit and others' specs, the name stands for %q; the log has %q", got, s.Logged())
	}
}

func TestNamePassesToAClientsEditedSpecButNotToANamesake(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, statedir.Root(t.TempDir()))
	old, edited := entryOf("/ada", echoSpec), entryOf("/ada", withFlag("-v"))
	register(t, s, protocol.Registration{Entry: old})
	register(t, s, protocol.Registration{Entry: edited})
	s.Stop()

	s = testserver.Start(t, s.Root)
	if sourceOf(t, s, "echo") != edited.Spec || sourceOf(t, s, must(old.History())(t)) != old.Spec {
		t.Errorf("the name stands for %q, or the old version has lost its key", sourceOf(t, s, "echo"))
	}

	register(t, s, protocol.Registration{Entry: entryOf("/bob", withFlag("-q"))})
	if got := sourceOf(t, s, "echo"); got != "" {
		t.Errorf("of two specs, the name stands for %q", got)
	}
}

func TestEachToleranceKeepsItsOwnSnapshot(t *testing.T) {
	s, app := start(t)
	must(0, deliver(t, s, app, goodRun(app)))(t)
	conn := s.Dial()
	entries := []catalog.Entry{entryOf("/ada", withTolerance("1%")), entryOf("/bob", withTolerance("5%"))}
	for _, e := range entries {
		must(transport.Request(t.Context(), conn, protocol.Learn, protocol.LearnRequest{Entry: e}))(t)
	}

	for _, e := range entries {
		listing := must(transport.Request(t.Context(), conn, protocol.List, protocol.ListRequest{Entry: e}))(t)
		want := snapshot.Question(must(e.App(statedir.App{}))(t).Spec)
		if snap := must(snapshot.Decode(listing.Snapshot))(t); snap.Question != want {
			t.Errorf("%s gets another spec's snapshot", e.Dir)
		}
	}

	state := statedir.App{Root: s.Root, Name: must(entries[0].History())(t)}
	must(snapshot.Load(state.Snapshot(testserver.Fingerprint)))(t) // for the dashboard
}

func TestSnapshotWithNoQuestionInItsNameIsTakenOver(t *testing.T) {
	t.Parallel()
	root, e := statedir.Root(t.TempDir()), entryOf("/ada", withTolerance("1%"))
	app := must(e.App(statedir.App{Root: root, Name: must(e.History())(t)}))(t)
	data := must((&snapshot.Snapshot{Fingerprint: e.Fingerprint, Question: snapshot.Question(app.Spec)}).Encode())(t)
	must(0, atomicfile.Write(app.State.Snapshot(e.Fingerprint), data))(t)

	conn := testserver.Start(t, root).Dial()
	listing := must(transport.Request(t.Context(), conn, protocol.List, protocol.ListRequest{Entry: e}))(t)
	if !slices.Equal(listing.Snapshot, data) {
		t.Error("the snapshot is not handed out")
	}
}

func TestCalibrationIsKeptOnTheServer(t *testing.T) {
	s, app := start(t)
	must(0, replica.Over(s.Dial()).KeepCalibration(t.Context(), app, calibration.Result{Verdict: calibration.NoFit}))(t)

	kept := must(calibration.Load(statedir.App{Root: s.Root, Name: must(catalog.Of(app).History())(t)}))(t)
	if kept == nil || kept.Verdict != calibration.NoFit {
		t.Errorf("the server has %+v", kept)
	}
}
