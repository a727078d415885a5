//go:build !driver

package accelerator

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/gpu/compute"
	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
	"github.com/surtune/surtune/models/train"
)

// TestMain lets the test binary play surtune-cuda, with the fault that FAULT names.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == programName {
		play(os.Getenv("FAULT"))
		return
	}
	os.Exit(m.Run())
}

// mostPlayedSteps cuts a long task short, which shows that the played GPU has trained it.
const mostPlayedSteps = 20

// play trains on the CPU, and takes every part to be a point's first number. It leaves a file named for its GPU.
func play(fault string) {
	_ = os.WriteFile(filepath.Join(os.Getenv("PATH"), "opened-"+os.Getenv("CUDA_VISIBLE_DEVICES")), nil, 0o600)
	hello := compute.Hello{Protocol: compute.Protocol, Speed: Speed{Bandwidth: 1e12, SingleFlops: 1e14, DoubleFlops: 1e14}}
	switch fault {
	case "no driver":
		fmt.Println("Error in initialization, please refer to the manual for details on: NoDevice")
		return
	case "old":
		hello.Protocol++
	case "slow":
		hello.DoubleFlops = 1
	}
	_ = json.NewEncoder(os.Stdout).Encode(hello)

	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var r compute.Request
		if requests.Decode(&r) != nil {
			return
		}
		_ = replies.Encode(playReply(r, fault))
	}
}

func playReply(r compute.Request, fault string) (reply compute.Reply) {
	if r.Task != nil {
		r.Task.Steps = min(r.Task.Steps, mostPlayedSteps)
		if fault == "trains wrongly" {
			r.Task.Steps--
		}
		reply.Layers, _ = train.Trainer{}.Train(*r.Task)
		return reply
	}

	reply.Values = offload.NewRows(r.Points.Len(), 1)
	for i := range r.Points.Len() {
		reply.Values.Data[i] = r.Points.Row(i)[0]
	}
	switch fault {
	case "dies":
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(1)
	case "hangs":
		time.Sleep(time.Hour)
	case "last row":
		reply.Values.Data[r.Points.Len()-1]++
	case "one NaN":
		reply.Values.Data[1] = math.NaN()
	case "short":
		reply.Values.Data = reply.Values.Data[1:]
	}
	return reply
}

// installed gives GPUs with the test binary as their program, its folder, and their notices.
func installed(t *testing.T, devices, fault string) (g *GPUs, dir string, notices *[]string) {
	t.Helper()
	dir, notices = t.TempDir(), new([]string)
	self, _ := os.Executable()
	if err := os.Symlink(self, filepath.Join(dir, programName)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("CUDA_VISIBLE_DEVICES", devices)
	t.Setenv("FAULT", fault)

	g = New(func(message string) { *notices = append(*notices, message) })
	t.Cleanup(g.Close)
	return g, dir, notices
}

func opened(dir string) int {
	files, _ := filepath.Glob(filepath.Join(dir, "opened-*"))
	return len(files)
}

// evaluate offers a batch that would take the CPU about so many seconds, and reports whether it was taken.
func evaluate(t *testing.T, g *GPUs, seconds float64) bool {
	t.Helper()
	points := offload.NewRows(1000, 1)
	for i := range points.Data {
		points.Data[i] = float64(i)
	}
	parts := []offload.Part{{At: func(point []float64) float64 { return point[0] }, Work: 1}}
	parts[0].Work = seconds / evaluationCost(parts, points).cpuSeconds

	values, ok := g.Evaluate(parts, points)
	if ok && !slices.Equal(values.Data, points.Data) {
		t.Error("wrong values were let through")
	}
	return ok
}

func TestGPUIsOpenedOnceTheBatchesRepayIt(t *testing.T) {
	g, dir, notices := installed(t, "0,1", "")
	if evaluate(t, g, 0.6*startSeconds) || opened(dir) != 0 {
		t.Error("a small batch opened a GPU")
	}
	if !evaluate(t, g, 0.6*startSeconds) || !evaluate(t, g, 0.1) || evaluate(t, g, 1e-9) {
		t.Error("an open GPU must take all but a tiny batch")
	}
	if opened(dir) != 1 || *notices != nil {
		t.Errorf("%d GPUs were opened, with notices %q", opened(dir), *notices)
	}
}

func TestAnyFaultLeavesTheWorkToTheCPUWithOneNotice(t *testing.T) {
	for fault, want := range map[string]string{
		"no driver": "does not start: NoDevice", "old": "another release", "trains wrongly": "a network that it trained",
		"dies": "out of memory", "last row": "gives 1000 where the CPU gives 999", "one NaN": "gives NaN",
		"short": "wrong number",
	} {
		g, dir, notices := installed(t, "0,1", fault)
		for range 2 {
			if evaluate(t, g, 10) {
				t.Errorf("%s: the batch was taken", fault)
			}
		}
		if len(*notices) != 1 || !strings.Contains((*notices)[0], want) || opened(dir) != 1 {
			t.Errorf("%s: %d GPUs were opened, with notices %q", fault, opened(dir), *notices)
		}
	}
}

func TestHangEndsTheWait(t *testing.T) {
	g, _, notices := installed(t, "0", "hangs")
	g.try(cost{cpuSeconds: 1}, func(*session) error { return nil })
	usual := patience
	t.Cleanup(func() { patience = usual })
	patience, g.forgone = 20*time.Millisecond, startSeconds

	if evaluate(t, g, 0.001) || len(*notices) != 1 || !strings.Contains((*notices)[0], "did not answer") {
		t.Errorf("got %q", *notices)
	}
}

func TestNoGPUASlowOneOrNoProgramIsNoFault(t *testing.T) {
	for _, devices := range []string{"", "0"} {
		if g, _, notices := installed(t, devices, "slow"); evaluate(t, g, 10) || *notices != nil {
			t.Errorf("devices %q: the batch was taken, or there are notices: %q", devices, *notices)
		}
	}

	g, _, notices := installed(t, "0", "")
	t.Setenv("PATH", t.TempDir())
	if _, err := Examine("0"); evaluate(t, g, 10) || *notices != nil || !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v and %q", err, *notices)
	}
}

func TestLongTasksTakeAGPUEachAndShortOnesNone(t *testing.T) {
	g, dir, _ := installed(t, "0,1,2", "")
	task := sampleTask(20, 2, 1)
	task.Hidden, task.Steps, task.Batch = []int{4}, mostPlayedSteps, 4
	want, err := g.Train(task)
	if err != nil || opened(dir) != 0 {
		t.Fatalf("a short task opened %d GPUs: %v", opened(dir), err)
	}

	var got []network.Layer
	task.Steps = 20_000
	g.try(cost{cpuSeconds: 1}, func(*session) error {
		got, err = g.Train(task)
		return nil
	})
	if opened(dir) != 2 || !reflect.DeepEqual(got, want) {
		t.Errorf("beside other work, %d GPUs were opened, and gave %v: %v", opened(dir), got, err)
	}
}
