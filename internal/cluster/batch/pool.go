package batch

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/scheduler"
)

// Site is the server that the pilots work for.
type Site struct {
	Server     string // its ID
	Access     string // the absolute path of the pilots' access file
	Shared     bool   // the pilots take everyone's jobs
	Program    string // the absolute path of surtune
	PilotsFile string // the file that lists the pilots
	// Demands gives the waiting runs, and the pilots whose workers are with the server.
	Demands func() ([]scheduler.Demand, []string)
	// Report is told how the pilots fare, after each step.
	Report func([]protocol.ClusterStatus)
	Log    func(format string, args ...any)
}

// tag tells one server's jobs from another's.
func (s *Site) tag() string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(s.Server))) }

const (
	namePrefix = "surtune-"
	tick       = 500 * time.Millisecond
	// queueTimeout is how long a pilot may wait in one cluster's queue before other clusters are asked.
	queueTimeout = 10 * time.Minute
	// After a failure a cluster is left alone for firstPause, and twice as long after each further one.
	firstPause, longestPause = 10 * time.Second, 30 * time.Minute
)

// Pool keeps as many pilots in the clusters as the waiting runs need.
type Pool struct {
	site     Site
	clusters []*Cluster
	health   map[*Cluster]*health
	pilots   []*pilot
	short    bool // the last step found too few pilots
	tooLong  bool // it has logged that runs outlast every pilot
	now      func() time.Time
}

type health struct {
	failures, failedPolls int    // in a row
	failure, pollFailure  string // the latest of each
	nextSubmit, nextPoll  time.Time
}

func pause(failures int) time.Duration { return min(firstPause<<min(failures-1, 20), longestPause) }

// Open takes up the pilots that an earlier server left.
func Open(config Config, site Site) (*Pool, error) {
	pilots, err := readPilots(site.PilotsFile)
	if err != nil {
		return nil, err
	}
	p := &Pool{site: site, clusters: config.Clusters, health: map[*Cluster]*health{}, now: time.Now}
	for _, c := range p.clusters {
		p.health[c] = &health{}
	}
	p.pilots = slices.DeleteFunc(pilots, func(known *pilot) bool { return p.clusterOf(known) == nil })
	return p, nil
}

// Run works until ctx ends. It leaves the pilots where they are, for the next server.
func (p *Pool) Run(ctx context.Context) {
	if len(p.clusters) == 0 {
		<-ctx.Done()
	}
	if len(p.pilots) > 0 {
		p.site.Log("following the pilots of last time: %d", len(p.pilots))
	}
	for ctx.Err() == nil {
		p.step(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(tick):
		}
	}
}

func (p *Pool) clusterOf(known *pilot) *Cluster {
	if i := slices.IndexFunc(p.clusters, func(c *Cluster) bool { return c.Name == known.Cluster }); i >= 0 {
		return p.clusters[i]
	}
	return nil
}

func (p *Pool) pilotsOf(c *Cluster) []*pilot {
	return slices.DeleteFunc(slices.Clone(p.pilots), func(known *pilot) bool { return known.Cluster != c.Name })
}

func (p *Pool) step(ctx context.Context) {
	demands := p.look()
	for _, c := range p.clusters {
		if len(p.pilotsOf(c)) > 0 && !p.now().Before(p.health[c].nextPoll) {
			p.poll(ctx, c)
			demands = p.look()
		}
	}
	room, coming := p.stock()
	planned := plan(p.clusters, room, coming, demands)
	// A shortage must last for two steps: a run often waits for a moment only.
	lasting := p.short
	p.short = len(planned) > len(coming)
	for _, s := range planned {
		switch {
		case s.pilot != nil && s.used > 0:
			s.pilot.wanted = p.now()
		case s.pilot == nil && lasting && ctx.Err() == nil && !p.now().Before(p.health[s.cluster].nextSubmit):
			p.submit(ctx, s.cluster, s.size)
		}
	}
	for _, c := range p.clusters {
		p.cancelUnwanted(ctx, c, demands)
	}
	p.noteTooLong(demands)
	p.site.Report(p.status())
}

