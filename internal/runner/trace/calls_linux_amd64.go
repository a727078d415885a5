package trace

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// olderCalls are those that newer architectures have dropped.
var olderCalls = []call{
	{number: unix.SYS_OPEN, folder: none, path: 0, use: byFlags(1)},
	{number: unix.SYS_CREAT, folder: none, path: 0, use: always(replaced)},
	{number: unix.SYS_RENAME, folder: none, path: 1, use: always(replaced)},
}
