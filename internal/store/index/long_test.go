package index

import (
	"slices"
	"testing"

	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

func TestRunWithALongFieldIsIndexedFromItsOwnLine(t *testing.T) {
	app := statedir.App{Root: statedir.Root(t.TempDir()), Name: "app"}
	long := record.Run{ID: record.NewID(), Outputs: record.Quantities{"f": slices.Repeat([]float64{1. / 3}, 60_000)}}
	name, err := app.Journal().Append(record.Run{ID: record.NewID()}, long)
	if err != nil {
		t.Fatal(err)
	}
	if file, err := app.Journal().Read(name); err != nil || len(journal.LongLines([]journal.File{file})) != 1 {
		t.Fatalf("the long line is not kept: %v", err)
	}

	x := Open(app)
	defer func() { _ = x.Close() }()
	if _, err := x.Sync(false); err != nil {
		t.Fatal(err)
	}
	runs, err := x.Runs(Query{IDs: []record.ID{long.ID}})
	if err != nil || x.db == nil || len(runs) != 1 || !slices.Equal(runs[0].Outputs["f"], long.Outputs["f"]) {
		t.Errorf("the index gives %d runs: %v", len(runs), err)
	}
}
