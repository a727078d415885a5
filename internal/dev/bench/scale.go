package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// benchScale compares commands over a short and a long history.
func benchScale(e env) error {
	w := tabwriter.NewWriter(e.out, 12, 0, 2, ' ', 0)
	fmt.Fprintln(w, "app\tms, at stored runs:\t1,000\t100,000\tratio")
	for _, v := range veterans() {
		if err := errors.Join(compareSizes(e, w, v), w.Flush()); err != nil {
			return fmt.Errorf("%s: %w", v.name, err)
		}
	}
	return nil
}

func compareSizes(e env, w *tabwriter.Writer, v veteran) error {
	var both [2]*history
	for i, size := range []int{1000, 100_000} {
		h, err := newHistory(e, v, size)
		if h != nil {
			defer h.remove()
		}
		if err != nil {
			return err
		}
		both[i] = h
	}
	row := func(what string, figures [2]float64) {
		fmt.Fprintf(w, "%s\t%s\t%.1f\t%.1f\t%.2fx\n", v.name, what, figures[0], figures[1], figures[1]/figures[0])
	}
	// The first learning also builds the index. The second is that which calls leave behind.
	for _, args := range [][]string{
		{"learn", "app.yaml"}, {"learn", "app.yaml", "--background"}, {"status", "app.yaml"}, {"runs", "app.yaml"}, {"runs",
			"app.yaml", "--last=10"},
	} {
		var cpu [2]float64
		for i, h := range both {
			var err error
			_, cpu[i], err = h.timed(args...)
			if err != nil {
				return err
			}
		}
		row(strings.Join(append(args[:1], args[2:]...), " ")+", CPU", cpu)
	}
	// The calls alternate, so that a change of load falls on both alike. They
	// include those that start a learner, whose own work is not timed.
	const rounds = 150
	var walls, cpus [2][]float64
	for range rounds {
		for i, h := range both {
			wall, cpu, err := h.timed(h.call()...)
			if err != nil {
				return err
			}
			walls[i], cpus[i] = append(walls[i], wall), append(cpus[i], cpu)
			h.settle()
		}
	}
	row("run, median CPU", [2]float64{stats.Median(cpus[0]), stats.Median(cpus[1])})
	row("run, median wall", [2]float64{stats.Median(walls[0]), stats.Median(walls[1])})
	fmt.Fprintf(w, "%s\tfiles in the state\t%d\t%d\n", v.name, both[0].files(), both[1].files())
	return nil
}

// timed runs a surtune command, and gives its wall and CPU time in milliseconds.
func (h *history) timed(args ...string) (wall, cpu float64, err error) {
	cmd := exec.Command(h.surtune, args...)
	cmd.Dir, cmd.Env = h.dir, append(os.Environ(), "SURTUNE_DIR="+string(h.at.Root))
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, 0, fmt.Errorf("surtune %v: %w", args, err)
	}
	return 1000 * time.Since(began).Seconds(),
		1000 * (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}

// benchCrowd starts many wrappers at once in a new state folder, and looks for each one's run.
func benchCrowd(e env) error {
	const calls, atOnce = 1000, 256
	s, err := newScratch(e, "")
	if err != nil {
		return err
	}
	defer s.remove()
	h := &history{
		scratch: s,
		at:      statedir.App{Root: statedir.Root(filepath.Join(s.dir, statedir.FolderName)), Name: "app"},
	}
	if err := os.WriteFile(filepath.Join(s.dir, "app.yaml"), []byte(veterans()[2].spec), 0o600); err != nil {
		return err
	}
	reported, errs, slots := make([]record.Run, calls), make([]error, calls), make(chan struct{}, atOnce)
	var wg sync.WaitGroup
	for i := range calls {
		slots <- struct{}{}
		wg.Go(func() {
			reported[i], errs[i] = ask[record.Run](s, "run", "app.yaml", fmt.Sprint("x=", float64(i%40)/20),
				fmt.Sprint("z=", float64(i*7%calls)/500))
			<-slots
		})
	}
	wg.Wait()
	h.settle()
	runs, damage, err := h.at.Journal().ReadAll()
	err = errors.Join(err, errors.Join(damage...), errors.Join(errs...))
	if err != nil {
		return err
	}
	stored, lost := map[record.ID]bool{}, 0
	for _, run := range runs {
		stored[run.ID] = run.Status == record.OK
	}
	for _, run := range reported {
		if !stored[run.ID] {
			lost++
		}
	}
	fmt.Fprintf(e.out, "%d wrappers, %d at a time: %d runs stored, %d lost, %d files in the state folder\n",
		calls, atOnce, len(runs), lost, h.files())
	return nil
}
