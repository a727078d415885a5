package stats

// TooPoorForSobol reports whether a model's Sobol indices would mislead, given
// the mean square of its errors and the variance of the output.
func TooPoorForSobol(squaredError, variance float64) bool {
	const maxUnexplained = 0.2
	return variance > 0 && squaredError > maxUnexplained*variance
}

// SobolIndices estimates the share of an output's variance that one input causes by
// itself, and together with others, after Saltelli (2010) and Jansen (1999).
//
// Each argument has a row of the output's values for each draw. The draws behind a and
// b are independent, and mixed is the output at those of a with the input taken from b.
// The variances of a row's values are summed.
func SobolIndices(a, b, mixed [][]float64) (first, total float64) {
	variance := 0.0
	for k := range a[0] {
		var all Moments
		for i := range a {
			all.Add(a[i][k])
			all.Add(b[i][k])
		}
		variance += all.Squares / 2

		for i := range a {
			step := mixed[i][k] - a[i][k]
			first += (b[i][k] - all.Mean) * step // centred, to keep a large offset out of the sum
			total += step * step / 2
		}
	}
	if variance == 0 {
		return 0, 0
	}

	total = min(total/variance, 1)
	return min(max(first/variance, 0), total), total
}
