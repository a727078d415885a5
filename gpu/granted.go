package gpu

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	cudaVariable   = "CUDA_VISIBLE_DEVICES"
	rocrVariable   = "ROCR_VISIBLE_DEVICES"
	hipVariable    = "HIP_VISIBLE_DEVICES"
	openCLVariable = "GPU_DEVICE_ORDINAL"
)

func isSet(env []string, name string) bool {
	_, set := getenv(env, name)
	return set
}

// isAMD goes by the driver if there is one, since Slurm sets every vendor's variable.
func isAMD(root fs.FS, env []string) bool {
	if _, err := fs.Stat(root, "dev/nvidiactl"); err == nil {
		return false
	}
	if _, err := fs.Stat(root, "dev/kfd"); err == nil {
		return true
	}
	return !isSet(env, cudaVariable) && (isSet(env, rocrVariable) || isSet(env, hipVariable))
}

// granted lists the devices that the environment names. If it has no word on
// them, limited is false.
func granted(env []string, amd bool) (ids []string, limited bool) {
	if amd {
		ids, limited = grantedAMD(env)
		if limited {
			return ids, true
		}
	}
	if list, set := getenv(env, cudaVariable); set {
		return listed(list), true
	}
	return gridEngine(env)
}

// grantedAMD gives IDs as the ROCm runtime counts them. HIP's own variable counts within what that leaves.
func grantedAMD(env []string) (ids []string, limited bool) {
	rocr, hasROCR := getenv(env, rocrVariable)
	hip, hasHIP := getenv(env, hipVariable)
	switch {
	case !hasHIP, hip == rocr:
		return listed(rocr), hasROCR || hasHIP
	case !hasROCR:
		return listed(hip), true
	}
	outer := listed(rocr)
	for _, id := range listed(hip) {
		if i, err := strconv.Atoi(id); err == nil && i < len(outer) {
			ids = append(ids, outer[i])
		}
	}
	return ids, true
}

// listed reads a list as CUDA does: it ends at the first entry that names no device, such as -1 or NoDevFiles.
func listed(list string) (ids []string) {
	for id := range strings.SplitSeq(list, ",") {
		id = strings.TrimSpace(id)
		if _, err := strconv.ParseUint(id, 10, 16); err != nil && !isUUID(id) {
			break
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func isUUID(id string) bool {
	return len(id) > 4 && (strings.HasPrefix(id, "GPU-") || strings.HasPrefix(id, "MIG-"))
}

// gridEngine reads the resource maps whose names speak of GPUs. Each site names
// the entries itself: 0, gpu0, /dev/nvidia0 or a UUID.
func gridEngine(env []string) (ids []string, limited bool) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		name, isMap := strings.CutPrefix(name, "SGE_HGR_")
		if !isMap || !regexp.MustCompile(`(?i)(^|_)(n?gpus?|cuda)(_(cards?|dev|devices?|ids?))?$`).MatchString(name) {
			continue
		}
		numbered := regexp.MustCompile(`^[A-Za-z_/]*(\d+)$`)
		for id := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
			if m := numbered.FindStringSubmatch(id); m != nil {
				id = m[1]
			} else if !isUUID(id) {
				continue // a plain count, such as 1.000000
			}
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		limited = limited || len(ids) > 0 || value == ""
	}
	return ids, limited
}

// Confine gives an environment in which a program sees only the devices with these IDs.
func Confine(env, ids []string) []string { return confine(env, ids, isAMD(os.DirFS("/"), env)) }

// Variables names those of an environment's variables that select devices.
func Variables(env []string) []string {
	return slices.DeleteFunc([]string{
		cudaVariable, "CUDA_DEVICE_ORDER", rocrVariable, hipVariable, openCLVariable,
	}, func(name string) bool {
		return !isSet(env, name)
	})
}

// AMD reports whether the devices are AMD's and not NVIDIA's.
func AMD(env []string) bool { return isAMD(os.DirFS("/"), env) }

func confine(env, ids []string, amd bool) []string {
	list := strings.Join(ids, ",")
	if amd && len(ids) > 0 {
		// These count within what ROCr's variable leaves, so they would hide the devices again.
		env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return name == cudaVariable || name == hipVariable || name == openCLVariable
		})
		return append(env, rocrVariable+"="+list)
	}
	env = append(slices.Clip(env), cudaVariable+"="+list)
	for _, name := range []string{rocrVariable, hipVariable, openCLVariable} {
		if isSet(env, name) || amd && name == rocrVariable {
			env = append(env, name+"="+list)
		}
	}
	return env
}

// getenv gives the last value of name in env, which is the one that a program gets.
func getenv(env []string, name string) (value string, ok bool) {
	if env == nil {
		return os.LookupEnv(name)
	}
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}
