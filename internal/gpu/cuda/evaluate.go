//go:build cuda

package cuda

import (
	"slices"

	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
)

// chunkRows is enough rows to fill a GPU. It bounds the memory for their intermediate results.
const chunkRows = 1 << 16

// chunk is some points on the GPU, and the column where a part's values for them go.
type chunk struct {
	points, values      word
	rows, width, stride int
}

// evaluate gives a row for each point, with the value of each part.
func (d *device) evaluate(parts []offload.Part, points offload.Rows) offload.Rows {
	values := offload.NewRows(points.Len(), len(parts))
	from, to := upload(d, points.Data), allocate[float64](d, len(values.Data))
	shared := len(d.allocated)

	for k, p := range parts {
		start := d.prepare(p, min(points.Len(), chunkRows))
		for first := 0; first < points.Len(); first += chunkRows {
			start(chunk{
				points: from + sizeOf[float64](first*points.Width), values: to + sizeOf[float64](first*len(parts)+k),
				rows: min(points.Len()-first, chunkRows), width: points.Width, stride: len(parts),
			})
		}
		d.release(shared)
	}

	download(d, values.Data, to)
	return values
}

// prepare uploads a part, and gives what starts its kernels on a chunk of up to so many rows.
func (d *device) prepare(p offload.Part, rows int) (start func(chunk)) {
	switch {
	case p.Mean != nil:
		return d.prepareProcess("process_mean", p.Mean.Kernel, rows, upload(d, p.Mean.Weights))
	case p.Variance != nil:
		const block = 16 // the kernel reads, and then ignores, up to so many numbers past the factor's end
		v := p.Variance
		factor := upload(d, append(v.Factor.Data, make([]float64, block)...))
		return d.prepareProcess("process_variance", v.Kernel, rows, factor, double(v.Prior),
			allocate[float64](d, v.Centres.Len()*rows))
	case p.Nearest != nil:
		n := p.Nearest
		return d.prepareProcess("nearest_sum", n.Kernel, rows, upload(d, n.Values), upload(d, n.Weights),
			len(n.Weights), double(n.Base))
	case p.Forest != nil:
		nodes, roots := upload(d, p.Forest.Nodes), upload(d, p.Forest.Roots)
		return func(c chunk) {
			d.launch("forest_sum", c.rows, 1, c.values, c.stride, c.rows, c.points, c.width, nodes, roots,
				len(p.Forest.Roots))
		}
	}
	return d.prepareNetworks(p.Networks, rows)
}

// covariance is laid out as the kernels' Covariance is.
type covariance struct {
	terms, centres, coordinates  word
	termCount, centreCount, axes int
}

// prepareProcess is prepare for a kernel that takes a Covariance, and then the further arguments.
func (d *device) prepareProcess(name string, k offload.Kernel, rows int, further ...word) func(chunk) {
	axes := k.Projection.Len()
	projection, coordinates := upload(d, k.Projection.Data), allocate[float64](d, axes*rows)
	described := upload(d, []covariance{{
		terms: upload(d, k.Terms), centres: upload(d, k.Centres.Data), coordinates: coordinates,
		termCount: len(k.Terms), centreCount: k.Centres.Len(), axes: axes,
	}})

	return func(c chunk) {
		d.launch("project", c.rows, axes, coordinates, c.points, projection, c.rows, c.width)
		d.launch(name, c.rows, 1, append([]word{c.values, c.stride, c.rows, described}, further...)...)
	}
}

func (d *device) prepareNetworks(members [][]network.Layer, rows int) func(chunk) {
	const tile = 8 // the units that a thread of predict_layer takes

	parameters, widest := make([][]word, len(members)), 0
	for m, layers := range members {
		for _, l := range layers {
			parameters[m], widest = append(parameters[m], d.uploadLayer(l)), max(widest, len(l.Bias))
		}
	}
	inputs := len(members[0][0].Weights) / len(members[0][0].Bias)
	taken := allocate[float32](d, inputs*rows)
	buffers := []word{allocate[float32](d, widest*rows), allocate[float32](d, widest*rows)}

	return func(c chunk) {
		d.launch("take_inputs", c.rows, inputs, taken, c.points, c.rows, c.width)
		for m, layers := range members {
			in := taken
			for i, l := range layers {
				units, layersAfter := len(l.Bias), len(layers)-1-i
				d.launch("predict_layer", c.rows, divideUp(units, tile), buffers[0], in, parameters[m][i], c.rows,
					len(l.Weights)/units, units, layersAfter)
				in = buffers[0]
				slices.Reverse(buffers)
			}
			d.launch("add_member", c.rows, 1, c.values, c.stride, c.rows, in, len(members))
		}
	}
}
