package models

import (
	"fmt"
	"math"
	"slices"

	"github.com/surtune/surtune/internal/models/codec"
)

// fileFormat is that of a model file. The functions named code both write and read
// its body, and check all that prediction relies on.
var fileFormat = codec.Format{
	Magic:   "surtune model\n",
	Version: framesVersion,
	Name:    "model file",
	Remedy:  "copy or fit it again",
	Foreign: "not a surtune model file; make one with `surtune fit` or `surtune learn -o`",
}

// framesVersion is the first in which an output may have a frame.
const framesVersion = 2

// MarshalBinary returns the model as a self-contained file, in the oldest format that can hold it.
func (m *Model) MarshalBinary() ([]byte, error) {
	format := fileFormat
	if !slices.ContainsFunc(m.heads, func(h head) bool { return h.frame != nil }) {
		format.Version = framesVersion - 1
	}

	c := codec.NewWriter()
	m.code(c, format.Version)
	if c.Err() != nil {
		return nil, fmt.Errorf("the model cannot be saved: %w", c.Err())
	}
	return format.Encode(c.Bytes()), nil
}

// UnmarshalBinary replaces m with the model in data. After an error m is unchanged.
func (m *Model) UnmarshalBinary(data []byte) error {
	body, err := fileFormat.Decode(data)
	if err != nil {
		return err
	}

	var read Model
	c := codec.NewReader(body)
	read.code(c, fileFormat.VersionOf(data))
	c.Require(len(c.Bytes()) == 0, "it has bytes left over")
	if c.Err() != nil {
		return fileFormat.Damaged(c.Err())
	}
	*m = read
	return nil
}

const mismatch = "its parts do not fit together"

func (m *Model) code(c *codec.Coder, version uint32) {
	codec.Int(c, &m.runs, math.MaxInt32)
	codec.Int(c, &m.searched, math.MaxInt32)
	e := &m.encoding
	e.code(c)

	codec.Slice(c, &m.points, func(point *[]float64) {
		if c.Reading() {
			*point = make([]float64, e.plain, e.columns())
		}
		for j := range e.plain {
			c.Float(&(*point)[j])
		}
		// A point without columns still takes a byte, as every element of a slice must.
		if e.plain == 0 {
			codec.Int(c, new(int), 1)
		}
		if c.Reading() {
			*point = e.bend(*point)
		}
	})

	codec.Slice(c, &m.outputs, func(out *Output) {
		c.String(&out.Name)
		codec.Int(c, &out.Width, math.MaxInt32)
	})
	j := 0
	codec.Slice(c, &m.heads, func(h *head) {
		c.Require(len(m.heads) == len(m.outputs), mismatch)
		if c.Err() != nil {
			return
		}
		if version >= framesVersion {
			h.codeFrame(c, m.outputs[j].size())
		}
		m.codeHead(c, h, m.outputs[j].size())
		j++
	})
	c.Require(j > 0, "it has no outputs")
}

func (e *encoding) code(c *codec.Coder) {
	codec.Slice(c, &e.inputs, func(in *Input) {
		c.String(&in.Name)
		codec.Slice(c, &in.Levels, c.String)
		codec.Int(c, &in.Width, math.MaxInt32)
	})
	i := 0
	codec.Slice(c, &e.encoders, func(enc *encoder) {
		c.Require(i < len(e.inputs), mismatch)
		if c.Err() != nil {
			return
		}
		codec.Slice(c, &enc.warps, func(w *warp) { w.code(c) })
		codec.Slice(c, &enc.levels, func(level *int) { codec.Int(c, level, len(e.inputs[i].Levels)) })
		if size := e.inputs[i].size(); size > 1 {
			enc.field.code(c, size)
			c.Floats(&enc.maxAmplitude, &enc.maxResidual)
		}
		i++
	})
	c.Require(i == len(e.inputs), mismatch)
	if c.Reading() {
		e.layOut()
	}
}

func (w *warp) code(c *codec.Coder) {
	codec.Int(c, &w.curve, int(curves))
	c.Floats(&w.unit, &w.centre, &w.scale)
	c.Require(w.unit != 0 && w.scale > 0, "a scale is zero")
}

func (b *basis) code(c *codec.Coder, width int) {
	field := func(f *[]float64) {
		codec.Slice(c, f, c.Float)
		c.Require(len(*f) == width, mismatch)
	}
	field(&b.mean)
	codec.Slice(c, &b.modes, field)
}

func (h *head) codeFrame(c *codec.Coder, width int) {
	var frames []frame // none or one
	if h.frame != nil {
		frames = append(frames, *h.frame)
	}
	codec.Slice(c, &frames, func(f *frame) {
		f.width = width
		c.Floats(&f.first, &f.last, &f.reach, &f.steepness)
		c.Require(len(frames) == 1 && f.valid(), mismatch)
		if c.Reading() && c.Err() == nil {
			h.frame = f
		}
	})
}

func (m *Model) codeHead(c *codec.Coder, h *head, width int) {
	places := 0
	if h.frame != nil {
		width, places = h.frame.size(), 1
	}

	h.basis.code(c, width)
	codec.Slice(c, &h.stacks, func(b *stack) {
		codec.Slice(c, (*[]member)(b), func(mb *member) { m.codeMember(c, mb) })
		c.Require(len(*b) > 0, mismatch)
	})
	c.Require(len(h.stacks) == places+len(h.basis.modes), mismatch)
	if len(h.stacks) == 0 {
		return
	}

	codec.Int(c, &h.lead, len(h.stacks))
	if c.Reading() {
		h.spread = &spreadModel{}
		h.spread.attach(m.points)
	}
	s := h.spread
	s.kernel.Code(c, m.encoding.columns())
	s.warp.code(c)
	c.Floats(&s.floor, &s.gains[epistemic], &s.gains[noise], &s.gains[memberVariance], &s.locality, &s.halfWidth)
	codec.Slice(c, &s.squaredZ, c.Float)
	codec.Slice(c, &s.scales, c.Float)
	codec.Slice(c, &s.sizes, c.Float)
	c.Require(len(s.squaredZ) <= min(len(m.points), maxProcessRows), mismatch)
	c.Require(len(s.scales) == width && len(s.sizes) == width, mismatch)
}

func (m *Model) codeMember(c *codec.Coder, mb *member) {
	var tag int
	if !c.Reading() {
		tag = mb.family.tag
	}
	codec.Int(c, &tag, math.MaxInt32)

	if c.Reading() {
		i := slices.IndexFunc(families, func(f *family) bool { return f.tag == tag })
		c.Require(i >= 0, "it holds an unknown kind of model")
		if c.Err() != nil {
			return
		}
		mb.family, mb.learner = families[i], families[i].empty()
	}

	c.Float(&mb.weight)
	mb.warp.code(c)
	mb.learner.code(c, m)
}
