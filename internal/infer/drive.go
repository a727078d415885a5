package infer

import "context"

// Drive makes a whole study of a simulator that is a function, which gives nil
// where it fails. The others are runs that were made before.
func (p *Problem) Drive(ctx context.Context, simulate func(point []float64) []float64, others []Run, budget int) (*Conclusion, History, error) {
	h := History{Others: others}
	for {
		requests, err := p.Next(ctx, h, budget, 1)
		if err != nil {
			return nil, h, err
		}
		if len(requests) == 0 {
			c, err := p.Conclude(ctx, h)
			return c, h, err
		}
		for _, r := range requests {
			point := p.Point(r.Values, r.Condition)
			h.Own = append(h.Own, Run{point, simulate(point), r.Role == Check})
		}
	}
}
