package e2e

import (
	"strings"
	"testing"
)

func TestQueueSaysWhyNoPilotComes(t *testing.T) {
	t.Parallel()
	s := siteWith(t, `
clusters:
  broke: {system: template, max_workers: 1, submit: 'echo no allocation left >&2; false', status: ':', cancel: ':'}
  busy: {system: template, max_workers: 1, submit: echo 7, status: echo 7, cancel: ':'}
`)
	p := s.client(files{"app.yaml": "run: 'true'\n"})
	p.ok("submit", "app.yaml")
	waitFor(t, "the second cluster to be asked", func() bool {
		clusters := p.queue().Clusters
		return len(clusters) == 2 && clusters[1].Pending == 1
	})

	shown := p.ok("queue").stdout
	for _, want := range []string{"no allocation left", "cluster broke fail", "cluster busy has 1 pilot pending"} {
		if !strings.Contains(shown, want) || strings.Contains(shown, "start one") {
			t.Errorf("want %q in:\n%s", want, shown)
		}
	}
}
