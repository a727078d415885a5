package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/store/record"
)

const cachedEcho = "run: ./sim\ncache: true\noutputs:\n  y: 'y (\\d+)'\n"

// reading is a program that prints what a file holds, by a path that no spec shows.
func reading(path string) string { return "#!/bin/sh\necho y $(cat " + path + ")\n" }

func wantRun(t *testing.T, run record.Run, source record.Source, y float64) {
	t.Helper()
	if run.Source != source || run.Outputs["y"][0] != y {
		t.Fatalf("got %v from the %s, want %v from the %s", run.Outputs, run.Source, y, source)
	}
}

func TestAChangeToATracedFileStopsReplaysUntilItIsUndone(t *testing.T) {
	t.Parallel()
	data := newProject(t, files{"k": "1"})
	p := newProject(t, files{"app.yaml": cachedEcho, "sim": reading(data.path("k")) + "echo >>" + data.path("log")})

	p.call("app.yaml")
	wantRun(t, p.call("app.yaml"), record.FromCache, 1)
	data.write(files{"k": "2"})
	wantRun(t, p.call("app.yaml"), record.FromRun, 2)
	data.write(files{"k": "1"})
	wantRun(t, p.call("app.yaml"), record.FromCache, 1)

	if r := p.ok("check", "app.yaml").prints(data.path("k")); strings.Contains(r.stdout, data.path("log")) {
		t.Errorf("the run's own file counts as read: %s", r)
	}
}

func TestAFileBesideTheSpecIsWatchedWhereTheProjectMoves(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a/app.yaml": cachedEcho, "a/sim": reading("${0%/*}/k"), "a/k": "1"})
	p.env = []string{"SURTUNE_DIR=" + p.path("state")}
	p.call("a/app.yaml")

	if err := os.Rename(p.path("a"), p.path("b")); err != nil {
		t.Fatal(err)
	}
	wantRun(t, p.call("b/app.yaml"), record.FromCache, 1)
	p.write(files{"b/k": "2"})
	wantRun(t, p.call("b/app.yaml"), record.FromRun, 2)
}

func TestAFileThatARunLinksIntoItsFolderIsWatched(t *testing.T) {
	t.Parallel()
	data := newProject(t, files{"k": "1"})
	sim := "#!/bin/sh\nln -s " + data.path("k") + " in\necho y $(cat in)"
	p := newProject(t, files{"app.yaml": cachedEcho, "sim": sim})

	p.call("app.yaml")
	wantRun(t, p.call("app.yaml"), record.FromCache, 1)
	data.write(files{"k": "2"})
	wantRun(t, p.call("app.yaml"), record.FromRun, 2)
}

func TestARunThatFailsOnlyWhenTracedIsMadeAgainUnseen(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.yaml": cachedEcho, "sim": "#!/bin/sh\necho begun\n" +
		`[ "$(grep Seccomp /proc/$$/status)" = "$(grep Seccomp /proc/$PPID/status)" ] && echo y 1`})

	if r := p.ok("run", "app.yaml"); r.stdout != "begun\ny 1\n" || len(p.runs("app.yaml")) != 1 {
		t.Errorf("the first attempt shows in %s", r)
	}
	p.ok("check", "app.yaml").says("cannot trace")
}

func TestWhatAWorkerSawReadIsVerifiedByEveryCaller(t *testing.T) {
	t.Parallel()
	s, data := newSite(t), newProject(t, files{"k": "1"})
	s.worker()
	app := files{"app.yaml": cachedEcho, "sim": reading(data.path("k"))}
	p := s.client(app)
	submit := func() record.Run { return decode[record.Run](p.ok("submit", "app.yaml", "--wait", "--json")) }
	submit()
	wantRun(t, submit(), record.FromCache, 1)

	data.write(files{"k": "2"})
	wantRun(t, s.client(app).call("app.yaml"), record.FromRun, 2)
	data.write(files{"k": "3"})
	wantRun(t, submit(), record.FromRun, 3)
	data.write(files{"k": "4"})
	file, _ := credentials.Load(s.access)
	posted := httpAsk(t, "POST", file.HTTP+"/api/v1/apps/app/calls", file.Token, `{"inputs": {}}`).is(200).run()
	wantRun(t, posted, record.FromRun, 4)
}

func TestEqualDecksThatIncludeDifferentNeighboursAreNotEqualCalls(t *testing.T) {
	t.Parallel()
	for _, include := range []string{"mesh", "../mesh"} {
		p := newProject(t, files{
			"app.yaml": "run: ./sim {{deck}}\ninputs: {deck: {file: true}}\ncache: true\n" +
				"outputs: {y: {match: 'y (.+)', tolerance: 1}}\n",
			"sim":         "#!/bin/sh\nread -r name < $1\nread -r mesh < ${1%/*}/$name\necho $mesh\necho y 1\n",
			"a/case/deck": include + "\n", "a/case/mesh": "coarse\n", "a/mesh": "coarse\n",
			"b/case/deck": include + "\n", "b/case/mesh": "fine\n", "b/mesh": "fine\n",
		})
		p.ok("run", "app.yaml", "deck=a/case/deck")
		p.ok("run", "app.yaml", "deck=a/case/deck").prints("coarse").says("replayed")
		if include == "mesh" { // no surrogate may answer either
			p.ok("explain", "app.yaml", "deck=b/case/deck").prints("give the whole folder as the input")
			p.write(files{"a/case/deck": "edited"})
		}
		if r := p.ok("run", "app.yaml", "deck=b/case/deck").prints("fine"); strings.Contains(r.String(), "now off") {
			t.Error(r)
		}
	}
}
