package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/cluster/worker"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

const (
	fleetWorkers, fleetCores = 1000, 8
	fleetJobs                = 100_000
	fleetRun                 = time.Second
)

// fleet is many real workers in this process, each with a connection of its own. Their runs only sleep.
type fleet struct {
	*served
	conn    *transport.Conn
	working chan struct{} // no run ends before it is closed
	workers sync.WaitGroup
}

// benchFleet takes a real server through the life of a large queue, and gives what each phase costs it.
func benchFleet(e env) error {
	s, err := newServer(e)
	if err != nil {
		return err
	}
	defer s.stop()

	f := &fleet{served: s, working: make(chan struct{})}
	ctx, cancel := context.WithCancel(context.Background())
	defer f.workers.Wait()
	defer cancel()
	f.conn, err = transport.Dial(ctx, credentials.Path())
	if err != nil {
		return err
	}
	defer f.conn.Close()

	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d workers of %d cores, %d jobs\tseconds\tserver's CPU seconds\tserver MB\n",
		fleetWorkers, fleetCores, fleetJobs)
	for _, phase := range []struct {
		name string
		do   func(context.Context) error
	}{
		{"submit the jobs", f.submit},
		{"join and fill the workers", f.join},
		{"ten seconds of reports", func(context.Context) error { time.Sleep(10 * time.Second); return nil }},
		{"surtune queue", func(context.Context) error { _, err := s.output(s.surtune, "queue"); return err }},
		{"run and store them all", f.drain},
	} {
		began, cpu := time.Now(), processCPU(s.server)
		if err := phase.do(ctx); err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\t%.2f\t%.2f\t%.0f\n", phase.name, time.Since(began).Seconds(), processCPU(s.server)-cpu,
			ownMemory(s.server))
	}

	status, err := transport.Request(ctx, f.conn, protocol.GetStatus, protocol.Filter{Most: 1})
	if err != nil {
		return err
	}
	stored, err := s.onDisk()
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%d good runs are stored; %d workers were lost\n", stored, len(status.LostWorkers))
	return w.Flush()
}

func (f *fleet) submit(context.Context) error {
	_, err := f.output(f.surtune, "submit", "true.yaml", "-n", strconv.Itoa(fleetJobs))
	return err
}

func (f *fleet) join(ctx context.Context) error {
	offer := scheduler.Offer{Kind: "simulated"}
	for core := range fleetCores {
		offer.Cores = append(offer.Cores, core)
	}

	for i := range fleetWorkers {
		conn, err := transport.Dial(ctx, credentials.Path())
		if err != nil {
			return err
		}
		w := &worker.Worker{
			Conn: conn, Name: fmt.Sprint("node", i), Offer: func() scheduler.Offer { return offer }, Execute: f.execute,
		}
		f.workers.Go(func() {
			defer conn.Close()
			_ = w.Serve(ctx) // the count of stored runs shows a failure
		})
	}
	return f.await(ctx, func(q protocol.QueueStatus) bool { return q.Running == fleetWorkers*fleetCores })
}

func (f *fleet) execute(ctx context.Context, order protocol.Order, _ io.Writer) protocol.Outcome {
	select {
	case <-f.working:
		time.Sleep(fleetRun)
	case <-ctx.Done():
	}

	run := order.Run
	run.Status, run.Seconds, run.Machine.Kind = record.OK, new(fleetRun.Seconds()), "simulated"
	return protocol.Outcome{Run: run}
}

func (f *fleet) drain(ctx context.Context) error {
	close(f.working)
	if err := f.await(ctx, func(q protocol.QueueStatus) bool { return q.Running+q.Waiting == 0 }); err != nil {
		return err
	}
	_, err := f.output(f.surtune, "queue", "--wait")
	return err
}

func (f *fleet) await(ctx context.Context, holds func(protocol.QueueStatus) bool) error {
	for ; ; time.Sleep(500 * time.Millisecond) {
		status, err := transport.Request(ctx, f.conn, protocol.GetStatus, protocol.Filter{})
		if err != nil || holds(status.Queues[0]) {
			return err
		}
	}
}
