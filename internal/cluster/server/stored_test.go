package server_test

import (
	"path/filepath"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/surtune/surtune/internal/dev/testserver"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestRunThatTheQueueHasForgottenIsStillFoundAndNotStoredAgain(t *testing.T) {
	s, app := start(t)
	s.Stop()
	// A file that cannot tell how many IDs it has dropped takes it that there were some.
	db := must(bolt.Open(filepath.Join(s.Root.Server(), "queue.db"), 0o600, nil))(t)
	must(0, db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte("meta")).Put([]byte("generation"), []byte("?"))
	}))(t)
	must(0, db.Close())(t)

	s = testserver.Start(t, s.Root)
	forgotten, unsent := goodRun(app), goodRun(app)
	forgotten.Started, unsent.Started = time.Now().AddDate(-1, 0, 0), time.Now().AddDate(-1, 0, 0)
	journal := statedir.App{Root: s.Root, Name: must(catalog.Of(app).History())(t)}.Journal()
	must(journal.Append(forgotten))(t)

	if found := must(s.Find(forgotten.ID[:8]))(t); len(found) != 1 {
		t.Errorf("found %+v", found)
	}
	must(0, deliver(t, s, app, forgotten, unsent))(t)
	stored := 0
	for _, total := range s.Dispatcher.Totals().Runs {
		stored += total.Calls
	}
	if stored != 1 {
		t.Errorf("%d runs were stored, of which one was new", stored)
	}
}
