package dashboard

import (
	"testing"
	"time"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestUndoneRunLeavesTheLedgerForGood(t *testing.T) {
	at := statedir.App{Root: statedir.Root(t.TempDir()), Name: "app"}
	kept, undone := record.New("app", record.Imported, nil), record.New("app", record.Imported, nil)

	var h *history
	for i, records := range [][]record.Run{{kept, undone}, {record.UndoOf(undone, time.Unix(1e9, 0))}, {undone}} {
		if _, err := at.Journal().Append(records...); err != nil {
			t.Fatal(err)
		}
		h = catchUp(at, h)
		if runs := h.runs(); i > 0 && (len(runs) != 1 || runs[0].ID != kept.ID) {
			t.Errorf("after file %d the ledger has %+v", i, runs)
		}
	}
}
