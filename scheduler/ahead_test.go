package scheduler

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// farBoard plays workers of one core each, whose messages take a while, in steps of 5 ms.
type farBoard struct {
	*Board
	t      *testing.T
	step   int
	lag    int // steps, each way
	takes  map[JobID]int
	events map[int][]func()
	held   map[WorkerID][]JobID // the first runs
	began  []JobID
	busy   int // steps in which a core ran, summed
}

const farStep = 0.005

func newFarBoard(t *testing.T, queues []Queue, workers int) *farBoard {
	f := &farBoard{
		Board: NewBoard(queues), t: t, lag: 5,
		takes: map[JobID]int{}, events: map[int][]func(){}, held: map[WorkerID][]JobID{},
	}
	for i := range workers {
		f.join(WorkerID(fmt.Sprint("w", i)))
	}
	return f
}

func (f *farBoard) join(id WorkerID) {
	f.Join(id, Offer{Cores: []int{0}})
	f.SetRoundTrip(id, 2*farStep*float64(f.lag))
}

// add submits jobs like j that take the predicted seconds.
func (f *farBoard) add(j Job, seconds float64, n int) (last JobID) {
	for range n {
		j.ID, j.Options = JobID(fmt.Sprint(j.Queue, j.User, "-", len(f.takes))), []Option{{Seconds: seconds}}
		f.takes[j.ID] = int(math.Round(seconds / farStep))
		f.Submit(j)
	}
	return j.ID
}

func (f *farBoard) after(steps int, event func()) {
	f.events[f.step+steps] = append(f.events[f.step+steps], event)
}

func (f *farBoard) run(seconds float64) {
	for end := f.step + int(seconds/farStep); f.step < end; f.step++ {
		for _, event := range f.events[f.step] {
			event()
		}
		placed := f.Place(time.Unix(1e9, 0).Add(time.Duration(f.step) * 5 * time.Millisecond))
		for _, p := range append(placed, f.SendAhead()...) {
			f.after(f.lag, func() { f.receive(p) })
		}
		for _, id := range f.Recalls() {
			w := f.jobs[id].worker.id
			f.after(f.lag, func() { f.giveBack(w, id) })
		}
		for _, jobs := range f.held {
			f.busy += min(len(jobs), 1)
		}
	}
}

func (f *farBoard) receive(p Placement) {
	f.held[p.Worker] = append(f.held[p.Worker], p.Job)
	if len(f.held[p.Worker]) == 1 {
		f.beginNext(p.Worker)
	}
}

func (f *farBoard) beginNext(w WorkerID) {
	id := f.held[w][0]
	if slices.Contains(f.began, id) {
		f.t.Fatalf("%s runs twice", id)
	}
	f.began = append(f.began, id)
	f.after(f.takes[id], func() {
		f.after(f.lag, func() { f.Remove(id) })
		f.held[w] = f.held[w][1:]
		if len(f.held[w]) > 0 {
			f.beginNext(w)
		}
	})
}

func (f *farBoard) giveBack(w WorkerID, id JobID) {
	if at := slices.Index(f.held[w], id); at > 0 {
		f.held[w] = slices.Delete(f.held[w], at, at+1)
		f.after(f.lag, func() {
			j := f.jobs[id].Job
			j.Retry = true
			f.Submit(j)
		})
	}
}

// part gives the part of the runs so far whose IDs start with a letter.
func (f *farBoard) part(letter byte) float64 {
	others := slices.DeleteFunc(slices.Clone(f.began), func(id JobID) bool { return id[0] == letter })
	return 1 - float64(len(others))/float64(len(f.began))
}

func TestFarWorkersStayBusyWithBriefRuns(t *testing.T) {
	for _, seconds := range []float64{0.01, 0.1, 1} {
		f := newFarBoard(t, nil, 3)
		f.add(Job{}, seconds, 1600)
		f.run(5)
		if busy := float64(f.busy) / float64(3*f.step); busy < 0.99 {
			t.Errorf("with runs of %g s, the cores are %.2f busy", seconds, busy)
		}
	}
}

