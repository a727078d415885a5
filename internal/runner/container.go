package runner

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/runner/cgroup"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/store/record"
)

// contain turns a command into one that runs in the spec's container, where the
// run's files keep their paths. Call the result if the command does not end by itself.
func (a *attempt) contain(c *process.Command) (clearAway func()) {
	switch a.engine.name {
	case "":
	case podman, docker:
		name := "surtune-" + string(record.NewID())
		c.Args = slices.Concat([]string{a.engine.path, "run", "--rm", "--name", name}, a.dockerOptions(c),
			a.Spec.Container.Options, []string{a.engine.image}, c.Args)
		c.IfKilled = a.engine.removalScript(name)
		return func() { a.engine.remove(name) }
	default:
		c.Args = slices.Concat([]string{a.engine.path, "exec"}, a.apptainerOptions(c), a.Spec.Container.Options,
			[]string{a.engine.image}, c.Args)
	}
	return func() {}
}

func (a *attempt) usesGPUs() bool { return a.need.GPUs > 0 || len(a.grant.Devices) > 0 }

func (a *attempt) apptainerOptions(c *process.Command) []string {
	options := append(a.mounts(), "--pwd", a.dir)
	if os.Geteuid() == 0 {
		options = append(options, "--no-privs") // root's full set may be more than we ourselves have
	}
	switch {
	case a.usesGPUs() && gpu.AMD(a.env):
		options = append(options, "--rocm")
	case a.usesGPUs():
		options = append(options, "--nv")
	}
	// Only in this form do variables outrank the image's own, and survive --cleanenv.
	prefix := strings.ToUpper(a.engine.name)
	c.Env = append(slices.Clip(c.Env), prefix+"_NO_EVAL=1")
	for _, name := range a.passed() {
		value, _ := process.Getenv(a.env, name)
		c.Env = append(c.Env, prefix+"ENV_"+name+"="+value)
	}
	return options
}

// dockerOptions serves Podman too.
func (a *attempt) dockerOptions(c *process.Command) []string {
	options := append(a.mounts(), "--workdir", a.dir, "--entrypoint=")
	// Under SELinux the mounts are otherwise unreadable, unless the user's own folders are labelled anew.
	options = append(options, "--security-opt", "label=disable")
	options = append(options, a.engine.userOptions(os.Getuid(), os.Getgid(), a.Spec.Container.Options)...)
	if c.Stdin != nil {
		options = append(options, "--interactive")
	}
	for _, name := range a.passed() {
		options = append(options, "--env", name) // the value stays off the command line
	}
	if a.usesGPUs() {
		options = append(options, a.gpuOptions(c)...)
	}
	if a.engine.name == podman {
		return options
	}
	// The daemon starts the program, so it inherits nothing from us.
	options = append(options, "--init")
	if len(c.Cores) > 0 && !a.engine.rootless { // systemd gives a user's daemon no cpuset controller
		options = append(options, "--cpuset-cpus", cgroup.List(c.Cores))
	}
	if limit := strconv.FormatInt(c.MemoryLimit, 10); c.MemoryLimit > 0 {
		options, c.MemoryLimit = append(options, "--memory", limit, "--memory-swap", limit), 0
	}
	return options
}

// gpuOptions lets all GPUs in, and leaves the choice to the run's own variable. That names them by
// UUID, since the container lies outside the cgroup within which a batch job counts its GPUs.
func (a *attempt) gpuOptions(c *process.Command) []string {
	if gpu.AMD(a.env) {
		return []string{"--device", "/dev/kfd", "--device", "/dev/dri"}
	}

	env, known := gpu.ByUUID(c.Env)
	c.Env = env
	if _, inJob := process.Getenv(env, "SLURM_JOB_ID"); inJob && !known {
		a.warnf("the UUIDs of the run's GPUs are unknown, so its container may use another job's; " +
			"install surtune-gpu, and set CUDA_DEVICE_ORDER=PCI_BUS_ID if the GPUs are unlike")
	}

	if a.engine.name == docker {
		return []string{"--gpus", "all"}
	}
	return []string{"--device", "nvidia.com/gpu=all"}
}

// passed names the variables that must reach the program.
func (a *attempt) passed() []string {
	names := gpu.Variables(a.env)
	for _, e := range a.Spec.Env {
		names = append(names, e.Name)
	}
	return names
}

// mounts gives the options that bind the run's folder, the spec's, and the file inputs.
func (a *attempt) mounts() (options []string) {
	paths := []string{a.dir, cmp.Or(a.Spec.Dir, a.dir)}
	for _, v := range a.Run.Inputs {
		if v.File != nil {
			paths = append(paths, v.File.Path)
		}
	}
	slices.Sort(paths) // a folder before what lies in it
	for _, path := range slices.Compact(paths) {
		if path != "/" {
			options = append(options, "--mount", "type=bind,"+csvField("source="+path)+","+csvField("destination="+path))
		}
	}
	return options
}

func csvField(text string) string {
	if !strings.ContainsAny(text, ",\"\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
