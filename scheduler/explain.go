package scheduler

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// reason says why a job starts as it does.
func (b *Board) reason(j *job, c choice) string {
	o := &j.Options[c.option]
	text := o.describe()
	switch {
	case o.Seconds > 0:
		text += ": about " + lasting(o.Seconds)
	case len(j.Options) > 1:
		text += ": tried, to learn its time"
	default:
		text += ": first in line that fits"
	}
	if c.rival >= 0 && o.Seconds > 0 {
		rival := &j.Options[c.rival]
		text += "; " + rival.describe() + " would take "
		if rival.Seconds > 0 {
			text += lasting(rival.Seconds)
		} else {
			text += "an unknown time"
		}
		if c.wait > 0 {
			text += " after a wait of " + lasting(c.wait)
		}
	}
	if h := c.worker.reservation; h != nil && h.lane.head() != j && h.canBackfill(o, b.now) && c.wait == 0 {
		text += "; backfilled ahead of " + string(h.lane.head().ID)
	}
	return text
}

// Why says what a job waits for, or why it runs where it does. It is "" for an unknown job.
func (b *Board) Why(id JobID) string {
	j := b.jobs[id]
	if j == nil {
		return ""
	}
	if j.lane == nil {
		return j.placed.Reason
	}
	i := b.awaited(j)
	if i < 0 {
		switch err := b.Possible(j.Job); {
		case err != nil:
			return err.Error()
		case len(b.groups) == 0:
			return "no worker has joined"
		case !b.anyOpenTo(j.User, nil):
			return "no worker is shared, and " + j.User + " has started none"
		}
		return "every worker that could hold it expires too soon"
	}
	o, q, l := &j.Options[i], j.queue, j.lane
	if r, over := b.overCap(q, &o.Need, q.held); over {
		return fmt.Sprintf("queue %q is at its cap on %s", q.Name, b.names.word(r))
	}
	text := "waits for " + o.describe()
	if l.route == undecided {
		text += ", or another of its options"
	} else if len(j.Options) > 1 {
		text += ", where it should end soonest"
	}
	if l.head() != j {
		return text + "; other runs are ahead of it"
	}
	if len(l.reserved) > 0 {
		return text + "; worker " + string(l.reserved[0].id) + " is being kept for it"
	}
	for _, other := range b.queues {
		for _, w := range other.reserved {
			if w.group.serves(j, i) && !j.avoids(w) && w.free.fits(&o.Need) {
				return text + "; worker " + string(w.id) + " is being kept for " + string(w.reservation.lane.head().ID)
			}
		}
	}
	return text
}

func (o *Option) describe() string {
	if o.Kind == "" {
		return o.Need.Describe()
	}
	return o.Need.Describe() + " on " + o.Kind
}

// Describe gives a need in words: "4 cores, 2 GiB, 1 a100 GPU".
func (n Need) Describe() string {
	parts := []string{counted(float64(max(n.Cores, 1)), "core")}
	if n.Memory > 0 {
		parts = append(parts, sized(n.Memory))
	}
	if n.GPUs > 0 {
		parts = append(parts, counted(n.GPUs, strings.TrimSpace(n.GPUModel+" GPU")))
	}
	for _, a := range n.Named {
		parts = append(parts, figure(a.Count)+" "+a.Name)
	}
	if n.Nodes > 1 {
		return strconv.Itoa(n.Nodes) + " nodes, each with " + strings.Join(parts, ", ")
	}
	return strings.Join(parts, ", ")
}

func figure(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }

func counted(n float64, thing string) string {
	if n > 1 || n == 0 {
		thing += "s"
	}
	return figure(n) + " " + thing
}

func sized(bytes int64) string {
	v, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for v >= 1024 {
		v, units = v/1024, units[1:]
	}
	return strconv.FormatFloat(v, 'g', 4, 64) + " " + units[0]
}

// lasting gives a time to two or three digits.
func lasting(seconds float64) string {
	d, step := time.Duration(min(seconds, 1e9)*1e9), time.Duration(1)
	for step*1000 <= d && step < time.Second {
		step *= 10
	}
	return d.Round(step).String()
}
