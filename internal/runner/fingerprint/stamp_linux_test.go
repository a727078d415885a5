package fingerprint

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFileOnASharedDiskIsOpenedBeforeItsStampIsTrusted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "libsim.so")
	var st unix.Stat_t
	if os.WriteFile(path, nil, 0o644) != nil || unix.Stat(path, &st) != nil {
		t.Fatal("cannot write the library")
	}
	opens, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		t.Skip(err)
	}
	defer func() { _ = unix.Close(opens) }()
	_, _ = unix.InotifyAddWatch(opens, path, unix.IN_OPEN) // without it, the test fails

	for _, local := range []bool{true, false} {
		h := New("")
		h.localDevices.Store(st.Dev, local)
		h.Resolver().stampOf(path)
		if n, _ := unix.Read(opens, make([]byte, 256)); (n > 0) == local {
			t.Errorf("local: %t, opened: %t", local, n > 0)
		}
	}
}
