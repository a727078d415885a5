package tuner

func par(_ string, v int) int { return v }
