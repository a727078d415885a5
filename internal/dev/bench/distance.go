package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/store/record"
)

// benchDistance gives the part of the time in which a worker's cores hold a run, with the server some way off.
func benchDistance(e env) error {
	const cores, runs = 8, 800
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d runs of 100 ms on %d cores\tround trip\tbusy\n", runs, cores)
	for _, trip := range []time.Duration{0, 50 * time.Millisecond, 100 * time.Millisecond} {
		made, err := runAtDistance(e, trip, cores, runs)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "\t%v\t%.1f%%\n", trip, 100*busyCores(made)/cores)
	}
	return w.Flush()
}

func runAtDistance(e env, trip time.Duration, cores, runs int) (made []record.Run, err error) {
	s, err := newServer(e)
	if err != nil {
		return nil, err
	}
	defer s.stop()

	link, err := slowLink(credentials.Path(), filepath.Join(s.dir, "far.json"), trip/2)
	if err != nil {
		return nil, err
	}
	defer func() { _ = link.Close() }()
	err = errors.Join(os.Setenv(credentials.Variable, filepath.Join(s.dir, "far.json")),
		os.WriteFile(filepath.Join(s.dir, "nap.yaml"), []byte("run: sleep 0.1\n"), 0o600), s.addWorker(cores))
	if err != nil {
		return nil, err
	}

	out, err := s.output(s.surtune, "submit", "nap.yaml", "-n", strconv.Itoa(runs), "--wait", "--json")
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && len(made) < runs; {
		var run record.Run
		err = decoder.Decode(&run)
		made = append(made, run)
	}
	return made, err
}

// busyCores gives the mean number of programs that ran, from the first start to the last end.
func busyCores(runs []record.Run) float64 {
	first := slices.MinFunc(runs, func(a, b record.Run) int { return a.Started.Compare(b.Started) }).Started
	var work, span float64
	for _, run := range runs {
		work, span = work+run.Elapsed(), max(span, run.Started.Sub(first).Seconds()+run.Elapsed())
	}
	return work / span
}

// slowLink starts a proxy that delays each direction, and writes an access file that leads through it.
func slowLink(access, through string, delay time.Duration) (net.Listener, error) {
	file, err := credentials.Load(access)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}

	server := strings.TrimPrefix(file.NATS.URL, "tls://")
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			go copyLate(near, far, delay)
			go copyLate(far, near, delay)
		}
	}()

	file.NATS.URL = "tls://" + listener.Addr().String()
	return listener, file.Save(through)
}

func copyLate(to, from net.Conn, delay time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 1024)
	go func() {
		defer close(pieces)
		buffer := make([]byte, 64<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			pieces <- piece{slices.Clone(buffer[:n]), time.Now().Add(delay)}
		}
	}()

	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction sees the end
	}
	_ = to.Close()
}
