package tuner

func par(_ string, v int) int { return v }

func parf(_ string, v float64) float64 { return v }
