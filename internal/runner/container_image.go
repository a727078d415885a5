package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
)

// readied holds a *readiness for each engine's path and image.
var readied sync.Map

// readiness lets runs that start together wait for one pull.
type readiness struct {
	sync.Mutex
	done     bool
	identity identity
}

// fetch pulls the image if it is missing, so that no run is timed for that. options are the spec's.
func (e *engine) fetch(ctx context.Context, options []string) (err error) {
	entry, _ := readied.LoadOrStore([2]string{e.path, e.image}, &readiness{})
	ready := entry.(*readiness)
	ready.Lock()
	defer ready.Unlock()

	switch {
	case e.downloads():
		err = e.pullFile(ctx, options)
	case e.stores() && !ready.done:
		err = e.pullToStore(ctx)
		ready.identity = e.identify(ctx)
		ready.done = err == nil && ctx.Err() == nil
	}
	if err != nil {
		return fmt.Errorf("container: %s cannot get %s: %w", e.name, e.image, err)
	}
	e.identity = ready.identity
	return nil
}

func (e engine) pullToStore(ctx context.Context) error {
	_, err := e.imageID(ctx)
	if err != nil {
		_, err = e.ask(ctx, "pull", "--quiet", e.image)
	}
	return err
}

// downloads reports whether Apptainer would ask a server about the image in every run, even with a copy in its cache.
func (e engine) downloads() bool {
	scheme, _, _ := strings.Cut(e.image, "://")
	return !e.stores() && slices.Contains([]string{docker, "library", "oras", "shub", "http", "https"}, scheme)
}

// pullFile puts a file in Apptainer's cache folder in the remote image's place. It is
// renamed when whole, since the hosts that share a home folder may all pull at once.
func (e *engine) pullFile(ctx context.Context, options []string) error {
	variable := strings.ToUpper(e.name) + "_CACHEDIR"
	cache, _ := process.Getenv(e.env, variable)
	if cache == "" {
		home, _ := process.Getenv(e.env, "HOME")
		cache = filepath.Join(home, "."+e.name)
	}
	dir, err := filepath.Abs(filepath.Join(cache, "surtune"))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("%w; set %s to a folder for images", err, variable)
	}

	file := filepath.Join(dir, spec.Digest(e.image)+".sif")
	if !exists(file) {
		partial := filepath.Join(dir, atomicfile.TempName()+".sif")
		defer func() { _ = os.Remove(partial) }() // it is left only by a failure
		_, err = e.ask(ctx, slices.Concat([]string{"pull"}, registryOptions(options), []string{partial, e.image})...)
		if err == nil {
			err = os.Rename(partial, file)
		}
	}
	if err == nil {
		e.image = file
	}
	return err
}

// registryOptions picks those of the options for `exec` that say how to reach a registry.
func registryOptions(options []string) (picked []string) {
	for i, option := range options {
		switch name, _, hasValue := strings.Cut(option, "="); {
		case name == "--authfile" && !hasValue:
			picked = append(picked, options[i:min(i+2, len(options))]...)
		case name == "--authfile", name == "--no-https", name == "--nohttps":
			picked = append(picked, option)
		}
	}
	return picked
}