// stock gives how many pilots each cluster may still take, and those that are on their way.
func (p *Pool) stock() (room map[*Cluster]int, coming []*supply) {
	room = map[*Cluster]int{}
	for _, c := range p.clusters {
		h, pilots := p.health[c], p.pilotsOf(c)
		pending, slow := 0, false
		for _, known := range pilots {
			if known.wanted.IsZero() {
				known.wanted = p.now()
			}
			if !known.arrived.IsZero() && h.failures > 0 {
				pending++
			}
			if known.Joined || known.Dropped {
				continue
			}
			pending++
			if p.now().Sub(known.Submitted) > queueTimeout {
				slow = true
			} else {
				coming = append(coming, &supply{cluster: c, size: known.Size, pilot: known})
			}
		}
		limit := c.maxPending
		if h.failures > 0 {
			limit = 1
		}
		if !slow && h.failedPolls == 0 && !p.now().Before(h.nextSubmit) {
			room[c] = min(c.maxWorkers-len(pilots), limit-pending)
		}
	}
	return room, coming
}

func (p *Pool) submit(ctx context.Context, c *Cluster, s size) {
	name := fmt.Sprintf("%s%s-%s-%s", namePrefix, p.site.tag(), c.Name, strings.ToLower(rand.Text()[:6]))
	known := &pilot{Name: name, Cluster: c.Name, Size: s, Submitted: p.now(), wanted: p.now()}
	if len(p.pilotsOf(c)) == 0 {
		p.health[c].nextPoll = p.now().Add(c.poll)
	}
	p.pilots = append(p.pilots, known)
	err := writePilots(p.site.PilotsFile, p.pilots)
	if err == nil {
		known.ID, err = c.system.submit(ctx, batchJob{size: s, cluster: c, site: &p.site, name: name})
	}
	known.Dropped = err != nil && ctx.Err() == nil
	p.save()

	switch {
	case err == nil:
		p.site.Log("cluster %s: submitted %s as job %s", c.Name, name, known.ID)
	case known.Dropped:
		p.fail(c, "cannot submit a pilot: "+err.Error())
	}
}

func (p *Pool) fail(c *Cluster, what string) {
	h := p.health[c]
	h.failure = what
	if !p.now().Before(h.nextSubmit) { // pilots that fail together count once
		h.failures++
		h.nextSubmit = p.now().Add(pause(h.failures))
	}
	p.site.Log("cluster %s: %s; the next try is in %v", c.Name, what, h.nextSubmit.Sub(p.now()).Round(time.Second))
}

// cancelUnwanted cancels the pilots that have not started, and that no run has waited for in a while.
func (p *Pool) cancelUnwanted(ctx context.Context, c *Cluster, demands []scheduler.Demand) {
	var unwanted []*pilot
	for _, known := range p.pilotsOf(c) {
		if known.Joined || known.Dropped || known.ID == "" {
			continue
		}
		// One that is late is not counted on, but keeps its turn while any run could use it.
		if p.now().Sub(known.Submitted) > queueTimeout && c.serves(known.Size, demands) {
			known.wanted = p.now()
		}
		if p.now().Sub(known.wanted) > c.idle {
			unwanted = append(unwanted, known)
		}
	}
	if len(unwanted) > 0 {
		p.site.Log("cluster %s: cancelling the pilots that no run waits for: %d", c.Name, len(unwanted))
		p.cancel(ctx, c, unwanted)
	}
}

// cancel leaves the pilots listed, and so under the cap, until a poll shows that they have gone.
func (p *Pool) cancel(ctx context.Context, c *Cluster, pilots []*pilot) {
	var ids []string
	for _, known := range pilots {
		ids, known.Dropped = append(ids, cmp.Or(known.ID, known.Name)), true
	}
	if err := c.system.cancel(ctx, ids); err != nil && ctx.Err() == nil {
		p.site.Log("cluster %s: %v", c.Name, err)
	}
	p.save()
}

func (p *Pool) noteTooLong(demands []scheduler.Demand) {
	said := p.tooLong
	p.tooLong = false
	for _, d := range demands {
		held := slices.IndexFunc(d.Options, func(o scheduler.Option) bool {
			return slices.ContainsFunc(p.clusters, func(c *Cluster) bool { return c.holds(o.Need) })
		})
		if held < 0 || slices.ContainsFunc(d.Options, func(o scheduler.Option) bool {
			return len(fitting(p.clusters, o)) > 0
		}) {
			continue
		}
		p.tooLong = true
		if !said {
			p.site.Log("runs that take about %v wait for a worker that lives long enough; raise a cluster's lifetime",
				time.Duration(d.Options[held].Seconds)*time.Second)
		}
		return
	}
}

func (p *Pool) save() {
	if err := writePilots(p.site.PilotsFile, p.pilots); err != nil {
		p.site.Log("cannot write down the pilots: %v", err)
	}
}
