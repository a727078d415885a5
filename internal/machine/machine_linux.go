package machine

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func cpuModel() string {
	f, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	return firstModel(f)
}

// firstModel reads only as far as the first CPU's name: the kernel makes the text on demand.
func firstModel(cpuinfo io.Reader) string {
	var family, model, maker string
	lines := bufio.NewScanner(cpuinfo)
	lines.Buffer(make([]byte, 512), 1<<16)
	for lines.Scan() && lines.Text() != "" {
		key, value, _ := strings.Cut(lines.Text(), ":")
		value = strings.TrimSpace(value)
		switch strings.TrimSpace(key) {
		case "cpu family":
			family = value
		case "model":
			model = value
		case "model name":
			if strings.ContainsAny(strings.Split(value, "@")[0], "0123456789") && family != "" {
				return value
			}
			if family != "" {
				// Hypervisors give every generation one name, such as "AMD EPYC".
				return strings.Split(value, "@")[0] + " " + family + " " + model
			}
		case "CPU implementer":
			maker = value
		case "CPU part":
			return maker + " " + value
		case "cpu":
			return value
		}
	}
	return ""
}

func allowed() (ids []int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return nil
	}
	for id, n := 0, set.Count(); len(ids) < n; id++ {
		if set.IsSet(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func quota() int { return cgroupQuota(os.DirFS("/")) }

// cgroupQuota returns the tightest CPU quota over our cgroup and those above
// it, rounded up to whole cores, or zero if there is none.
func cgroupQuota(root fs.FS) (cores int) {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name)
		return strings.TrimSpace(string(text))
	}
	group, version1 := "/", false
	for line := range strings.SplitSeq(read("proc/self/cgroup"), "\n") {
		fields := strings.SplitN(line, ":", 3)
		if len(fields) < 3 {
			continue
		}
		if version1 = slices.Contains(strings.Split(fields[1], ","), "cpu"); version1 || fields[1] == "" {
			group = fields[2]
		}
		if version1 {
			break
		}
	}
	for group = path.Clean("/" + group); ; group = path.Dir(group) {
		var allowance, period string
		if !version1 {
			allowance, period, _ = strings.Cut(read(path.Join("sys/fs/cgroup", group, "cpu.max")), " ")
		} else if allowance = read(path.Join("sys/fs/cgroup/cpu", group, "cpu.cfs_quota_us")); allowance != "-1" {
			period = read(path.Join("sys/fs/cgroup/cpu", group, "cpu.cfs_period_us"))
		}
		a, _ := strconv.Atoi(allowance)
		p, _ := strconv.Atoi(period)
		if a > 0 && p > 0 && (cores == 0 || (a+p-1)/p < cores) {
			cores = (a + p - 1) / p
		}
		if group == "/" {
			return cores
		}
	}
}

// coreOf names a CPU's physical core by the lowest id on it.
func coreOf(id int) int {
	text, _ := os.ReadFile("/sys/devices/system/cpu/cpu" + strconv.Itoa(id) + "/topology/thread_siblings_list")
	if end := strings.IndexAny(string(text), ",-\n"); end > 0 {
		if first, err := strconv.Atoi(string(text[:end])); err == nil {
			return first
		}
	}
	return id
}

// isLocal lists the local kinds, because shared ones keep appearing and a wrong yes does the harm.
func isLocal(fs *unix.Statfs_t) bool {
	const zfs = 0x2fc12fc1
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, zfs, unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}
