package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestCollectionShowsFirstAndSparesWhatJobsAppsAndRunsNeed(t *testing.T) {
	s, app := start(t)
	conn, ctx := s.Dial(), t.Context()
	version := func(sum string) protocol.AppID {
		return register(t, s, protocol.Registration{
			Entry: entryOf("/ada", withFlag("-v")), Files: protocol.Manifest{{Path: "/ada/deck", SHA256: sum}},
		})
	}
	version("unused")
	job := protocol.Job{
		App: version("queued"), Assignment: record.Assignment{Run: app.NewRun(record.Call, nil)},
		Inputs: protocol.Manifest{{Path: "/ada/mesh", SHA256: "input"}}, Options: []protocol.Option{{}},
	}
	version("latest")
	must(transport.Request(ctx, conn, protocol.Submit, protocol.Submission{Jobs: []protocol.Job{job}}))(t)

	stored := goodRun(app)
	stored.Attempt = 2
	must(0, deliver(t, s, app, stored))(t)

	kept := func(run record.Run, attempt int) string { return fmt.Sprintf("kept/%s/%d", run.ID, attempt) }
	needed := []string{"sha256/queued", "sha256/input", "sha256/latest", kept(job.Run, 1), kept(stored, 2)}
	garbage := []string{kept(stored, 1), "sha256/unused"}
	for _, name := range slices.Concat(needed, garbage) {
		must(0, conn.Put(ctx, name, strings.NewReader(name)))(t)
	}

	expect := func(remove bool, after time.Duration, want ...string) {
		t.Helper()
		q := protocol.Collection{Remove: remove, Quota: new(int64(0))}
		var got []string
		for _, g := range must(s.Collect(ctx, credentials.Admin(), q, time.Now().Add(after)))(t)[0].Garbage {
			got = append(got, g.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("after %v, the garbage is %v, not %v", after, got, want)
		}
	}
	expect(true, 0)
	expect(false, 2*time.Hour, garbage[0]) // a command may still use the old version

	journal := statedir.App{Root: s.Root, Name: must(catalog.Of(app).History())(t)}.Journal()
	damaged := filepath.Join(journal.Dir, "damaged.jsonl")
	must(0, os.WriteFile(damaged, []byte("{\n"), 0o600))(t)
	expect(false, 2*time.Hour)
	must(0, os.Remove(damaged))(t)

	expect(false, 48*time.Hour, garbage...)
	expect(true, 48*time.Hour, garbage...)
	for _, name := range slices.Concat(needed, garbage) {
		if has := must(conn.Has(ctx, name))(t); has != slices.Contains(needed, name) {
			t.Errorf("%s is there: %t", name, has)
		}
	}
}
