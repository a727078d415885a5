package reads

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/store/statedir"
)

func newWatch(t *testing.T) Watch {
	return Watch{Of: "base", Root: statedir.Root(t.TempDir()), Hasher: fingerprint.New(""), Home: t.TempDir()}
}

func TestTracedRunsGrowRareUntilANewChoice(t *testing.T) {
	w := newWatch(t)
	var traced []int
	for i := range 200 {
		choices := []string{map[bool]string{true: "argon", false: "neon"}[i < 190]}
		if w.Begin(choices) {
			traced = append(traced, i)
			w.Learn(Finding{Choices: choices, Valid: true})
		}
	}
	if want := []int{0, 4, 20, 84, 148, 190}; !slices.Equal(traced, want) {
		t.Errorf("runs %v were traced, want %v", traced, want)
	}
}

func TestTheFirstValidRunIsTracedThoughSomeFailedBeforeIt(t *testing.T) {
	for failures, want := range map[int]bool{3: true, 30: false} {
		w := newWatch(t)
		for range failures {
			if w.Begin(nil) {
				w.Learn(Finding{})
			}
		}
		if traced := w.Begin(nil); traced != want {
			t.Errorf("after %d failures, traced: %v", failures, traced)
		}
	}
}

func TestTracingEndsForAProgramThatCannotBearIt(t *testing.T) {
	w, traced := newWatch(t), 0
	for range 200 {
		if w.Begin(nil) {
			traced++
			w.Learn(Finding{Setback: true})
		}
	}
	if traced != maxSetbacks {
		t.Errorf("%d runs were traced", traced)
	}
}

func TestFilesOnAnotherHostsDiskCountAsReported(t *testing.T) {
	w := newWatch(t)
	if !statedir.Local(w.Home) {
		t.Skip("the temporary folder is on a shared disk")
	}
	if err := os.WriteFile(filepath.Join(w.Home, "data"), []byte("unlike the worker's"), 0o644); err != nil {
		t.Fatal(err)
	}

	for latest, same := range map[string]bool{"first": true, "second": false} {
		w.change(func(l *list) { l.Host, l.Files = "elsewhere", []file{{Path: "data", First: "first", Latest: latest}} })
		if (w.FingerprintOnWorkers() == "base") != same || w.Fingerprint() == "base" {
			t.Errorf("with the %s content: %s on workers, %s here", latest, w.FingerprintOnWorkers(), w.Fingerprint())
		}
	}
}

func TestTheServersFirstContentsOutrankOurs(t *testing.T) {
	theirs := list{Files: []file{{Path: "a", First: "1", Latest: "1"}, {Path: "c", Own: true}}}
	ours := list{Files: []file{{Path: "a", First: "2", Latest: "2"}, {Path: "b"}, {Path: "c"}}, Updated: time.Unix(1, 0)}

	want := []file{{Path: "a", First: "1", Latest: "2"}, {Path: "b"}, {Path: "c", Own: true}}
	if got := merge(theirs, ours).Files; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
