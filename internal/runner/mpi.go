package runner

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/runner/launcher"
	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
)

// RefuseRanks gives an error if a launcher has started us once for each rank of an MPI program.
// Each of us would decide alone whether to run it, and how. A farm of separate calls is welcome.
func (r Runner) RefuseRanks() error {
	launch := launcher.Of(r.Env)
	if launch.Ranks < 2 || r.launchers() != nil {
		return nil
	}
	program := r.mpiProgram()
	if program == "" {
		return nil
	}

	start := fmt.Sprintf("%s -n %d", launch.Launcher, launch.Ranks)
	remedy := fmt.Sprintf("write `run: %s %s` and `resources: {cores: %d}` in %s", start, r.Spec.Run, launch.Ranks,
		r.Spec.Path)
	switch {
	case r.Typed:
		remedy = fmt.Sprintf("end its command line with `-- %s %s`", start, r.Spec.Run)
	case r.Spec.Run.Script() != nil:
		remedy = fmt.Sprintf("put `%s` before the program under `script:` in %s", start, r.Spec.Path)
	}
	return spec.BadCall("%s started surtune once for each of %d ranks, but %s uses MPI, and its ranks must be one call. "+
		"Start surtune once, with no launcher, and %s. For separate calls of one rank each, use -n 1 there",
		launch.Launcher, launch.Ranks, filepath.Base(program), remedy)
}

// launchers lists those that the spec's commands name.
func (r Runner) launchers() (names []string) {
	for _, text := range specTexts(r.Spec) {
		for _, word := range tokens(text.String()) {
			if name := launcher.Named(word); name != "" && text.variable == "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// mpiProgram gives a file of the app that uses MPI, or "". An app whose scripts start a launcher has none of its own.
func (r Runner) mpiProgram() string {
	coverage, _ := r.Coverage() // the call will report an error
	paths := coverage.Paths()
	if slices.ContainsFunc(paths, func(path string) bool { return launcher.Named(path) != "" }) {
		return ""
	}

	f := r.finder()
	for _, word := range r.Spec.Run.Words {
		paths = append(paths, find(f.base, word.String())...)
	}
	if r.WatchesReads() {
		paths = append(paths, r.Reads(coverage.Fingerprint).Paths()...)
	}
	if i := slices.IndexFunc(paths, func(path string) bool { return usesMPI(path, f.env) }); i >= 0 {
		return paths[i]
	}
	return ""
}

// usesMPI reports whether a file is linked with MPI, or is a script or a static program that starts it.
func usesMPI(path string, env []string) bool {
	const maxSearched = 256 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}

	linked := fingerprint.Linked(path, env)
	if slices.ContainsFunc(linked, isMPILibrary) {
		return true
	}
	isCode := executable(info) || slices.Contains([]string{".py", ".jl"}, filepath.Ext(path))
	if !isCode || len(linked) > 1 || info.Size() > maxSearched {
		return false
	}

	content, _ := os.ReadFile(path) // an unreadable file shows nothing
	return slices.ContainsFunc([]string{"MPI_Init", "mpi4py", "MPI.Init"}, func(sign string) bool {
		return bytes.Contains(content, []byte(sign))
	})
}

func isMPILibrary(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, "libmpi.") || strings.HasPrefix(name, "libmpi_") || strings.HasPrefix(name, "libmpich")
}

// outsideLaunch keeps a run from posing as the rank that we were started as. Only a call that is
// made as typed, or as one of a farm's, keeps that place.
func (a *attempt) outsideLaunch(env []string) []string {
	if a.Foreground && (a.Typed || launcher.Of(env).Ranks > 1) && a.launchers() == nil {
		return env
	}
	return launcher.Detach(env, a.setsVariable)
}

// confineRanks keeps what a launcher starts within the run's grant. A single call, or a run on several nodes, has all.
func (a *attempt) confineRanks(env []string) []string {
	if a.Foreground || a.need.Nodes > 1 {
		return env
	}

	launchers := a.launchers()
	share := launcher.Share{
		Cores: a.grant.Cores, Narrowed: machine.Narrows(a.grant.Cores), Declared: a.need.Cores,
		UsesSrun: slices.Contains(launchers, launcher.Srun), Fixed: a.setsVariable,
	}
	if a.confinesGPUs() && launcher.InSlurmJob(env) {
		share.GPUVariables, share.Prolog = gpu.Variables(env), a.taskProlog()
	}
	if launchers != nil && share.Narrowed && share.Declared == 0 && len(share.Cores) == 1 {
		a.warnf("all the ranks of %s share one core; give their number under `resources: {cores: N}`", launchers[0])
	}
	return share.Confine(env)
}

// taskProlog gives the path of launcher.TaskProlog, or "" if it cannot be written.
func (a *attempt) taskProlog() string {
	path := a.State.Root.TaskProlog()
	if exists(path) {
		return path
	}

	unfinished := filepath.Join(filepath.Dir(path), atomicfile.TempName())
	if writeNew(unfinished, strings.NewReader(launcher.TaskProlog), 0o755) != nil || os.Rename(unfinished, path) != nil {
		return ""
	}
	return path
}

// setsVariable reports whether the spec's `env:` has a variable.
func (r Runner) setsVariable(name string) bool {
	return slices.ContainsFunc(r.Spec.Env, func(e spec.Setting) bool { return e.Name == name })
}
