package gpu

import (
	"cmp"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/gpu/internal/inventory"
	"github.com/surtune/surtune/scheduler"
)

// Devices lists the GPUs that this process may use, with their health as it is now.
// The list is good even with an error, which says why health is unknown, or is ErrNotGranted.
func Devices() ([]scheduler.Device, error) { return devicesOf(os.DirFS("/"), os.Environ()) }

func devicesOf(root fs.FS, env []string) ([]scheduler.Device, error) {
	amd := isAMD(root, env)
	ids, limited := granted(env, amd)
	if limited && (len(ids) == 0 || amd) {
		return match(ids, true, nil, env), nil
	}

	cards, err := visibleCards(root)
	if !limited && len(cards) > 0 && isSet(env, "SLURM_JOB_ID") {
		ids, limited = grantedBySlurm(root, env, len(cards))
		if limited && len(ids) == 0 {
			return nil, ErrNotGranted
		}
	}

	devices := match(ids, limited, cards, env)
	if len(devices) == 0 {
		return nil, nil
	}
	return devices, err
}

// visibleCards lists the GPUs that we may open. With an error, their health is unknown.
func visibleCards(root fs.FS) ([]inventory.Card, error) {
	found, err := list()
	if err != nil {
		return driverCards(root, func(path string) bool { return unix.Access(path, unix.R_OK|unix.W_OK) == nil }), err
	}
	return found.GPUs, nil
}

// ByUUID gives an environment that selects the same NVIDIA GPUs by UUID. An index counts only the GPUs
// that a cgroup leaves, so it means another outside. If a UUID is unknown, it gives env and false.
func ByUUID(env []string) ([]string, bool) {
	selected, _ := getenv(env, cudaVariable)
	ids := listed(selected)
	if !slices.ContainsFunc(ids, func(id string) bool { return !isUUID(id) }) {
		return env, true
	}

	cards, _ := visibleCards(os.DirFS("/")) // health does not matter here
	order, _ := getenv(env, "CUDA_DEVICE_ORDER")
	for i, id := range ids {
		ids[i] = inventory.Find(cards, id, order).UUID
	}
	if slices.Contains(ids, "") {
		return env, false
	}
	return append(slices.Clip(env), cudaVariable+"="+strings.Join(ids, ",")), true
}

// driverCards reads what NVIDIA's kernel module tells of the GPUs that we may open.
func driverCards(root fs.FS, mayOpen func(path string) bool) (cards []inventory.Card) {
	names, _ := fs.Glob(root, "proc/driver/nvidia/gpus/*/information") // sorted by bus
	for _, name := range names {
		text, _ := fs.ReadFile(root, name)
		field := func(key string) string {
			_, rest, _ := strings.Cut("\n"+string(text), "\n"+key+":")
			value, _, _ := strings.Cut(rest, "\n")
			return strings.TrimSpace(value)
		}
		// The UUID is all question marks until the GPU has been used once.
		if uuid := field("GPU UUID"); isUUID(uuid) && !strings.Contains(uuid, "?") &&
			mayOpen("/dev/nvidia"+field("Device Minor")) {
			cards = append(cards, inventory.Card{UUID: uuid, Model: field("Model")})
		}
	}
	return cards
}

// match describes the granted devices by what is known of the cards.
func match(ids []string, limited bool, cards []inventory.Card, env []string) (devices []scheduler.Device) {
	label, _ := getenv(env, "SURTUNE_GPU_MODEL")
	add := func(id string, c inventory.Card) {
		if c.MIG && len(c.Instances) == 0 {
			c.Fault = cmp.Or(c.Fault, "MIG is on, but it has no instances")
		}
		if len(c.Instances) == 0 {
			devices = append(devices, scheduler.Device{
				ID: id, Model: cmp.Or(c.Model, label), Memory: c.Memory, NearCores: c.NearCores, Fault: c.Fault,
				Type: label, Exclusive: c.Exclusive,
			})
		}
		for _, i := range c.Instances {
			devices = append(devices, scheduler.Device{
				ID: i.UUID, Model: i.Model, Memory: i.Memory, NearCores: c.NearCores, Fault: c.Fault, Type: label,
			})
		}
	}
	if !limited {
		for i, c := range cards {
			add(cmp.Or(c.UUID, strconv.Itoa(i)), c)
		}
	}
	order, _ := getenv(env, "CUDA_DEVICE_ORDER")
	for _, id := range ids {
		add(id, inventory.Find(cards, id, order))
	}
	return devices
}
