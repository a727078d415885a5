package process

import (
	"fmt"
	"hash/fnv"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// activityOf gives a number that changes whenever one of the members computes, reads, writes, starts or ends.
func activityOf(members []member) uint64 {
	sum := fnv.New64a()
	for _, m := range members {
		p, _ := readStat(m.pid)
		sum.Write([]byte(strconv.Itoa(m.pid) + " " + p.cpuTicks))
		sum.Write(readProc(m.pid, "io"))
	}
	return sum.Sum64()
}

// filesWrittenBy lists the regular files that the members have open for writing.
func filesWrittenBy(members []member) (paths []string) {
	for _, m := range members {
		folder := "/proc/" + strconv.Itoa(m.pid) + "/fd/"
		for _, fd := range numberedEntries(folder) {
			// The link's own mode says how the file was opened.
			link := folder + strconv.Itoa(fd)
			opened, err := os.Lstat(link)
			if err != nil || opened.Mode()&unix.S_IWUSR == 0 {
				continue
			}

			path, _ := os.Readlink(link)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// waitForCPU gives the longest that one of the members has been ready to run and had no CPU.
func waitForCPU(members []member) (longest time.Duration) {
	for _, m := range members {
		var ran, waited time.Duration
		_, _ = fmt.Sscan(string(readProc(m.pid, "schedstat")), &ran, &waited) // if it is gone, it did not wait
		longest = max(longest, waited)
	}
	return longest
}
