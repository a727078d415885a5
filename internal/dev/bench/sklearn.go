package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// sklearn is a Python that has scikit-learn, and so SciPy.
type sklearn string

func findSklearn() (sklearn, error) {
	pythons := []string{"python3", "/usr/bin/python3"}
	i := slices.IndexFunc(pythons, func(p string) bool { return exec.Command(p, "-c", "import sklearn").Run() == nil })
	if i < 0 {
		return "", fmt.Errorf("%w: it needs python3 with scikit-learn (Debian: python3-sklearn)", errUnavailable)
	}
	return sklearn(pythons[i]), nil
}

// run gives a script its task, and reads its result, both as JSON.
func (python sklearn) run(script string, task, result any) error {
	input, err := json.Marshal(task)
	if err != nil {
		return err
	}

	cmd := exec.Command(string(python), "-c", script)
	// Idle BLAS threads spin, which would count against scikit-learn.
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("scikit-learn: %w", err)
	}
	return json.Unmarshal(output, result)
}
