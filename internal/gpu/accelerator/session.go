package accelerator

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/surtune/surtune/gpu"
	"github.com/surtune/surtune/internal/gpu/child"
	"github.com/surtune/surtune/internal/gpu/compute"
	"github.com/surtune/surtune/internal/models/network"
	"github.com/surtune/surtune/internal/models/offload"
)

const programName = "surtune-cuda"

// patience bounds a wait for the program, beyond the time that one core would need for the same work.
var patience = 30 * time.Second

// session is a running surtune-cuda, which holds one GPU and does one thing at a time.
type session struct {
	speed    Speed
	program  *child.Program
	requests *gob.Encoder
	replies  *gob.Decoder
}

// openSession starts the program on a GPU, and checks that GPU against the CPU.
func openSession(path, deviceID string) (*session, error) {
	program, err := child.Start(path, gpu.Confine(os.Environ(), []string{deviceID}), "serve")
	if err != nil {
		return nil, err
	}

	s := &session{program: program, requests: gob.NewEncoder(program.Input), replies: gob.NewDecoder(program.Output)}
	err = s.greet()
	if err == nil {
		err = s.checkTraining()
	}
	if err != nil {
		program.End()
		return nil, err
	}
	return s, nil
}

func (s *session) greet() error {
	line, err := s.program.Line(patience)
	if err != nil {
		return err
	}

	var hello compute.Hello
	if json.Unmarshal([]byte(line), &hello) != nil {
		// Package cu prints its own line if the driver does not start. The cause comes last.
		return fmt.Errorf("the CUDA driver does not start: %s", line[strings.LastIndexByte(line, ' ')+1:])
	}
	if hello.Protocol != compute.Protocol {
		return errors.New(programName + " is from another release; install the programs together")
	}
	s.speed = hello.Speed
	return nil
}

// ask sends a request that would cost the CPU so much work.
func (s *session) ask(request compute.Request, work float64) (reply compute.Reply, err error) {
	s.program.Allow(patience + time.Duration(work/coreFlops)*time.Second)
	err = s.requests.Encode(request)
	if err == nil {
		err = s.replies.Decode(&reply)
	}
	if err != nil {
		return reply, s.program.Explain(err)
	}
	return reply, nil
}

// train gives layers that fit the task and are finite.
func (s *session) train(t network.Task) ([]network.Layer, error) {
	reply, err := s.ask(compute.Request{Task: &t}, trainingWork(t))
	if err != nil {
		return nil, err
	}

	n, err := network.New(reply.Layers)
	if err != nil || n.Inputs() != t.X.Cols || n.Outputs() != t.Y.Cols {
		return nil, errors.New("it trained a network that cannot be used")
	}
	return reply.Layers, nil
}

// evaluate gives values of which each request's have been checked against the CPU's.
func (s *session) evaluate(parts []offload.Part, points offload.Rows) (offload.Rows, error) {
	// A request and its reply hold about this many numbers, which bounds their memory.
	const requestNumbers = 1 << 24

	values := offload.Rows{Width: len(parts), Data: make([]float64, 0, points.Len()*len(parts))}
	step := 1 + requestNumbers/(points.Width+len(parts))
	for first := 0; first < points.Len(); first += step {
		some := points.Slice(first, min(first+step, points.Len()))
		reply, err := s.ask(compute.Request{Parts: parts, Points: some}, evaluationWork(parts, some))
		if err == nil {
			err = checkValues(parts, some, reply.Values)
		}
		if err != nil {
			return offload.Rows{}, err
		}
		values.Data = append(values.Data, reply.Values.Data...)
	}
	return values, nil
}
