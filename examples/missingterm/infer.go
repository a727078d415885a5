package main

import "math"

// significant is the number of standard errors that a term must reach. Noise
// alone takes one of the 16 candidates there about once in 1,000 studies.
const significant = 4

// fit filters every series twice, so that the second pass is linearised about good coefficients.
func fit(m model, data [][]state) *filter {
	var f *filter
	for range 2 {
		f = newFilter(m)
		for _, series := range data {
			f.follow(series)
		}
		m = f.model
	}
	return f
}

// explain regresses the corrections on the response to the k-th term. It gives
// the coefficient, and its size in standard errors.
func explain(corrections []correction, k int) (coefficient, score float64) {
	var xx, xy, yy float64
	for _, c := range corrections {
		xx, xy, yy = xx+c.response[k]*c.response[k], xy+c.response[k]*c.size, yy+c.size*c.size
	}
	scatter := max((yy-xy*xy/xx)/float64(len(corrections)), 1)
	return xy / xx, math.Abs(xy) / math.Sqrt(xx*scatter)
}

// mend adds the term that best explains the corrections, for as long as one
// does, and drops an added term that later ones have made needless.
func mend(guess model, data [][]state) *filter {
	f := fit(guess, data)
	for range len(terms) {
		add, drop, coefficient := -1, -1, 0.0
		strongest, weakest := float64(significant), float64(significant)
		for k, t := range terms {
			_, given := guess[t]
			if c, has := f.model[t]; !has {
				if c, score := explain(f.corrections, k); score > strongest {
					add, coefficient, strongest = k, c, score
				}
			} else if score := math.Abs(c) / f.doubt(k); !given && score < weakest {
				drop, weakest = k, score
			}
		}
		switch {
		case drop >= 0:
			delete(f.model, terms[drop])
		case add >= 0:
			f.model[terms[add]] = coefficient
		default:
			return f
		}
		f = fit(f.model, data)
	}
	return f
}

// doubt gives the standard error of the k-th term's coefficient.
func (f *filter) doubt(k int) float64 { return math.Sqrt(f.cov.At(2+k, 2+k)) }

// forecastError follows the first third of a series and forecasts the rest. It
// gives the root mean square of the relative error.
func forecastError(m model, exact, noisy []state) float64 {
	known := len(noisy) / 3
	f := newFilter(m)
	f.cov.Zero() // the coefficients rest on more data than this, so only the state is corrected
	f.follow(noisy[:known])
	var squares float64
	forecast := simulate(m, f.state(), len(exact)-known+1)[1:]
	for i, s := range forecast {
		prey, predators := s[0]-exact[known+i][0], s[1]-exact[known+i][1]
		squares += prey*prey + predators*predators
	}
	return math.Sqrt(squares / float64(2*len(forecast)))
}