func TestNothingFollowsALongRunAndNoLongOrUnlikeJobFollows(t *testing.T) {
	brief := Option{Seconds: 0.1}
	for name, options := range map[string][2]Option{
		"after a long run": {{Seconds: 60}, brief}, "after an unknown one": {{}, brief}, "a long job": {brief, {Seconds: 60}},
		"another need": {brief, {Seconds: 0.1, Need: Need{Memory: 1 << 30}}},
	} {
		f := newFarBoard(t, nil, 1)
		for i, o := range append(options[:], brief) {
			f.Submit(Job{ID: JobID(fmt.Sprint(i)), Options: []Option{o}})
		}
		f.run(farStep)
		if len(f.ahead) > 0 {
			t.Errorf("%s: job %s was sent ahead", name, f.ahead[0].ID)
		}
	}
}

func TestSendingAheadKeepsFairShares(t *testing.T) {
	for _, workers := range []int{1, 4} {
		f := newFarBoard(t, []Queue{{Name: "a", Weight: 3}, {Name: "b"}}, workers)
		f.add(Job{Queue: "a"}, 0.02, 1000)
		f.add(Job{Queue: "b"}, 0.02, 1000)
		f.run(5)
		if part := f.part('a'); math.Abs(part-0.75) > 0.03 || float64(f.busy) < 0.98*float64(workers*f.step) {
			t.Errorf("of %d workers, queue a got %.2f in %d busy steps", workers, part, f.busy)
		}

		f = newFarBoard(t, nil, workers)
		f.add(Job{User: "a", Priority: 9}, 0.02, 1000)
		f.add(Job{User: "b"}, 0.02, 1000)
		f.run(5)
		if part := f.part('a'); math.Abs(part-0.5) > 0.03 {
			t.Errorf("of %d workers, user a got %.2f", workers, part)
		}
	}
}

func TestUrgentJobOrAnIdleQueuesGoesBeforeThoseSentAhead(t *testing.T) {
	for _, newcomer := range []Job{{Priority: 1}, {Queue: "other"}} {
		f := newFarBoard(t, nil, 1)
		f.add(Job{}, 1, 10)
		f.run(0.5)
		id := f.add(newcomer, 1, 1)
		f.run(1)
		if len(f.began) != 2 || f.began[1] != id {
			t.Errorf("%+v: the runs are %v", newcomer, f.began)
		}
	}
}

func TestJobLeavesABusyWorkerForAnIdleOne(t *testing.T) {
	f := newFarBoard(t, nil, 1)
	second := f.add(Job{}, 2, 2)
	f.run(0.1)
	if !f.IsAhead(second) || f.Shares()[0].Waiting != 1 || f.Shares()[0].Running != 1 {
		t.Fatalf("the shares are %+v", f.Shares())
	}

	f.join("idle")
	f.run(0.1)
	if !slices.Equal(f.held["idle"], []JobID{second}) {
		t.Errorf("the workers hold %v", f.held)
	}
}

func TestJobsBehindARunThatIsLateComeBack(t *testing.T) {
	f := newFarBoard(t, nil, 1)
	f.takes[f.add(Job{}, 0.02, 1)] = math.MaxInt32
	f.add(Job{}, 0.02, 20)
	f.run(0.5)
	early := len(f.held["w0"])
	f.run(2)
	if late := len(f.held["w0"]); early < 3 || late != 1 {
		t.Errorf("the worker holds %d jobs, and then %d", early, late)
	}
}

func TestRandomJobsEachRunOnceWithinTheirCapAndLeaveNothingBehind(t *testing.T) {
	for seed := range uint64(5) {
		random, f := rand.New(rand.NewPCG(seed, 1)), newFarBoard(t, []Queue{{Name: "a", MaxRuns: 2}, {Name: "b"}}, 4)
		for range 3000 {
			if f.step < 1000 && random.IntN(60) == 0 {
				j := Job{Queue: []string{"a", "b"}[random.IntN(2)], Priority: random.IntN(2)}
				f.takes[f.add(j, 0.01*float64(1+random.IntN(5)), 1+random.IntN(30))] = 1 + random.IntN(100)
			}
			f.run(farStep)

			capped := 0
			for _, jobs := range f.held {
				if len(jobs) > 0 && jobs[0][0] == 'a' {
					capped++
				}
			}
			if capped > 2 {
				t.Fatalf("seed %d: the workers hold %v", seed, f.held)
			}
		}
		if len(f.began) != len(f.takes) || len(f.jobs)+len(f.ahead)+len(f.unfilled)+f.recalling > 0 {
			t.Errorf("seed %d: %d of %d jobs ran; %d are left", seed, len(f.began), len(f.takes), len(f.jobs))
		}
	}
}
