package runner

import (
	"cmp"
	"os"
	"os/exec"
	"testing"

	"github.com/surtune/surtune/internal/dev/testneed"
)

func TestPartialVersionsAndDependenciesOfModulesEnterTheFingerprint(t *testing.T) {
	lmod := cmp.Or(os.Getenv("TEST_LMOD"), "/usr/share/lmod/lmod/libexec/lmod")
	if !exists(lmod) {
		testneed.Missing(t, "Lmod", "lmod")
	}
	s := bareSite(t)
	install := func(name, content string) {
		s.append("modules/"+name, content)
		_ = exec.Command("chmod", "-R", "a+rX", s.dir).Run() // Lmod hides from root what others cannot read
		loaded.since = loaded.since.Add(-2 * loadedFor)
	}
	install("data/2.1.lua", `depends_on("tables")`)
	install("tables/1.lua", `setenv("TABLES", "1")`)
	r := s.runnerIn("run: 'true'\nmodules: data/2", "LMOD_CMD="+lmod, "MODULEPATH="+s.dir+"/modules", "HOME="+s.dir,
		"LMOD_IGNORE_CACHE=1")

	seen := map[string]bool{s.fingerprintOf(r): true}
	for file, content := range map[string]string{"data/2.2.lua": `depends_on("tables")`, "tables/2.lua": ""} {
		install(file, content)
		seen[s.fingerprintOf(r)] = true
	}
	if len(seen) != 3 {
		t.Errorf("two upgrades gave %d fingerprints", len(seen))
	}

	// A caller who has loaded them already has the same program.
	r.Env, _ = r.environment(t.Context(), nil)
	if !seen[s.fingerprintOf(r)] {
		t.Error("the fingerprint depends on what the caller has loaded")
	}
}
