package workflow

import (
	"fmt"
	"strings"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec/formula"
	"github.com/surtune/surtune/internal/store/record"
)

// Status says how a task, or a whole flow, stands.
type Status string

// The statuses. A task that went wrong is Failed, whatever its run's own status.
const (
	Pending     Status = "pending" // it has not ended
	OK          Status = "ok"
	Failed      Status = "failed"
	Skipped     Status = "skipped"     // something that it needs failed
	Interrupted Status = "interrupted" // of a flow only
)

// task is one call of a node or, under `repeat`, one series of calls.
type task struct {
	stage     *stage
	variables record.Values
	parent    *task // under `for: NODE`
	twin      int   // how many earlier tasks have the same variables

	sources map[*reference]*group
	needs   []*group // the sources, each once
	missing int      // needs that are not complete
	groups  []*group // that it is a member of

	status Status
	reason string
	// approximate says that its inputs, or once it has ended its result, rest on a surrogate's answer.
	approximate bool
	// These are nil unless its result is approximate. Inputs that are exact have no entry.
	inputBounds, outputBounds bounds

	placement *placement // nil until the planner asks
	queued    bool       // its call waits for a processor

	call     *engine.Call // the latest, or the next once its inputs are known
	round    int          // calls made or reused so far
	reused   int          // of which from the journal
	run      *record.Run  // the latest
	previous *record.Run  // the one before that
}

// group is the tasks that a reference stands for. Tasks wait for groups, so
// that many of them can need many others with few links.
type group struct {
	tasks       []*task
	open        int    // tasks that have not ended
	broken      string // why it will never be complete, or ""
	approximate bool
	waiting     []*task
	// one says that the reference picks a single task, and so gives no list.
	one      bool
	gathered map[string]formula.Datum // by member
}

func (g *group) add(t *task) {
	g.tasks = append(g.tasks, t)
	g.open++
	if t.ended() {
		g.note(t)
	} else {
		t.groups = append(t.groups, g)
	}
}

// note takes in a member's end.
func (g *group) note(t *task) {
	g.open--
	g.approximate = g.approximate || t.approximate
	switch {
	case g.broken != "":
	case t.status == Failed:
		g.broken = t.label() + " failed"
	case t.status == Skipped:
		g.broken = t.reason
	}
}

func (t *task) node() *node { return t.stage.node }

func (t *task) ended() bool { return t.status != Pending }

// label names the task in messages, as in simulate[conc=0.3].
func (t *task) label() string {
	n := t.node()
	if len(n.fan.variables) == 0 {
		return n.name
	}
	words := namesOf(n.fan.variables, func(name string) string { return name + "=" + t.variables[name].Spelling() })
	label := n.name + "[" + strings.Join(words, ",") + "]"
	if t.twin > 0 {
		label += fmt.Sprintf("(%d)", t.twin+1)
	}
	return label
}

// callLabel names the task's next call in the journal. It must keep its form,
// or no earlier run would count as a checkpoint.
func (t *task) callLabel() string {
	if t.round == 0 {
		return t.label()
	}
	return fmt.Sprintf("%s#%d", t.label(), t.round+1)
}

// agenda holds what the engine has yet to take up.
type agenda struct {
	ready []*task // all that they need is there
	ended []*task
}

// await makes a task wait for its needs.
func (a *agenda) await(t *task) {
	for _, g := range t.needs {
		if g.broken != "" {
			a.end(t, Skipped, g.broken)
			return
		}
		if g.open > 0 {
			g.waiting = append(g.waiting, t)
			t.missing++
		}
	}
	if t.missing == 0 {
		a.ready = append(a.ready, t)
	}
}

// end ends a task, and readies or skips those that wait for it.
func (a *agenda) end(t *task, status Status, reason string) {
	if t.ended() {
		return
	}
	t.status, t.reason = status, reason
	a.ended = append(a.ended, t)
	for _, g := range t.groups {
		g.note(t)
		if g.open > 0 && g.broken == "" {
			continue
		}
		waiting := g.waiting
		g.waiting = nil
		for _, w := range waiting {
			if g.broken != "" {
				a.end(w, Skipped, g.broken)
			} else if w.missing--; w.missing == 0 && !w.ended() {
				a.ready = append(a.ready, w)
			}
		}
	}
}
