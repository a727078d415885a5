package tuner

import "math"

// oddSizes counts the knobs that are at a size which is no power of two, though their
// list offers some that are. Caches, vectors and warps make such sizes slower more often than not.
func (s *Space) oddSizes(knobs []float64) (count float64) {
	const small = 8 // lower numbers are more often counts or codes than sizes
	for i, v := range knobs {
		d := &s.Knobs[i]
		if d.Kind == Ordered && d.Levels[int(v)] > small && !powerOfTwo(d.Levels[int(v)]) && d.mixesPowers() {
			count++
		}
	}
	return count
}

// mixesPowers reports whether several of a list's numbers are powers of two, but not all.
func (d *Dimension) mixesPowers() bool {
	powers := 0
	for _, level := range d.Levels {
		if powerOfTwo(level) {
			powers++
		}
	}
	return powers > 1 && powers < len(d.Levels)
}

// powerOfTwo also holds for zero, which tends to switch a feature off.
func powerOfTwo(v float64) bool {
	fraction, _ := math.Frexp(v)
	return fraction == 0.5 || v == 0
}
