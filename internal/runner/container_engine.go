package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
)

const (
	podman = "podman"
	docker = "docker"
)

// engine is a container runtime, with the spec's image as it spells that.
type engine struct {
	name, path string // empty on the bare host
	image      string
	env        []string
	identity   // known once the image is fetched
}

// findEngine gives the spec's runtime, or the first on PATH that can run its image.
func findEngine(s *spec.Spec, env []string) (engine, error) {
	c := s.Container
	if c == nil {
		return engine{}, nil
	}
	scheme, _, hasScheme := strings.Cut(c.Image, "://")
	names := []string{podman, docker, "apptainer", "singularity"}
	switch {
	case c.Runtime != "":
		names = []string{c.Runtime}
	case c.Local(), hasScheme && scheme != docker:
		names = names[2:]
	case hasScheme:
		names = append(names[2:], names[:2]...)
	}
	for _, name := range names {
		path, err := process.LookPath(name, s.Dir, env)
		if err != nil {
			continue
		}
		e := engine{name: name, path: path, image: c.Image, env: env}
		switch {
		case c.Local():
			e.image = imagePath(s)
			if !exists(e.image) {
				return engine{}, fmt.Errorf("container: there is no image %s", e.image)
			}
		case e.stores():
			e.image = strings.TrimPrefix(c.Image, "docker://")
		case !hasScheme:
			e.image = "docker://" + c.Image
		}
		return e, nil
	}
	return engine{}, fmt.Errorf("container: found no %s on PATH; install it, or list its module under `modules:`",
		strings.Join(names, " or "))
}

func imagePath(s *spec.Spec) string {
	if filepath.IsAbs(s.Container.Image) {
		return s.Container.Image
	}
	return filepath.Join(s.Dir, s.Container.Image)
}

// stores reports whether the engine keeps a store of images and containers.
func (e engine) stores() bool { return e.name == podman || e.name == docker }

// ask runs a command of the engine outside any run's process tree: Podman
// leaves a helper behind that all of its later commands need.
func (e engine) ask(ctx context.Context, args ...string) (string, error) {
	var out, complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, e.path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = e.env, &out, &complaint, time.Second
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", errors.New(cmp.Or(gist(complaint.String()), err.Error()))
	}
	return strings.TrimSpace(out.String()), nil
}

const askLimit = 30 * time.Second

// imageID gives the digest of the stored image.
func (e engine) imageID(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	id, err := e.ask(ctx, "image", "inspect", "--format", "{{.Id}}", e.image)
	return strings.TrimPrefix(id, "sha256:"), err
}

func (e engine) remove(container string) {
	ctx, cancel := context.WithTimeout(context.Background(), askLimit)
	defer cancel()
	_, _ = e.ask(ctx, "rm", "--force", container) // it may well be gone
}

// shellSetting matches a NAME=value that a shell can export.
var shellSetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*=`) })

// removalScript is remove as a shell command. The variables, which say where the
// engine's daemon or store is, stay off any command line.
func (e engine) removalScript(container string) string {
	var script strings.Builder
	for _, setting := range e.env {
		if shellSetting().MatchString(setting) {
			// With `command`, a variable that the shell holds read-only does not end it.
			script.WriteString(spec.Join([]string{"command", "export", setting}) + "; ")
		}
	}
	return script.String() + spec.Join([]string{e.path, "rm", "--force", container})
}

// addImage takes in the container's content. An engine is asked what a tag
// stands for only if the app may be answered, since that takes a while.
func (f *hashInputs) addImage() {
	c := f.Spec.Container
	switch {
	case c == nil:
	case c.Local() && isFile(imagePath(f.Spec)):
		if sum, _, err := f.Hasher.File(imagePath(f.Spec)); err == nil {
			f.add("image", imagePath(f.Spec), sum)
		}
	case c.Local():
		f.add("image", imagePath(f.Spec), stampTree(imagePath(f.Spec)))
	case len(f.Spec.Tolerated()) > 0 && !strings.Contains(c.Image, "@sha256:"):
		if e, err := findEngine(f.Spec, f.env); err == nil && e.stores() {
			id, _ := e.imageID(context.Background()) // one that is not pulled yet has none
			f.lines = append(f.lines, "image "+id)
		}
	}
}

// stampTree goes by sizes and times, as a root file system is too large to read
// for each call. It follows no link: those lead elsewhere inside the container.
func stampTree(root string) string {
	var stamps []string
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			stamps = append(stamps, fmt.Sprint(name, " ", info.Mode(), info.Size(), info.ModTime().UnixNano()))
		}
		return nil
	})
	return spec.Digest(stamps...)
}
