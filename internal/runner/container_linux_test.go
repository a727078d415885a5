//go:build cluster

package runner

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/surtune/surtune/internal/dev/testneed"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/scheduler"
)

// containerSite has a root file system of busybox, in the folder root.
func containerSite(t *testing.T) site {
	s := site{t, filepath.Join(t.TempDir(), "a case, too")}
	s.append("root/etc/place", "inside")
	s.append("deck", "deck")
	s.append("sim", "#!/bin/sh\necho y = $(cat /etc/place deck made) $CUDA_VISIBLE_DEVICES \"$WORD\" \"$1\" $(cat); "+
		"echo 7 >result")
	s.shell(
		`mkdir root/bin root/tmp root/proc root/sys root/dev; : >root/etc/passwd; : >root/etc/group; cp "$1" root/bin/busybox
		for name in sh cat sleep; do ln -s busybox root/bin/$name; done`, testneed.Program(t, "busybox", "busybox-static"))
	return s
}

func (s site) shell(script string, args ...string) string {
	s.t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func (s site) checkContainer(container string, env ...string) {
	s.t.Helper()
	r := s.runnerIn(`run: ./sim '$(id)' < ./deck
setup: [[sh, -c, 'echo made >made']]
files: [deck]
env: {WORD: '$(false) a'}
outputs: {y: {file: result, match: '(\d)'}}
resources: {gpus: 0}
container: `+container, append(env, "CUDA_VISIBLE_DEVICES=3")...)
	if o, out := s.execute(r, &scheduler.Grant{}); o.Run.Status != record.OK ||
		out != "y = inside deck made 3 $(false) a $(id) deck" {
		s.t.Errorf("got %q: %s", out, o.Run.Reason)
	}
	if o, _ := s.execute(s.runnerIn("run: sh -c 'exit 3'\ncontainer: "+container, env...), nil); o.ExitCode != 3 {
		s.t.Errorf("got %+v", o)
	}
	nap := fmt.Sprint(1_000_000 + os.Getpid())
	o, out := s.execute(s.runnerIn("run: sh -c 'echo up; sleep "+nap+"; :'\ntimeout: 8\ncontainer: "+container, env...),
		nil)
	if o.Run.Status != record.Timeout || out != "up" {
		s.t.Errorf("got %q, %+v", out, o)
	}
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if words, _ := os.ReadFile(path); bytes.HasPrefix(words, []byte("sleep\x00"+nap)) {
			s.t.Errorf("%s outlives its run", path)
		}
	}
}

func TestRunInARealApptainerContainer(t *testing.T) {
	apptainer := testneed.Program(t, "apptainer", "apptainer")
	s := containerSite(t)
	s.checkContainer("{image: ./root, options: --userns}", "PATH="+filepath.Dir(apptainer)+":/usr/bin:/bin",
		"HOME="+t.TempDir())
}

func TestRealApptainerDownloadsAnImageOnce(t *testing.T) {
	apptainer := testneed.Program(t, "apptainer", "apptainer")
	s := containerSite(t)
	path := "PATH=" + filepath.Dir(apptainer) + ":/usr/bin:/bin"
	s.shell(`env "$1" apptainer build box.sif root`, path)
	server := httptest.NewServer(http.FileServer(http.Dir(s.dir)))
	defer server.Close()

	r := s.runnerIn("run: cat /etc/place\ncontainer: "+server.URL+"/box.sif", path, "HOME="+t.TempDir())
	for range 2 {
		if o, out := s.execute(r, nil); out != "inside" {
			t.Errorf("got %q: %s", out, o.Run.Reason)
		}
		server.Close() // the second run has no network
	}
}

func TestRunInARealPodmanContainer(t *testing.T) {
	program, runc := testneed.Program(t, "podman", "podman"), testneed.Program(t, "runc", "runc")
	s := containerSite(t)
	store, err := os.MkdirTemp("", "podman") // its paths must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = statedir.RemoveFolder(store) })
	s.append("bin/podman",
		fmt.Sprintf("#!/bin/sh\nexec %s --runtime %s --cgroup-manager=cgroupfs --events-backend=file --storage-driver=vfs "+
			`--root %[3]s/root --runroot %[3]s/run --tmpdir %[3]s/tmp "$@"`, program, runc, store))
	s.shell("tar -C root -cf root.tar .; bin/podman import -q --change USER=1234 root.tar localhost/box")
	// By default Podman raises these two limits, which not every root may do.
	s.checkContainer("{image: localhost/box, runtime: podman, options: "+
		"--network=none --pull=never --ulimit=nofile=1024 --ulimit=nproc=1024}",
		"PATH="+s.dir+"/bin:/usr/bin:/bin:/usr/sbin", "HOME="+store)
	if left := s.shell("bin/podman ps --all --quiet"); left != "" {
		t.Errorf("containers remain: %s", left)
	}
}
