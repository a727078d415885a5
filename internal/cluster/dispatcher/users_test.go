package dispatcher

import (
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/jobstore"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

func TestMembersMessagesDoNotTouchAnothersJob(t *testing.T) {
	r := &rig{t: t}
	d, err := newDispatcher(Config{Open: r.journal.open, Store: &jobstore.Memory{}}, &links{}, time.Now)
	r.must(err)
	ada, bob := credentials.User{Name: "ada", Role: credentials.Member}, credentials.User{Name: "bob",
		Role: credentials.Member}
	status := func() protocol.JobStatus { return d.Status(protocol.Filter{Most: 1}).Jobs[0] }

	job := newJob("a")
	job.Run.User = bob.Name
	_, err = d.submitAs(ada, protocol.Submission{Jobs: []protocol.Job{job}})
	r.must(err)

	report := protocol.Report{Worker: "w", Shared: true, Offer: scheduler.Offer{Cores: []int{0}, Owner: ada.Name}}
	report.Held = []protocol.Held{{Attempt: protocol.Attempt{ID: "a", Number: 1}}}
	d.reportAs(bob, report)
	d.outcomeAs(bob, protocol.Outcome{Worker: "w", Run: record.Run{ID: "a", Attempt: 1, Status: record.OK}}, func() {})
	if cancelled, err := d.CancelAs(bob, protocol.Cancellation{}); err != nil || len(cancelled) > 0 {
		t.Errorf("bob cancelled %v: %v", cancelled, err)
	}
	if j := status(); j.User != ada.Name || j.State != protocol.Waiting {
		t.Fatalf("after bob's messages the job is %+v", j)
	}

	d.reportAs(ada, protocol.Report{Worker: "w", Offer: scheduler.Offer{Cores: []int{0}}})
	if j := status(); j.WorkerID != "ada/w" {
		t.Errorf("with ada's worker the job is %+v", j)
	}
}
