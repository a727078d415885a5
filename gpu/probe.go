package gpu

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/surtune/surtune/gpu/internal/inventory"
	"github.com/surtune/surtune/internal/gpu/child"
)

const probeName = "surtune-gpu"

// probeTimeout bounds each wait for the probe. Without persistence mode, the driver takes seconds to wake.
var probeTimeout = 10 * time.Second

// findProbe looks at SURTUNE_GPU, then beside our own program, then on PATH.
func findProbe() (string, error) {
	if path := os.Getenv("SURTUNE_GPU"); path != "" {
		return exec.LookPath(path)
	}
	return child.Find(probeName)
}

func startProbe(args ...string) (*child.Program, error) {
	path, err := findProbe()
	if err != nil {
		return nil, err
	}
	return child.Start(path, os.Environ(), args...)
}

func list() (inventory.Inventory, error) {
	var found inventory.Inventory
	p, err := startProbe("list")
	if err != nil {
		return found, err
	}
	defer p.End()
	line, err := p.Line(probeTimeout)
	if err != nil {
		return found, err
	}
	if err := json.Unmarshal([]byte(line), &found); err != nil || found.Protocol != inventory.Protocol {
		return inventory.Inventory{}, errors.New(probeName + " is from another release; install both programs together")
	}
	return found, nil
}

// Watch starts to measure the devices with these IDs. The result ends that, and
// gives what could be measured.
func Watch(ids []string) (stop func() Usage) {
	nothing := func() Usage { return Usage{} }
	if isAMD(os.DirFS("/"), os.Environ()) {
		return nothing
	}
	p, err := startProbe(append([]string{"watch"}, ids...)...)
	if err != nil {
		return nothing
	}
	if line, _ := p.Line(probeTimeout); line != inventory.Ready {
		p.End()
		return nothing
	}
	return func() (u Usage) {
		defer p.End()
		_ = p.Input.Close()
		if line, err := p.Line(probeTimeout); err != nil || json.Unmarshal([]byte(line), &u) != nil {
			return Usage{}
		}
		return u
	}
}
