package e2e

import "testing"

func TestSlurmJobUsesTheGPUThatItHoldsAndIsToldOfOthers(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"probe": "#!/bin/sh\n" +
			`echo '{"protocol":1,"gpus":[{"uuid":"GPU-1","model":"NVIDIA A100 80GB PCIe"}]}'` + "\n",
		"app.yaml": "run: printenv CUDA_VISIBLE_DEVICES\nresources: {gpu_model: a100_80gb}\n",
		"cpu.yaml": "run: echo {{device}}\nknobs: {device: [cpu, gpu]}\n",
	})

	p.env = []string{"SURTUNE_GPU=" + p.path("probe"), "SLURM_JOB_ID=7"}
	p.ok("run", "cpu.yaml").prints("cpu").says("Slurm names none as this job's")

	p.env = append(p.env, "SLURM_JOB_GPUS=3")
	p.ok("run", "app.yaml").prints("GPU-1")
}
