package vec

import "math"

func mulAddPortable[T float32 | float64](c Matrix[T], alpha T, a Matrix[T], transposed bool, b Matrix[T]) {
	down, across := a.steps(transposed)
	for i := range c.Rows {
		sum := c.Row(i)
		k := 0
		for ; k+4 <= b.Rows; k += 4 {
			at := i*down + k*across
			a0, a1, a2, a3 := alpha*a.Data[at], alpha*a.Data[at+across], alpha*a.Data[at+2*across], alpha*a.Data[at+3*across]
			b0, b1, b2, b3 := b.Row(k)[:len(sum)], b.Row(k + 1)[:len(sum)], b.Row(k + 2)[:len(sum)], b.Row(k + 3)[:len(sum)]
			for j := range sum {
				sum[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < b.Rows; k++ {
			axpyPortable(sum, alpha*a.Data[i*down+k*across], b.Row(k))
		}
	}
}

func axpyPortable[T float32 | float64](y []T, alpha T, x []T) {
	for i, v := range x[:len(y)] {
		y[i] += alpha * v
	}
}

func mulAddEachPortable(sum, a, b []float64) {
	for i := range sum {
		sum[i] += a[i] * b[i]
	}
}

func distancesPortable(dst, point []float64, columns Matrix[float64]) {
	clear(dst)
	for k, p := range point {
		for j, v := range columns.Row(k)[:len(dst)] {
			dst[j] += (v - p) * (v - p)
		}
	}
}

func (d *Decay) applyPortable(value, slope []float64) {
	for i, s := range value {
		if d.Root {
			s = math.Sqrt(s)
		}
		s = min(s, farthest)
		e := math.Exp(-s)
		value[i] = e * (d.Value[0] + s*(d.Value[1]+s*(d.Value[2]+s*d.Value[3])))
		slope[i] = e * (d.Slope[0] + s*(d.Slope[1]+s*d.Slope[2]))
	}
}

func densePortable(out, in, weights, bias []float32) {
	copy(out, bias)
	for p := 0; p < len(out); p += Panel {
		sum := (*[Panel]float32)(out[p:])
		for k, v := range in {
			for j, w := range (*[Panel]float32)(weights[p*len(in)+k*Panel:]) {
				sum[j] += v * w
			}
		}
	}
}

// denseRowsByProduct is DenseRows as one matrix product for each panel.
func denseRowsByProduct(out, in Matrix[float32], weights, bias []float32) {
	for i := range out.Rows {
		copy(out.Row(i), bias)
	}
	for p := 0; p < out.Cols; p += Panel {
		MulAdd(out.View(0, p, out.Rows, Panel), 1, in, Matrix[float32]{in.Cols, Panel, Panel, weights[p*in.Cols:]})
	}
}

func dotsByRow(out, in Matrix[float32], weights, bias []float32) {
	for i := range out.Rows {
		dots(out.Row(i), in.Row(i), weights, bias)
	}
}

func dotsPortable(out, in, weights, bias []float32) {
	for j := range out {
		sum := bias[j]
		for k, w := range weights[j*len(in):][:len(in)] {
			sum += w * in[k]
		}
		out[j] = sum
	}
}

func squareplusPortable(dst, x []float32) {
	for i, v := range x {
		dst[i] = (v + float32(math.Sqrt(float64(v*v+0.25)))) / 2
	}
}

func squareplusSlopePortable(dst, y, g []float32) {
	for i, v := range y {
		dst[i] = g[i] * (v * v / (v*v + 0.0625))
	}
}
