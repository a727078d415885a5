package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestKilledWorkerLeavesNoContainerAndOnlyItsUnsentResults(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write(files{"bin/docker": `#!/bin/sh
case $1 in
run) mkdir -p locked/in; chmod 500 locked; echo "$4" >"$DAEMON"; exec sleep 600;;
rm) [ "$3" = "$(cat "$DAEMON")" ] && rm "$DAEMON";;
esac
`})
	const container = "the daemon's\ncontainer"
	s.env = append(s.env, "PATH="+s.path("bin")+":"+os.Getenv("PATH"), "DAEMON="+s.path(container), "no-name=1")
	busy, idle := s.worker("--dir", "it's busy"), s.worker("--dir", "idle")
	s.client(files{"app.yaml": "run: sim\ncontainer: {image: sim, runtime: docker}\n"}).ok("submit", "app.yaml")
	waitFor(t, "the container", func() bool { return s.exists(container) && strings.HasSuffix(s.read(container), "\n") })

	left := func(pattern string) []string {
		paths, _ := filepath.Glob(s.path(pattern))
		return paths
	}
	unsent := filepath.Join(left("idle/*")[0], "unsent-run-1")
	if err := os.Mkdir(unsent, 0o700); err != nil {
		t.Fatal(err)
	}
	s.write(files{filepath.Join("idle", filepath.Base(filepath.Dir(unsent)), "apps/deck"): ""})

	idle.signal(syscall.SIGKILL)
	busy.signal(syscall.SIGKILL)
	waitFor(t, "the container and the folders to go", func() bool {
		return !s.exists(container) && len(left("it's busy/*")) == 0 && len(left("idle/*/apps")) == 0
	})
	if _, err := os.Stat(unsent); err != nil {
		t.Error(err)
	}
}
