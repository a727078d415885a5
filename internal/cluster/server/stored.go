package server

import (
	"errors"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// The queue's file knows the IDs of recent runs. For older ones, the histories' indexes are asked.

// clockError is how far ahead a client's clock may be without its old runs passing for recent.
const clockError = 24 * time.Hour

// storedHistories gives the keys of the histories in the state folder.
func (s *Server) storedHistories() ([]string, error) {
	keys, err := s.Root.Apps()
	return slices.DeleteFunc(keys, func(key string) bool {
		return !catalog.IsHistory(key) || statedir.App{Root: s.Root, Name: key}.IsReplica()
	}), err
}

// locate gives the first few stored runs whose IDs start with prefix.
// It looks among old runs only if no recent one does.
func (s *Server) locate(prefix protocol.ID, most int) ([]jobstore.Stored, error) {
	found, err := s.file.Find(prefix, most)
	if err != nil || len(found) > 0 || !s.file.HasForgotten() {
		return found, err
	}

	keys, err := s.storedHistories()
	for _, key := range keys {
		runs, readErr := s.runsOf(key, index.Query{IDPrefix: string(prefix), Last: most})
		err = errors.Join(err, readErr)
		for _, run := range runs {
			found = append(found, jobstore.Stored{ID: run.ID, History: key})
		}
	}
	return found[:min(len(found), most)], err
}

// withoutForgotten drops the runs that were stored too long ago for the dispatcher to know of it.
func (a serverApp) withoutForgotten(runs []record.Run) ([]record.Run, error) {
	var old []record.ID
	for _, run := range runs {
		if time.Since(run.Started) > jobstore.Remembered-clockError {
			old = append(old, run.ID)
		}
	}
	if old == nil || !a.server.file.HasForgotten() {
		return runs, nil
	}

	stored, err := a.learner().Runs(index.Query{IDs: old})
	known := map[record.ID]bool{}
	for _, run := range stored {
		known[run.ID] = true
	}
	return slices.DeleteFunc(runs, func(run record.Run) bool { return known[run.ID] }), err
}
