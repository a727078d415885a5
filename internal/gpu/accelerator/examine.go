package accelerator

import (
	"errors"
	"time"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/gpu/child"
	"github.com/surtune/surtune/internal/gpu/compute"
)

// Speed is what a GPU was measured to do in a second.
type Speed = compute.Speed

// ErrUnavailable means that there is no program to work on the GPUs with.
var ErrUnavailable = errors.New(programName + " is not installed, or the GPUs are not NVIDIA's")

// Examine opens the GPU with that ID for about a second, checks it against the CPU, and measures it.
func Examine(deviceID string) (Speed, error) {
	path, err := findProgram()
	if err != nil {
		return Speed{}, err
	}
	s, err := openSession(path, deviceID)
	if err != nil {
		return Speed{}, err
	}

	// A run that started meanwhile would be refused by a GPU in exclusive mode.
	select {
	case <-s.program.End():
	case <-time.After(patience):
	}
	return s.speed, nil
}

func findProgram() (string, error) {
	path, err := child.Find(programName)
	if err != nil || gpu.AMD(nil) {
		return "", ErrUnavailable
	}
	return path, nil
}
