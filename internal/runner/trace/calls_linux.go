//go:build amd64 || arm64

package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// call describes a system call that is traced, by the places of its arguments.
type call struct {
	number       int32
	folder, path int
	use          func(*notification) use
}

// none is the place of the folder in a call whose paths start from the working folder.
const none = -1

var calls = append([]call{
	{number: unix.SYS_OPENAT, folder: 0, path: 1, use: byFlags(2)},
	{number: unix.SYS_OPENAT2, folder: 0, path: 1, use: byOpenHow},
	{number: unix.SYS_EXECVE, folder: none, path: 0, use: always(executed)},
	{number: unix.SYS_EXECVEAT, folder: 0, path: 1, use: always(executed)},
	{number: unix.SYS_RENAMEAT, folder: 2, path: 3, use: always(replaced)},
	{number: unix.SYS_RENAMEAT2, folder: 2, path: 3, use: always(replaced)},
}, olderCalls...)

func always(u use) func(*notification) use { return func(*notification) use { return u } }

func byFlags(place int) func(*notification) use {
	return func(n *notification) use { return useOf(n.args[place]) }
}

// byOpenHow reads the flags from the start of openat2's struct.
func byOpenHow(n *notification) use {
	var flags [8]byte
	_, _ = n.read(n.args[2], flags[:]) // if it is unreadable, the call fails too
	return useOf(binary.NativeEndian.Uint64(flags[:]))
}

func useOf(flags uint64) use {
	switch {
	case flags&unix.O_TRUNC != 0, flags&unix.O_ACCMODE == unix.O_WRONLY:
		return replaced
	case flags&unix.O_ACCMODE == unix.O_RDWR:
		return updated
	}
	return read
}

// pathIn gives the absolute path that a call names, or "" if the call must fail.
func (c call) pathIn(n *notification) (string, error) {
	var buffer [unix.PathMax]byte
	size, err := n.read(n.args[c.path], buffer[:])
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		return "", fmt.Errorf("this system does not let us see into one of its processes: %w", err)
	}

	name, _, ended := bytes.Cut(buffer[:max(size, 0)], []byte{0})
	if !ended {
		return "", nil
	}
	if filepath.IsAbs(string(name)) {
		return string(name), nil
	}

	link := fmt.Sprintf("/proc/%d/cwd", n.thread)
	if c.folder != none && int32(n.args[c.folder]) != unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/fd/%d", n.thread, int32(n.args[c.folder]))
	}
	folder, _ := os.Readlink(link) // the process has been killed, or the descriptor is bad
	switch {
	case !filepath.IsAbs(folder):
		return "", nil
	case len(name) == 0:
		return folder, nil
	}
	return folder + "/" + string(name), nil
}

// read copies the caller's memory, up to the first page that is not mapped.
func (n *notification) read(address uint64, to []byte) (int, error) {
	const page = 4096
	first := min(len(to), int(page-address%page))

	local := []unix.Iovec{{Base: &to[0], Len: uint64(len(to))}}
	remote := []unix.RemoteIovec{
		{Base: uintptr(address), Len: first}, {Base: uintptr(address) + uintptr(first), Len: len(to) - first},
	}
	return unix.ProcessVMReadv(int(n.thread), local, remote, 0)
}
