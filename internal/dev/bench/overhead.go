package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/models/stats"
)

// benchOverhead times whole processes in interleaved rounds, so that a change
// of load falls on all of them alike.
func benchOverhead(e env) error {
	const rounds = 300
	s, err := newScratch(e, "")
	if err != nil {
		return err
	}
	defer s.remove()
	for name, content := range map[string]string{
		"empty.go":  "package main\n\nfunc main() {}\n",
		"true.yaml": "run: /bin/true\n",
	} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	if _, err := s.output("go", "build", "-o", "empty", "empty.go"); err != nil {
		return err
	}
	cases := []struct {
		name      string
		args      []string
		wall, cpu []float64
	}{
		{name: "an empty Go program", args: []string{filepath.Join(s.dir, "empty")}},
		{name: "surtune --version", args: []string{s.surtune, "--version"}},
		{name: "surtune run -- /bin/true", args: []string{s.surtune, "run", "--", "/bin/true"}},
		{name: "surtune run true.yaml", args: []string{s.surtune, "run", "true.yaml"}},
	}
	for range rounds {
		for i := range cases {
			c := &cases[i]
			cmd := exec.Command(c.args[0], c.args[1:]...)
			cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "SURTUNE_DIR="+filepath.Join(s.dir, fmt.Sprint("state", i)))
			began := time.Now()
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.wall = append(c.wall, 1000*time.Since(began).Seconds())
			c.cpu = append(c.cpu, 1000*(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds())
		}
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "median of %d\twall ms\tratio\tCPU ms\tratio\n", rounds)
	for _, c := range cases {
		wall, cpu := stats.Median(c.wall), stats.Median(c.cpu)
		fmt.Fprintf(w, "%s\t%.2f\t%.1fx\t%.2f\t%.1fx\n", c.name, wall, wall/stats.Median(cases[0].wall), cpu,
			cpu/stats.Median(cases[0].cpu))
	}
	return w.Flush()
}
