package e2e

import (
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

// user issues credentials, and gives a folder in which they are used.
func (s *site) user(name string, role credentials.Role, content files) *project {
	s.ok("user", "add", name, "--role", string(role))
	p := newProject(s.t, content)
	p.env = []string{credentials.Variable + "=" + s.path(name+".access"), "TMPDIR=" + p.dir}
	return p
}

func TestGroupSharesAServer(t *testing.T) {
	t.Parallel()
	app := files{
		"sim.yaml": "run: ./sim.sh {{x}}\nkeep: [out]\ninputs: {x: 1}\noutputs: {y: 'y (.*)'}\n",
		"sim.sh":   "#!/bin/sh\necho y $1 | tee out\n",
	}
	s := newSite(t)
	ada, bob := s.user("ada", credentials.Member, app), s.user("bob", credentials.Member, app)
	nodes, visitor := s.user("nodes", credentials.Host, nil), s.user("visitor", credentials.Reader, app)

	own := bob.daemon("worker").await("works for the server")
	id := strings.TrimSpace(ada.ok("submit", "sim.yaml", "x=2").stdout)
	if run := decode[record.Run](bob.ok("submit", "sim.yaml", "x=3", "--wait", "--json")); run.User != "bob" {
		t.Errorf("bob's run is %+v", run)
	}
	if jobs := visitor.queue().Jobs; len(jobs) != 1 || jobs[0].State != protocol.Waiting || jobs[0].User != "ada" {
		t.Fatalf("with only bob's worker, the queue holds %+v", jobs)
	}
	bob.surtune("cancel", id).exits(1).says("belongs to ada")
	visitor.surtune("submit", "sim.yaml").exits(1).says("can only read")

	nodes.daemon("worker", "--shared")
	ada.ok("queue", "--wait")
	bob.surtune("fetch", "sim.yaml", "--id", id).exits(1).says("belongs to ada")
	bob.surtune("logs", id).exits(1).says("belongs to ada")
	for _, p := range []*project{ada, s.client(app)} {
		p.ok("fetch", "sim.yaml", "--id", id)
		if got := p.read("results/" + id + "/out"); got != "y 2\n" {
			t.Errorf("the kept file holds %q", got)
		}
	}

	s.ok("user", "revoke", "bob")
	own.await("refused the credentials")
	users := decode[struct{ Users []protocol.Usage }](s.ok("user", "list", "--json")).Users
	if users[1].Name != "ada" || users[1].Runs != 1 || users[1].Seconds == 0 || users[2].Role != credentials.Revoked {
		t.Errorf("the users are %+v", users)
	}
}
