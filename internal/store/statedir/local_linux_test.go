package statedir

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestSharedFileSystemsAreNotLocal(t *testing.T) {
	const lustre, gpfs, beegfs = 0x0bd00bd0, 0x47504653, 0x19830326
	for _, fs := range []unix.Statfs_t{
		{Type: unix.NFS_SUPER_MAGIC}, {Type: unix.CIFS_SUPER_MAGIC}, {Type: unix.CEPH_SUPER_MAGIC},
		{Type: unix.FUSE_SUPER_MAGIC}, {Type: lustre}, {Type: gpfs}, {Type: beegfs},
	} {
		if isLocal(&fs) {
			t.Errorf("%#x counts as local", fs.Type)
		}
	}
	if !isLocal(&unix.Statfs_t{Type: unix.XFS_SUPER_MAGIC}) {
		t.Error("XFS does not count as local")
	}
}

func TestFolderThatDoesNotExistYetIsJudgedByItsParent(t *testing.T) {
	dir := t.TempDir()
	if Local(dir+"/not/yet") != Local(dir) {
		t.Error("the answers differ")
	}
}

func TestLockedFilesAvoidATMPDIRThatIsNotLocal(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	if got := LocalTemp(); Local(dir) && got != dir {
		t.Errorf("got %s, want %s", got, dir)
	}

	t.Setenv("TMPDIR", "/proc") // a file system that is not known to be local
	if got := LocalTemp(); !Local(got) {
		t.Errorf("got %s", got)
	}
}
