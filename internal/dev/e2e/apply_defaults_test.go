package e2e

import "testing"

// omitter has a deck that leaves its knob out, and costs least at that knob's value `best`.
func omitter(best string) files {
	return files{
		"sim":  "#!/bin/sh\nawk '$1 == \"k\" { print \"cost\", 1 + ($2 - " + best + ")^2 }' deck\n",
		"deck": "start\n",
		"a.yaml": `run: ./sim
files: [deck]
edit: {deck: {'^start((?:\nk \d)?)': "\nk {{k}}"}}
knobs: {k: [1, 2, 3]}
outputs: {cost: 'cost (\S+)'}
minimize: cost
`,
	}
}

func TestApplyWithNoGainInsertsNoDefault(t *testing.T) {
	t.Parallel()
	p := newProject(t, omitter("1"))
	p.ok("tune", "a.yaml", "--seed", "1").prints("no gain")
	p.ok("export", "--apply", "a.yaml").says("no file was changed", "no gain")
	p.holds("deck", "start\n")

	p.ok("export", "--apply", "a.yaml", "k=1")
	p.holds("deck", "start\nk 1\n")

	p.ok("export", "--apply", "a.yaml", "k=3")
	p.ok("export", "--apply", "a.yaml")
	p.holds("deck", "start\nk 1\n")
}

func TestExportCallsNoSettingTunedBeforeTuning(t *testing.T) {
	t.Parallel()
	p := newProject(t, omitter("2"))
	for _, knob := range []string{"k=1", "k=1", "k=2", "k=2", "k=2"} {
		p.ok("run", "a.yaml", knob)
	}
	p.ok("learn", "a.yaml") // the learner in the background may have seen only the first runs
	p.ok("export", "a.yaml").says("k=2", "with no tuning")

	p.ok("tune", "a.yaml", "--seed", "1")
	p.ok("export", "a.yaml").says("k=2: the tuned setting")
}
