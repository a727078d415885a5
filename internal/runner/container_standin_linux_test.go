package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// standInEngine installs a script as an engine, and gives a runner for a spec that uses it.
func (s site) standInEngine(name, script, source string) Runner {
	s.append("bin/"+name, "#!/bin/sh\necho \"$*\" >>\"${0%/*}/calls\"\n"+script)
	return s.runnerIn(source, "PATH="+s.dir+"/bin", "HOME="+s.dir)
}

func (s site) engineCalls() string {
	calls, _ := os.ReadFile(filepath.Join(s.dir, "bin/calls"))
	return string(calls)
}

func TestContainersProgramIsTheCallerOnTheHost(t *testing.T) {
	for _, c := range []struct {
		engine, answer string
		uid            int
		own            []string
		want           string
	}{
		{docker, `{"SecurityOptions":["name=seccomp"]}`, 7, nil, "--user 7:8"},
		{docker, `{"SecurityOptions":["name=rootless"]}`, 7, nil, "--user 0:0"},
		{docker, `{"host":{"security":{"rootless":true}}}`, 7, nil, "--user 0:0"},
		{docker, `{"SecurityOptions":["name=userns"]}`, 7, nil, "--user 7:8 --userns=host"},
		{podman, "", 7, nil, ""},
		{podman, "root:root", 7, nil, ""},
		{podman, "foam", 7, nil, "--user 7:8 --userns=keep-id"},
		{podman, "foam", 0, nil, "--user 0:8"},
		{podman, "foam", 7, []string{"--uidmap=0:1:9"}, ""},
	} {
		s := bareSite(t)
		s.append("engine", "#!/bin/sh\necho '"+c.answer+"'")
		e := engine{name: c.engine, path: s.dir + "/engine", image: "sim"}
		err := e.fetch(t.Context(), nil)
		if got := strings.Join(e.userOptions(c.uid, 8, c.own), " "); err != nil || got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestEnginesOwnFailureIsNotTheSettings(t *testing.T) {
	for _, name := range []string{docker, podman} {
		for code, want := range map[string]record.Status{"125": record.Lost, "3": record.Failed} {
			s := bareSite(t)
			r := s.standInEngine(name, `[ "$1" != run ] || exit `+code, "run: sim\ncontainer: sim:1")
			if o, _ := s.execute(r, nil); o.Run.Status != want {
				t.Errorf("%s exited with %s: got %+v", name, code, o.Run)
			}
		}
	}
}

func TestContainerIsGivenItsGPUsByUUID(t *testing.T) {
	s := bareSite(t)
	r := s.standInEngine(docker, `[ "$1" != run ] || echo $CUDA_VISIBLE_DEVICES`,
		"run: sim\ncontainer: sim:1\nresources: {gpus: 1}")
	r.Env = append(r.Env, "SLURM_JOB_ID=1")
	grant := &scheduler.Grant{Devices: []string{"0"}}
	if o, out := s.execute(r, grant); out != "0" || !strings.Contains(strings.Join(o.Warnings, ""), "UUID") {
		t.Errorf("with no UUID known: got %q, %v", out, o.Warnings)
	}

	s.append("probe", `#!/bin/sh
[ "$1" = list ] && echo '{"protocol": 1, "gpus": [{"uuid": "GPU-second"}]}'`)
	t.Setenv("SURTUNE_GPU", s.dir+"/probe")
	if _, out := s.execute(r, grant); out != "GPU-second" {
		t.Errorf("got %q", out)
	}
}

func TestApptainerPullsOnceAndBeforeTheRun(t *testing.T) {
	s := bareSite(t)
	r := s.standInEngine("apptainer", `[ "$1" != pull ] || echo image >"$3"`,
		"run: sim\ncontainer: {image: 'docker://sim:1', options: --cleanenv --no-https}")
	for range 2 {
		if o, _ := s.execute(r, nil); o.Run.Status != record.OK {
			t.Fatalf("got %+v", o.Run)
		}
	}

	calls := s.engineCalls()
	if !strings.HasPrefix(calls, "pull --no-https ") || strings.Count(calls, "docker://sim:1") != 1 ||
		strings.Count(calls, ".sif sim\n") != 2 {
		t.Errorf("the calls were:\n%s", calls)
	}
}
