//go:build amd64 || arm64

package trace

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A listener is the descriptor on which a seccomp filter announces the calls that it holds up.
type listener struct {
	fd int
	// barsSetuid says that the filter was to be had only by giving up new privileges.
	barsSetuid bool
}

// listen puts the filter on this thread.
func listen() (l listener, err error) {
	// Only since then does a listener learn that its last process has ended.
	if !kernelAtLeast(5, 8) {
		return l, errors.New("that takes Linux 5.8 or later")
	}
	own, err := ownInstruction()
	if err != nil {
		return l, err
	}

	program := filter(own)
	l.fd, err = install(program)
	if errors.Is(err, unix.EACCES) {
		l.barsSetuid = true
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // or else the next step fails again
		l.fd, err = install(program)
	}

	switch {
	case errors.Is(err, unix.EBUSY):
		return l, errors.New("another tracer or a sandbox already listens to its system calls")
	case err != nil:
		return l, fmt.Errorf("this system allows no seccomp filter: %w", err)
	}
	return l, nil
}

func kernelAtLeast(major, minor int) bool {
	var system unix.Utsname
	var hasMajor, hasMinor int
	_ = unix.Uname(&system) // an unknown version counts as old
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &hasMajor, &hasMinor)
	return hasMajor > major || hasMajor == major && hasMinor >= minor
}

// ownInstruction gives the address from which package syscall enters the kernel.
// The kernel tells it of the very call that reads this file.
func ownInstruction() (uint64, error) {
	state, err := os.ReadFile("/proc/thread-self/syscall")
	if err != nil {
		return 0, err
	}
	address := state[strings.LastIndexByte(string(state), ' ')+1:]
	return strconv.ParseUint(strings.TrimSpace(string(address)), 0, 64)
}

// filter announces the traced calls, but for an execve from the address own. That is
// the one that starts the program: until it is done the Go runtime may be unable to answer.
func filter(own uint64) []unix.SockFilter {
	const number, arch, addressLow, addressHigh = 0, 4, 8, 12 // offsets in struct seccomp_data
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(value uint32, ifEqual, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: ifEqual, Jf: ifNot}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	announce := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	program := []unix.SockFilter{
		load(arch), skip(auditArch, 1, 0), allow,
		load(number), skip(unix.SYS_EXECVE, 0, 5),
		load(addressLow), skip(uint32(own), 0, 3),
		load(addressHigh), skip(uint32(own>>32), 0, 1), allow,
		load(number),
	}
	for _, c := range calls {
		program = append(program, skip(uint32(c.number), 0, 1), announce)
	}
	return append(program, allow)
}

func install(program []unix.SockFilter) (fd int, err error) {
	// Without SPEC_ALLOW, kernels before 5.16 turn on mitigations that slow all computing.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if kernelAtLeast(5, 19) {
		flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV // no signal interrupts a call once we have it
	}

	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

// notification is the kernel's struct seccomp_notif: a call that waits for us.
type notification struct {
	id     uint64 // counts up by one
	thread uint32
	_      uint32
	number int32
	_      [3]uint32
	args   [6]uint64
}

// next waits for a call. It gives false once no process is left under the filter.
func (l listener) next() (*notification, bool) {
	for {
		events := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}
		_, _ = unix.Poll(events, -1) // if it is interrupted, there is no event

		var n notification
		switch got := events[0].Revents; {
		case got&unix.POLLIN != 0 && l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)):
			return &n, true
		case got&(unix.POLLHUP|unix.POLLNVAL) != 0:
			return nil, false
		}
	}
}

// resume lets a call go on as if nothing had held it up.
func (l listener) resume(n *notification) {
	response := struct { // struct seccomp_notif_resp
		id    uint64
		_     [3]uint32
		flags uint32
	}{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	l.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
}

// control fails only if the call in question has been interrupted.
func (l listener) control(request uintptr, argument unsafe.Pointer) (ok bool) {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), request, uintptr(argument))
		if errno != unix.EINTR {
			return errno == 0
		}
	}
}
