package e2e

import "testing"

func TestCheckShowsTheCommandAndEachMatchedLine(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"deck": "", "sim": "#!/bin/sh\necho error 9; echo error 0.5 after $2 steps",
		"a.yaml": `run: ./sim {{n}} {{steps}} {{k}}
files: [sim, deck]
inputs: {n: {int: [4, 9]}, steps: {default: 1000, trial: 10}}
knobs: {k: [a b, c], idle: [1, 2]}
outputs: {error: 'error (\S+)'}
require: [error < 1]`,
	})
	p.ok("check", "a.yaml").says("idle").
		prints("./sim 4 10 'a b'", "deck sim ", "error = 0.5  from stdout:2: error 0.5 after 10 steps", "error < 1 holds")
	p.edit("a.yaml", "error < 1", "error < 0.1")
	p.surtune("check", "a.yaml", "n=7").exits(1).prints("./sim 7 10", "error < 0.1 is broken (0.5 against 0.1)")
	p.edit("a.yaml", `'error (`, `'Error (`)
	p.surtune("check", "a.yaml").exits(1).prints("error is missing", "closest line")
	p.edit("a.yaml", "require", "requires")
	p.surtune("check", "a.yaml").exits(2).says("a.yaml:6:", `did you mean "require"?`)
}

func TestCheckWarnsWhereTheFingerprintWouldMislead(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"sim":    "#!/bin/sh\necho y 1 | tee \"$1\"",
		"a.yaml": "run: ./sim ./out.dat ./\noutputs: {y: {match: y (.*), tolerance: 1}}",
	})
	p.ok("check", "a.yaml").says("the run changed out.dat", "a change in "+p.dir+" would go unseen")
	p.edit("a.yaml", "./out.dat ./", "out.dat\nproduces: [out.dat]")
	if r := p.ok("check", "a.yaml"); r.stderr != "" {
		t.Errorf("want no warning from %s", r)
	}
}

func TestCheckNamesTheFilesThatDecksAndScriptsMention(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"sim": "#!/bin/sh\ncat \"$(dirname \"$0\")/params\" # not notes", "params": "y 1", "Cu.eam": "", "notes": "",
		"a.yaml": "run: ./sim\nfiles: [deck]\noutputs: {y: {match: y (.*), tolerance: 1}}\n",
	})
	p.write(files{"deck": "pair_coeff * * " + p.path("Cu.eam") + "\nlog notes"})
	p.ok("check", "a.yaml").says("a change in Cu.eam ", "would go unseen").prints("params")
	p.edit("a.yaml", "files:", "depends: [Cu.eam, params]\nfiles:")
	if r := p.ok("check", "a.yaml"); r.stderr != "" {
		t.Errorf("want no warning from %s", r)
	}
}
