// Command demo takes the quick start through the whole loop in a scratch
// folder, showing each command, and prints the gains that it measured.
//
// Usage: demo SURTUNE EXAMPLE_FOLDER
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/store/record"
)

const spec, warmSpec = "quickstart.yaml", "warm.yaml"

const opening = `
An engineer has a program, heat, that finds the temperature of a heated plate. It is to be called
for many spot sizes and cooling rates, and nobody knows its best solver. heat stays as it is: surtune
knows it only by a short spec, examples/quickstart/quickstart.yaml.
`

const closing = `
To do this yourself, run "make install" and follow docs/tutorial.md.
For a program of your own, start with "surtune init -- YOUR COMMAND".
`

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: demo SURTUNE EXAMPLE_FOLDER")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	surtune, dir string
	err          error // the first one; later steps then do nothing
}

func run(surtune, example string) (err error) {
	d := &demo{}
	d.surtune, err = filepath.Abs(surtune)
	if err != nil {
		return err
	}
	d.dir, err = os.MkdirTemp("", "surtune-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(d.dir) }() // a learner may still be writing there
	for _, name := range []string{spec, warmSpec} {
		text, err := os.ReadFile(filepath.Join(example, name))
		if err := errors.Join(err, os.WriteFile(filepath.Join(d.dir, name), text, 0o600)); err != nil {
			return err
		}
	}
	build := exec.Command("go", "build", "-trimpath", "-o", filepath.Join(d.dir, "heat"), ".")
	build.Dir, build.Stderr = example, os.Stderr
	if err := build.Run(); err != nil {
		return err
	}

	fmt.Print(opening)
	d.show("1. One call, with the settings that its author chose.", "run", spec, "spot=0.1", "cooling=5")
	d.show("2. Is there a faster solver that is still right? Let surtune try 25 times.", "tune", spec, "--trials", "25")
	d.show("3. Now run it across the inputs, so that a surrogate can learn the results.", "sweep", spec, "-n", "60")
	d.show("4. Ask for inputs that were never run. The surrogate answers, with a bound on its error.",
		"run", spec, "spot=0.12", "cooling=8")
	d.show("5. Ask for a spot wider than any that it has seen. It cannot vouch for that, so the program runs.",
		"run", spec, "spot=0.3", "cooling=8")
	d.measure()
	d.startWarm()
	if d.err == nil {
		fmt.Print(closing)
	}
	return d.err
}

func (d *demo) command(args ...string) *exec.Cmd {
	cmd := exec.Command(d.surtune, args...)
	cmd.Dir = d.dir
	cmd.Env = append(cmd.Environ(), "SURTUNE_DIR="+filepath.Join(d.dir, ".surtune"))
	return cmd
}

func (d *demo) show(title string, args ...string) {
	if d.err == nil {
		fmt.Printf("\n%s\n\n$ surtune %s\n", title, strings.Join(args, " "))
		cmd := d.command(args...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		d.err = cmd.Run()
	}
}

// call makes one call, and gives its wall time from start to exit.
func (d *demo) call(spec, env string, args ...string) (run record.Run, seconds float64) {
	if d.err != nil {
		return run, 0
	}
	cmd := d.command(append([]string{"run", spec, "--json"}, args...)...)
	cmd.Env, cmd.Stderr = append(cmd.Env, env), io.Discard
	began := time.Now()
	out, err := cmd.Output()
	seconds = time.Since(began).Seconds()
	if json.Unmarshal(out, &run) != nil {
		d.err = fmt.Errorf("surtune run %s: %w", strings.Join(args, " "), err)
	}
	return run, seconds
}

// measure makes the same new calls three ways, and checks the answers against the default's results.
func (d *demo) measure() {
	const calls = 8
	fmt.Printf("\n6. What was gained? Here are %d new calls, each made in three ways.\n\n", calls)
	var plain, tuned, answering, worst float64
	answers := 0
	for i := range calls {
		inputs := []string{fmt.Sprintf("spot=%.3f", 0.07+0.015*float64(i)), fmt.Sprint("cooling=", 2+(5*i)%17)}
		truth, slow := d.call(spec, "SURTUNE_OFF=1", inputs...)
		got, quick := d.call(spec, "SURTUNE_OFF=0", inputs...)
		_, exact := d.call(spec, "SURTUNE_OFF=0", append(inputs, "--exact")...)
		plain, tuned = plain+slow/calls, tuned+exact/calls
		if got.Source == record.FromSurrogate && d.err == nil {
			answers, answering = answers+1, answering+quick
			for name, y := range got.Outputs {
				worst = max(worst, math.Abs(y[0]/truth.Outputs[name][0]-1))
			}
		}
	}
	if d.err == nil && answers == 0 {
		d.err = errors.New("the surrogate answered none of the calls")
	}
	if d.err != nil {
		return
	}
	answering /= float64(answers)
	fmt.Printf("default knobs  %s a call\n", human.Duration(plain))
	fmt.Printf("tuned knobs    %s a call, %.1fx faster\n", human.Duration(tuned), plain/tuned)
	fmt.Printf("surrogate      %s a call, %.0fx faster; it answered %d of %d, off by at most %.2g%%\n",
		human.Duration(answering), plain/answering, answers, calls, 100*worst)
}

// startWarm shows a run that starts from a predicted state, beside a cold one.
func (d *demo) startWarm() {
	d.show("7. A job that needs the whole field must run. With warm.yaml, each run starts from a field that is\n"+
		"   predicted from the earlier ones, and the solver only has to finish it.", "sweep", warmSpec, "-n", "20")
	inputs := []string{"spot=0.12", "cooling=8"}
	warm, _ := d.call(warmSpec, "SURTUNE_OFF=0", inputs...)
	cold, _ := d.call(warmSpec, "SURTUNE_OFF=0", append(inputs, "--cold")...)
	if d.err != nil {
		return
	}

	fmt.Printf("\nHere is a new call, %s, made in both ways.\n\n", strings.Join(inputs, " "))
	for _, run := range []record.Run{cold, warm} {
		fmt.Printf("%-16s %5.0f iterations in %s, peak = %.6f\n", run.Start+" start", run.Outputs["iterations"][0],
			human.Duration(run.Elapsed()+run.Warm.Overhead), run.Outputs["peak"][0])
	}
}
