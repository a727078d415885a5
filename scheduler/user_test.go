package scheduler

import (
	"fmt"
	"strings"
	"testing"
)

func ownedBy(user string, j Job) Job {
	j.User = user
	return j
}

func (c *clockwork) startedFor(user string) (n int) {
	for id := range c.started {
		if strings.HasPrefix(string(id), user) {
			n++
		}
	}
	return n
}

func TestUsersShareEquallyWhateverTheirPrioritiesAndQueues(t *testing.T) {
	for name, queues := range map[string][]Queue{"declared": {{Name: DefaultQueue}}, "named freely": nil} {
		c := newClockwork(queues, Offer{Cores: []int{0, 1, 2, 3}})
		for i := range 400 {
			eager := ownedBy("ada", plain(fmt.Sprint("ada", i), Need{}, 1))
			eager.Priority = 9
			if queues == nil {
				eager.Queue = fmt.Sprint("q", i%3)
			}
			c.add(eager)
		}
		for i := range 400 {
			c.add(ownedBy("bob", plain(fmt.Sprint("bob", i), Need{}, 2)))
		}

		c.until(100)
		if ada, bob := c.startedFor("ada"), 2*c.startedFor("bob"); ada < 190 || bob < 190 {
			t.Errorf("queues %s: of 400 core-seconds, ada had %d and bob %d", name, ada, bob)
		}
	}
}

func TestRunsOnOwnWorkersCostNoShareOfTheOthers(t *testing.T) {
	c := newClockwork(nil, Offer{Cores: []int{0, 1, 2, 3}, Owner: "ada"}, Offer{Cores: []int{0, 1}})
	for i := range 400 {
		c.add(ownedBy("ada", plain(fmt.Sprint("ada", i), Need{}, 1)))
		c.add(ownedBy("bob", plain(fmt.Sprint("bob", i), Need{}, 1)))
	}

	c.until(50)
	if bob := c.startedFor("bob"); bob < 45 || bob > 56 {
		t.Errorf("bob had %d of the shared worker's 100 core-seconds", bob)
	}
	for id, p := range c.started {
		if p.Worker == "w0" && !strings.HasPrefix(string(id), "ada") {
			t.Fatalf("%s ran on ada's worker", id)
		}
	}
}

func TestJobWaitsForAWorkerThatIsOpenToItsUser(t *testing.T) {
	c := newClockwork(nil, Offer{Cores: []int{0}, Owner: "ada"})
	wide := ownedBy("bob", plain("wide", Need{Cores: 2}, 1))
	if err := c.Possible(wide); err != nil {
		t.Errorf("another's small worker rules the job out: %v", err)
	}

	c.add(wide)
	c.until(1)
	if why := c.Why("wide"); !strings.Contains(why, "bob has started none") {
		t.Error(why)
	}

	c.Join("own", Offer{Cores: []int{0, 1}, Owner: "bob"})
	c.until(2)
	if c.started["wide"].Worker != "own" {
		t.Error(c.Why("wide"))
	}
}
