package kriging

import "github.com/surtune/surtune/internal/models/wire"

// Code reads or writes a kernel over the given number of columns.
func (k *Kernel) Code(c *wire.Coder, columns int) {
	param := func(p *Param) {
		c.Floats(&p.Value, &p.Mean, &p.SD, &p.Min, &p.Max)
		c.Require(p.SD > 0, "a prior has no width")
	}
	mix := func(m *Mix) {
		wire.Int(c, &m.Column, columns)
		param(&m.Weight)
	}
	wire.Slice(c, &k.Terms, func(t *Term) {
		wire.Int(c, &t.Shape, int(Gaussian)+1)
		param(&t.LogVariance)
		wire.Slice(c, &t.Axes, func(a *Axis) {
			wire.Int(c, &a.Column, columns)
			param(&a.LogRate)
			wire.Slice(c, &a.Mixes, mix)
		})
	})
	c.Require(len(k.Terms) > 0, "a kernel is empty")
	param(&k.LogNoise)
	wire.Slice(c, &k.NoiseMixes, mix)
}
