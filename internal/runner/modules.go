package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
)

// loadScript loads its arguments with Lmod or Environment Modules, and prints the
// environment. `module` itself is a shell function, which batch jobs often lack.
// It also notes the modules that the caller has loaded for other ends than these.
const loadScript = `exec 3>&1 >&2
if [ -z "$LMOD_CMD$MODULES_CMD" ]; then
	for f in /etc/profile.d/z00_lmod.sh /etc/profile.d/lmod.sh /etc/profile.d/modules.sh; do
		if [ -r "$f" ]; then . "$f"; break; fi
	done
fi
surtune_loader=${LMOD_CMD:-${MODULES_CMD:-$(command -v modulecmd)}}
[ -n "$surtune_loader" ] || { echo "neither Lmod nor Environment Modules is set up here"; exit 1; }
export SURTUNE_OTHER_MODULES="$(
	for surtune_loaded in $(IFS=:; echo $LOADEDMODULES); do
		for surtune_module; do
			case $surtune_loaded: in ("$surtune_module"[/:.]*)
				eval "$("$surtune_loader" sh unload "$surtune_loaded" 2>/dev/null)" >&2
			esac
		done
	done
	echo "$LOADEDMODULES"
)"
for surtune_module; do
	surtune_code=$("$surtune_loader" sh load "$surtune_module") && eval "$surtune_code" || exit 1
done
exec /usr/bin/env -0 >&3`

const (
	loadLimit = 2 * time.Minute
	// loadedFor lets a long-lived worker see that a module has changed.
	loadedFor = time.Minute
)

// loaded holds the environments that modules gave lately, by a digest of what was asked.
var loaded struct {
	sync.Mutex
	since time.Time
	envs  map[string][]string
}

// beforeModules reports whether a variable under `env:` is a search path, which
// modules extend or are found by. The others override what modules set.
func beforeModules(name string) bool { return strings.HasSuffix(name, "PATH") }

// environment gives the environment of a run, whose `env:` has these values.
func (r Runner) environment(ctx context.Context, values []string) ([]string, error) {
	env := r.baseEnv()
	if len(r.Spec.Modules) == 0 {
		for i, e := range r.Spec.Env {
			env = append(env, e.Name+"="+values[i])
		}
		return env, nil
	}
	var later []string
	for i, e := range r.Spec.Env {
		if beforeModules(e.Name) {
			env = append(env, e.Name+"="+values[i])
		} else {
			later = append(later, e.Name+"="+values[i])
		}
	}
	with, err := loadModules(ctx, r.Spec, env)
	if err != nil {
		with = env
	}
	return slices.Concat(with, later), err
}

func loadModules(ctx context.Context, s *spec.Spec, env []string) ([]string, error) {
	var names []string
	for _, m := range s.Modules {
		names = append(names, m.Text)
	}
	key := spec.Digest(slices.Concat(names, []string{s.Dir}, env)...)
	loaded.Lock()
	defer loaded.Unlock()
	if time.Since(loaded.since) > loadedFor {
		loaded.since, loaded.envs = time.Now(), map[string][]string{}
	}
	if with, ok := loaded.envs[key]; ok {
		return with, nil
	}
	shell, _ := process.LookPath("bash", "", env) // sites write their start-up files for it
	args := append([]string{cmp.Or(shell, "/bin/sh"), "-c", loadScript, "modules"}, names...)
	var out, complaint bytes.Buffer
	result, err := process.Run(ctx, process.Command{
		Args: args, Dir: s.Dir, Env: env, Stdout: &out, Stderr: &complaint, Timeout: loadLimit,
	})
	if err == nil && (result.ExitCode != 0 || out.Len() == 0) {
		err = errors.New(cmp.Or(gist(complaint.String()), "the module command "+result.Ending.String()))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the modules %s: %w", spec.Join(names), err)
	}
	loaded.envs[key] = strings.Split(strings.TrimSuffix(out.String(), "\x00"), "\x00")
	return loaded.envs[key], nil
}

// gist puts the start of a tool's complaint on one line.
func gist(complaint string) string {
	const longest = 300
	text := strings.Join(strings.Fields(complaint), " ")
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// addModules takes in the versions that the modules' names stand for today, and those of the modules that they load.
func (f *hashInputs) addModules() {
	if len(f.Spec.Modules) == 0 {
		return
	}
	all, _ := process.Getenv(f.env, "LOADEDMODULES")
	others, _ := process.Getenv(f.env, "SURTUNE_OTHER_MODULES")

	for name := range strings.SplitSeq(all, ":") {
		// One that the spec names in full is in the recipe already.
		inFull := slices.ContainsFunc(f.Spec.Modules, func(m spec.Entry) bool { return m.Text == name })
		inPart := slices.ContainsFunc(f.Spec.Modules, func(m spec.Entry) bool { return strings.HasPrefix(name, m.Text+"/") })
		added := name != "" && !slices.Contains(strings.Split(others, ":"), name)
		if inPart || added && !inFull {
			f.lines = append(f.lines, "loaded "+name)
		}
	}
}
