//go:build cuda

package cuda

import (
	"slices"

	"github.com/surtune/surtune/internal/models/network"
)

// layer is a layer in training. Each word is the address of a matrix.
type layer struct {
	inputs, units       int
	parameters, moments word
	// in, out and slopes have a place for each example of a batch. The last layer's out is its slopes.
	in, out, slopes word
}

// train follows the task's schedule, as package train does on the CPU.
func (d *device) train(t network.Task) ([]network.Layer, error) {
	s, err := network.NewSchedule(t)
	if err != nil {
		return nil, err
	}
	inputs, outputs := s.Widths[0], s.Widths[len(s.Layers)]
	width := inputs + outputs

	joined, rows := make([]float32, t.X.Rows*width), make([]int32, t.Steps*t.Batch)
	for i := range t.X.Rows {
		copy(joined[i*width:], t.X.Row(i))
		copy(joined[i*width+inputs:], t.Y.Row(i))
	}
	for i := range rows {
		rows[i] = int32(s.NextExample())
	}
	examples, order, batch := upload(d, joined), upload(d, rows), allocate[float32](d, width*t.Batch)
	layers := d.uploadForTraining(s.Layers, batch, t.Batch)

	for step := range t.Steps {
		d.launch("take_batch", t.Batch, width, batch, examples, order+sizeOf[int32](step*t.Batch), t.Batch, width)
		d.forward(layers, batch+sizeOf[float32](inputs*t.Batch), t.Batch)
		size, keep := s.Step(step)
		d.backward(layers, t.Batch, size, keep)
	}

	for i, l := range s.Layers {
		download(d, l.Weights, layers[i].parameters)
		download(d, l.Bias, layers[i].parameters+sizeOf[float32](len(l.Weights)))
	}
	return s.Trained(), nil
}

func (d *device) uploadForTraining(first []network.Layer, in word, rows int) []layer {
	layers := make([]layer, len(first))
	for i, l := range first {
		units := len(l.Bias)
		layers[i] = layer{
			inputs: len(l.Weights) / units, units: units,
			parameters: d.uploadLayer(l), moments: allocate[[2]float32](d, len(l.Weights)+units),
			in: in, out: allocate[float32](d, units*rows),
		}
		in, layers[i].slopes = layers[i].out, layers[i].out
		if i < len(first)-1 {
			layers[i].slopes = allocate[float32](d, units*rows)
		}
	}
	return layers
}

func (d *device) uploadLayer(l network.Layer) word {
	return upload(d, slices.Concat(l.Weights, l.Bias))
}

func (d *device) forward(layers []layer, targets word, rows int) {
	for i, l := range layers {
		var own word
		if i == len(layers)-1 {
			own = targets
		}
		d.launch("train_layer", rows, l.units, l.out, l.in, l.parameters, own, rows, l.inputs, l.units)
	}
}

// backward moves each layer's parameters once its slopes have passed through them.
func (d *device) backward(layers []layer, rows int, size, keep float32) {
	for i, l := range slices.Backward(layers) {
		if i > 0 {
			d.launch("pass_back", rows, l.inputs, layers[i-1].slopes, l.slopes, l.in, l.parameters, rows, l.units)
		}
		d.launch("adam_step", l.units, l.inputs+1, l.parameters, l.moments, l.slopes, l.in, rows, l.inputs, l.units,
			double(float64(size)), double(float64(keep)))
	}
}
