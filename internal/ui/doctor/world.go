package doctor

import (
	"context"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/replica"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/store/statedir"
)

// patience is how long a server may take to answer.
const patience = 5 * time.Second

// Simulator checks that a spec's program could be started, without starting it.
func (r *Report) Simulator(ctx context.Context, runner runner.Runner) {
	t := topic{r, "simulator", runner.Spec.Name}
	if runner.Spec.Runnable() != nil {
		t.say(OK, "the app has no command")
	} else if found, err := runner.Locate(ctx); err != nil {
		t.say(Problem, "%v", err)
	} else {
		t.say(OK, "%s is there, and so are the spec's files; `surtune check` makes a run", found)
	}

	if err := runner.Spec.MissingTool(); err != nil {
		t.say(Problem, "%v", err)
	}
}

// Server checks the server that the environment names, and sends it a state folder's outboxes.
func (r *Report) Server(ctx context.Context, root statedir.Root) {
	t := topic{r, "server", ""}
	server, err := replica.Named()
	if err == nil && server == nil {
		t.say(OK, "none, since %s is not set", credentials.Variable)
		return
	}
	var standing protocol.Status
	if err == nil {
		defer server.Close()
		standing, err = survey(ctx, server)
	}
	if err != nil {
		t.say(Problem, "%v", err)
		return
	}
	unfinished := 0
	for _, q := range standing.Queues {
		unfinished += q.Waiting + q.Running
	}
	t.say(OK, "it answers, and has %s and %s", human.Count(len(standing.Workers), "worker"),
		human.Count(unfinished, "unfinished run"))
	if len(standing.Workers)+len(standing.Promised) == 0 {
		t.say(Note, "runs would wait, since no worker has joined; start `surtune worker`")
	}
	if err := server.Drain(ctx, root); err != nil {
		t.say(Problem, "the outbox cannot be sent: %v", err)
	}
}

func survey(ctx context.Context, server *replica.Server) (protocol.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	l, err := server.Conn(ctx)
	if err != nil {
		return protocol.Status{}, err
	}
	return transport.Request(ctx, l, protocol.GetStatus, protocol.Filter{})
}
