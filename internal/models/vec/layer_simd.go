//go:build (amd64 || arm64) && !purego

package vec

// denseSIMD needs at least one input and one panel.
//
//go:noescape
func denseSIMD(out, in, weights, bias []float32)

// dotsSIMD needs at least four outputs and eight inputs.
//
//go:noescape
func dotsSIMD(out, in, weights, bias []float32)

func dots(out, in, weights, bias []float32) {
	if !Accelerated() || len(in) == 0 || len(in)%8 != 0 || len(out) == 0 || len(out)%4 != 0 {
		dotsPortable(out, in, weights, bias)
		return
	}
	dotsSIMD(out, in, weights, bias)
}

// vectorPart returns how many of n float32 values the assembly takes.
func vectorPart(n int) int {
	if !Accelerated() {
		return 0
	}
	return n &^ 7
}

//go:noescape
func squareplusSIMD(dst, x []float32)

//go:noescape
func squareplusSlopeSIMD(dst, y, g []float32)

func squareplusSlope(dst, y, g []float32) {
	n := vectorPart(len(dst))
	if n > 0 {
		squareplusSlopeSIMD(dst[:n], y, g)
	}
	squareplusSlopePortable(dst[n:], y[n:], g[n:])
}

//go:noescape
func squareplusBytesSIMD(dst *[Panel]uint8, x, scale, offset *[Panel]float32)

func squareplusBytes(dst *[Panel]uint8, x, scale, offset *[Panel]float32) {
	if !BytesAccelerated() {
		squareplusBytesPortable(dst, x, scale, offset)
		return
	}
	squareplusBytesSIMD(dst, x, scale, offset)
}

// bytePanelSIMD needs at least one row and one input. The stride is that of out.
//
//go:noescape
func bytePanelSIMD(p *bytePanel, out *float32, in *uint8, rows, stride int)
