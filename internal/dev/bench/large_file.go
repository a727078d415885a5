package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/cluster/transfer"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/runner/fingerprint"
)

const largeFileSize = 2e9

// benchLargeFile sends a file to a server and fetches it again, beside a copy on the same disk. All three end synced.
func benchLargeFile(e env) error {
	s, err := newServed(e, 1)
	if err != nil {
		return err
	}
	defer s.stop()

	ctx := context.Background()
	conn, err := transport.Dial(ctx, filepath.Join(s.dir, "access.json"))
	if err != nil {
		return err
	}
	defer conn.Close()

	source, copied, fetched := filepath.Join(s.dir, "mesh"), filepath.Join(s.dir, "copy"), filepath.Join(s.dir, "fetched")
	if err := writeSynced(source, io.LimitReader(rand.NewChaCha8([32]byte{}), largeFileSize)); err != nil {
		return err
	}
	manifest, err := transfer.Describe([]string{source}, fingerprint.New(""))
	if err != nil {
		return err
	}

	ways := []struct {
		name string
		move func() error
	}{
		{"copy", func() error { return copySynced(source, copied) }},
		{"to the server", func() error { return transfer.Send(ctx, conn, manifest) }},
		{"from the server", func() error {
			return errors.Join(transfer.Receive(ctx, conn, manifest, fetched), syncFile(transfer.Under(fetched, source)))
		}},
	}

	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "2 GB\tMB/s\tratio\tpeak of the client\tof the server")
	var speeds []float64
	for i, way := range ways {
		began := time.Now()
		if err := way.move(); err != nil {
			return err
		}
		speeds = append(speeds, largeFileSize/1e6/time.Since(began).Seconds())
		fmt.Fprintf(w, "%s\t%.0f\t%.2f\t%s\t%s\n", way.name, speeds[i], speeds[i]/speeds[0],
			peakMemoryOf(os.Getpid()), peakMemoryOf(s.server.Process.Pid))
	}
	return w.Flush()
}

func writeSynced(path string, content io.Reader) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}

// copySynced hides the source's type, or the file system might share its blocks and write none.
func copySynced(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	return errors.Join(writeSynced(to, bufio.NewReaderSize(struct{ io.Reader }{f}, 1<<20)), f.Close())
}

func syncFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// peakMemoryOf gives a process's largest resident size so far, where Linux tells it.
func peakMemoryOf(pid int) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // other systems have none
	if m := regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status); m != nil {
		return string(m[1])
	}
	return "unknown"
}
