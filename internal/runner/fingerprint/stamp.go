package fingerprint

import (
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"
)

// settling is how old a timestamp must be before no later edit can share it.
// The coarsest file systems count in steps of two seconds.
const settling = 3 * time.Second

// A stamp changes whenever a file does. It omits the device, whose number
// differs between the hosts that mount one file system.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed int64 // Unix nanoseconds
}

func stampFrom(st *unix.Stat_t) stamp {
	return stamp{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()}
}

// stampOf follows links, and gives the zero stamp if there is no file.
func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return stamp{}
	}
	return stampFrom(&st)
}

// currentStamp is stampOf for a file that another host may have changed. NFS
// answers a stat from what it learned up to a minute ago, but asks again at an open.
func (h *Hasher) currentStamp(path string) stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return stamp{}
	}

	kind := st.Mode & unix.S_IFMT
	//nolint:unconvert // Dev is narrower on macOS
	if kind != unix.S_IFREG && kind != unix.S_IFDIR || h.isLocal(path, uint64(st.Dev)) {
		return stampFrom(&st)
	}
	if fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Close(fd) // it was only opened
	}
	return stampOf(path)
}

// settled reports whether any edit after now must change the stamp. A
// modification time far ahead was set by hand, and says nothing.
func (s stamp) settled(now time.Time) bool {
	return now.Sub(time.Unix(0, s.changed)) > settling && now.Sub(time.Unix(0, s.modified)).Abs() > settling
}

func (s stamp) appendTo(b []byte) []byte {
	for _, n := range [...]uint64{s.inode, uint64(s.size), uint64(s.modified), uint64(s.changed)} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return b
}
