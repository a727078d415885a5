//go:build !purego

package vec

import "golang.org/x/sys/cpu"

// BytesAccelerated reports whether the kernels on bytes have vector forms here.
func BytesAccelerated() bool { return Accelerated() }

func wideBytes() bool { return cpu.X86.HasAVX512BW && wide() }

// toBytesAVX512 computes one panel of at least one row. The stride is that of dst.
//
//go:noescape
func toBytesAVX512(dst *uint8, in, weights, bias, scale, offset *float32, rows, inputs, stride int)

func (l *ToBytes) apply(dst []uint8, in []float32, rows int) {
	if !wideBytes() {
		l.applyByPanel(dst, in, rows)
		return
	}

	for p := 0; p+Panel <= len(l.Bias); p += Panel {
		toBytesAVX512(&dst[p], &in[0], &l.Weights[p*l.Inputs], &l.Bias[p], &l.Scale[p], &l.Offset[p],
			rows, l.Inputs, len(l.Bias))
	}
}

//go:noescape
func bytePanelAVX512(p *bytePanel, out *float32, in *uint8, rows, stride int)

func (p *bytePanel) apply(out []float32, in []uint8, rows, stride int) {
	switch {
	case wideBytes():
		bytePanelAVX512(p, &out[0], &in[0], rows, stride)
	case BytesAccelerated():
		bytePanelSIMD(p, &out[0], &in[0], rows, stride)
	default:
		p.applyPortable(out, in, rows, stride)
	}
}
