package spec

import _ "embed" // for Schema

// Schema is the JSON Schema of a spec. A test holds it to the keys below.
//
//go:embed schema.json
var Schema string

// The keys that the parser knows.
var (
	topKeys = []string{
		"name", "run", "setup", "files", "keep", "env", "depends", "delimiters", "inputs", "knobs", "outputs",
		"where", "require", "fail_on", "minimize", "maximize", "timeout", "resources", "risk", "audit", "explore", "answer",
		"container", "modules", "produces", "cache", "script", "edit", "reference", "warm", "progress",
	}
	inputKeys = []string{
		"range", "int", "choices", "step", "log", "default", "flag", "trial", "file", "field", "array",
		"distribution", "fidelity",
	}
	distributionKeys = []string{"normal", "lognormal", "samples"}
	knobKeys         = []string{"range", "int", "choices", "step", "log", "default", "flag", "when", "switches"}
	outputKeys       = append(ruleKeys(), "tolerance", "agree")
	warmKeys         = []string{"from", "to"}
	resourceKeys     = []string{"cores", "memory", "gpus", "gpu_model", "nodes"}
	containerKeys    = []string{"image", "runtime", "options"}
	runtimes         = []string{"apptainer", "singularity", "podman", "docker"}
)
