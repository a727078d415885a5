package index

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/state"
)

// store journals a run for each step, a second apart, and gives the files' names.
func store(t *testing.T, app state.App, steps ...int) (names []string) {
	t.Helper()
	for _, step := range steps {
		run := record.New(app.Name, record.Call, nil)
		run.Step, run.Started = step, time.Unix(int64(1e9+step), 0)
		name, err := app.Journal().Append(run)
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, name)
	}
	return names
}

func open(t *testing.T, app state.App) *Index {
	t.Helper()
	x, err := Open(app)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = x.Close() })
	return x
}

func expect(t *testing.T, x *Index, q Query, steps ...int) []record.Run {
	t.Helper()
	if _, err := x.Sync(); err != nil {
		t.Fatal(err)
	}
	runs, err := x.Runs(q)
	var got []int
	for _, run := range runs {
		got = append(got, run.Step)
	}
	if err != nil || !slices.Equal(got, steps) {
		t.Errorf("steps %v, %v; want %v", got, err, steps)
	}
	return runs
}

func TestQueriesGiveRunsInTimeOrder(t *testing.T) {
	app := state.App{Root: state.Root(t.TempDir()), Name: "app"}
	store(t, app, 3, 1, 4)
	x := open(t, app)
	expect(t, x, Query{}, 1, 3, 4)
	store(t, app, 2, 5)
	runs := expect(t, x, Query{}, 1, 2, 3, 4, 5)
	expect(t, x, Query{Last: 2, Accept: func(r record.Run) bool { return r.Step%2 == 1 }}, 3, 5)
	expect(t, x, Query{IDPrefix: string(runs[1].ID[:12])}, 2)
}

func TestIndexFollowsTheJournalWhenFilesGo(t *testing.T) {
	app := state.App{Root: state.Root(t.TempDir()), Name: "app"}
	names := store(t, app, 1, 2, 3)
	x := open(t, app)
	expect(t, x, Query{}, 1, 2, 3)
	if err := os.Remove(filepath.Join(app.Journal().Dir, names[1])); err != nil {
		t.Fatal(err)
	}
	expect(t, x, Query{}, 1, 3)
}

func TestSecondOwnerDoesNotWait(t *testing.T) {
	app := state.App{Root: state.Root(t.TempDir()), Name: "app"}
	store(t, app, 1, 2)
	first, second := open(t, app), open(t, app)
	expect(t, second, Query{}, 1, 2)
	expect(t, first, Query{}, 1, 2)
	if first.db.Path() == second.db.Path() {
		t.Error("two owners share one file")
	}
}
