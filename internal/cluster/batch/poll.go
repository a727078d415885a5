package batch

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/scheduler"
)

// look asks the server what waits and who is there.
func (p *Pool) look() []scheduler.Demand {
	demands, names := p.site.Demands()
	slices.Sort(names)
	changed := false
	for _, known := range p.pilots {
		_, known.present = slices.BinarySearch(names, known.Name)
		if known.present && !known.Joined {
			known.Joined, known.arrived, changed = true, p.now(), true
		}
		if !known.arrived.IsZero() {
			p.judge(known, demands)
		}
	}
	if changed {
		p.save()
	}
	return demands
}

// judge ends a new worker's probation. One that goes at once, while the runs that it
// came for still wait, lacks something, and more of its kind would too.
func (p *Pool) judge(known *pilot, demands []scheduler.Demand) {
	c := p.clusterOf(known)
	switch {
	case !c.serves(known.Size, demands), p.now().Sub(known.arrived) > min(c.idle+firstPause, c.working()/2):
		h := p.health[c]
		h.failures, h.failure, h.nextSubmit = 0, "", time.Time{}
	case !known.present:
		p.fail(c, "the worker of pilot "+known.Name+
			" left while runs waited for it; see whether it has what the clusters file promises")
	default:
		return
	}
	known.arrived = time.Time{}
}

// poll asks a cluster about all its pilots at once. If it gets no answer, they count as alive.
func (p *Pool) poll(ctx context.Context, c *Cluster) {
	h, asked := p.health[c], p.now()
	jobs, err := c.system.list(ctx, p.site.tag())
	h.nextPoll = p.now().Add(c.poll)
	if err != nil {
		h.failedPolls++
		h.pollFailure = "cannot list the jobs: " + err.Error()
		wait := max(c.poll, min(pause(h.failedPolls), queueTimeout))
		h.nextPoll = p.now().Add(wait)
		if ctx.Err() == nil {
			p.site.Log("cluster %s: %s; the next try is in %v", c.Name, h.pollFailure, wait)
		}
		return
	}
	h.failedPolls, h.pollFailure = 0, ""
	byID, byName := map[string]listed{}, map[string]listed{}
	for _, job := range jobs {
		byID[job.id], byName[job.name] = job, job
	}
	p.look()
	var hopeless, gone []*pilot
	for _, known := range p.pilotsOf(c) {
		job, found := byName[known.Name]
		if other, ok := byID[known.ID]; !found && ok && known.ID != "" && other.name == "" {
			job, found = other, true
		}
		switch {
		case known.present:
		case !found && asked.Sub(known.Submitted) < c.poll: // a new job may not be listed yet
		case !found, job.state == ended:
			gone = append(gone, known)
			if !known.Joined && !known.Dropped {
				p.fail(c, "pilot "+known.Name+" ended before its worker reached the server"+p.failureDetails(c, known, job))
			}
		case job.state == stuck:
			hopeless = append(hopeless, known)
			if !known.Dropped {
				p.fail(c, "pilot "+known.Name+" cannot start: "+job.reason)
			}
		case known.Dropped && job.state == queued && known.ID != "":
			hopeless = append(hopeless, known) // its cancellation was lost
		case known.ID == "":
			known.Dropped = false // its submission went through after all
		case !known.Joined && !known.late && asked.Sub(known.Submitted) > queueTimeout:
			known.late = true
			p.site.Log("cluster %s: pilot %s has not started yet (%s)", c.Name, known.Name,
				cmp.Or(job.reason, "no reason given"))
		}
		known.ID, known.reason = cmp.Or(known.ID, job.id), job.reason
	}
	if len(hopeless) > 0 {
		p.cancel(ctx, c, hopeless)
	}
	if len(gone) > 0 {
		p.pilots = slices.DeleteFunc(p.pilots, func(known *pilot) bool { return slices.Contains(gone, known) })
		p.save()
		p.pruneLogs(c)
	}
}

// failureDetails gives what a failed pilot's batch system and log say of it.
func (p *Pool) failureDetails(c *Cluster, known *pilot, job listed) (words string) {
	if job.reason != "" {
		words = " (" + job.reason + ")"
	}
	folder := c.system.logFolder(&p.site)
	if folder == "" {
		return words
	}
	path := filepath.Join(folder, known.Name+".log")
	f, err := os.Open(path)
	if err != nil {
		return words + ", and left no log in " + folder + ", which the nodes must be able to write"
	}
	defer func() { _ = f.Close() }() // it was only read
	_, _ = f.Seek(-4096, io.SeekEnd) // a shorter log is read from its start
	tail, _ := io.ReadAll(io.LimitReader(f, 4096))
	lines := strings.Split(strings.TrimSpace(string(tail)), "\n")
	return words + "; " + path + " ends: " + cmp.Or(brief(lines[len(lines)-1]), "(nothing)")
}

// keptLogs is how many logs of a cluster's ended pilots are kept.
const keptLogs = 100

func (p *Pool) pruneLogs(c *Cluster) {
	folder, prefix := c.system.logFolder(&p.site), namePrefix+p.site.tag()+"-"+c.Name+"-"
	entries, _ := os.ReadDir(folder) // there may be none, or it may be another machine's
	var old []os.FileInfo
	for _, e := range entries {
		name, isLog := strings.CutSuffix(e.Name(), ".log")
		rest, ours := strings.CutPrefix(name, prefix)
		if !isLog || !ours || strings.Contains(rest, "-") ||
			slices.ContainsFunc(p.pilots, func(known *pilot) bool { return known.Name == name }) {
			continue
		}
		if info, err := e.Info(); err == nil {
			old = append(old, info)
		}
	}
	slices.SortFunc(old, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range old[min(len(old), keptLogs):] {
		_ = os.Remove(filepath.Join(folder, info.Name())) // it is tried again after the next pilot
	}
}
