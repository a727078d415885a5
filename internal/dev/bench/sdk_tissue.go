package main

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

// benchTissue runs examples/tissue from an empty state folder, and with surtune switched off.
func benchTissue(e env) error {
	s, err := newScratch(e, "")
	if err != nil {
		return err
	}
	defer s.remove()
	program := filepath.Join(s.dir, "tissue")
	if out, err := exec.Command("go", "build", "-trimpath", "-o", program,
		"./examples/tissue").CombinedOutput(); err != nil {
		return fmt.Errorf("building the example: %w\n%s", err, out)
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "cells, 50 beats\tODE, CPU s\twrapped, "+
		"training included\tspeed-up\tworst error of the mean duration, "+
		"ms (tolerance 1)\tof the dispersion")
	for _, cells := range []string{"1000", "100000"} {
		got, ours, err := paceTissue(program, cells, "SURTUNE_OFF=0", "SURTUNE_DIR="+filepath.Join(s.dir, cells))
		if err != nil {
			return err
		}
		want, theirs, err := paceTissue(program, cells, "SURTUNE_OFF=1")
		if err != nil {
			return err
		}
		var duration, dispersion float64
		for i := range want {
			duration, dispersion = max(duration, math.Abs(got[i][0]-want[i][0])), max(dispersion, math.Abs(got[i][1]-want[i][1]))
		}
		fmt.Fprintf(w, "%s\t%.1f\t%.1f\t%.1fx\t%.3f\t%.3f\n", cells, theirs, ours, theirs/ours, duration, dispersion)
	}
	return w.Flush()
}

// paceTissue gives each beat's mean duration and dispersion, and the CPU seconds of the whole process.
func paceTissue(program, cells string, settings ...string) (beats [][2]float64, seconds float64, err error) {
	cmd := exec.Command(program, "-cells", cells)
	cmd.Env = append(cmd.Environ(), settings...)
	out, err := cmd.Output()
	if err != nil {
		return nil, 0, err
	}
	for _, line := range strings.Split(strings.TrimSpace(string(out)), "\n")[1:] {
		var cycle, duration, dispersion float64
		if _, err := fmt.Sscan(line, &cycle, &duration, &dispersion); err != nil {
			return nil, 0, fmt.Errorf("%q: %w", line, err)
		}
		beats = append(beats, [2]float64{duration, dispersion})
	}
	return beats, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}
