package statedir

// TaskProlog is the script through which srun's tasks learn of their run's GPUs.
func (r Root) TaskProlog() string { return r.join("srun-prolog-1") }
