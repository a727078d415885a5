package trees

import "github.com/surtune/surtune/internal/models/offload"

// Part describes At for another device.
func (f *Forest) Part() offload.Part {
	// A step down a tree costs about as much as this many operations of a matrix product.
	const perStep = 200

	flat := &offload.Forest{}
	for _, tree := range f.trees {
		flat.Roots = append(flat.Roots, int32(len(flat.Nodes)))
		for _, n := range tree {
			flat.Nodes = append(flat.Nodes, offload.Node{Column: n.column, Right: n.right, Value: n.value})
		}
	}
	return offload.Part{Forest: flat, At: f.At, Tolerance: 1e-9, Work: float64(perStep * depth * len(f.trees))}
}
