//go:build cuda

// Package cuda is the body of surtune-cuda: it trains networks and evaluates models on one GPU.
// Importing it ends any process on a machine with no GPU, as package cu does.
package cuda

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/surtune/surtune/internal/gpu/compute"
)

const usage = `surtune starts this program by itself, if it lies beside surtune or on PATH.
It measures the first GPU that CUDA_VISIBLE_DEVICES leaves, and then works for surtune until stdin closes.

Example:
  surtune-cuda serve </dev/null
`

// Main runs the command line of surtune-cuda. It exits if that fails.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != "serve" {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "surtune-cuda:", err)
		os.Exit(1)
	}
}

func serve(in io.Reader, out io.Writer) error {
	d, err := open()
	if err != nil {
		return err
	}
	hello := compute.Hello{Protocol: compute.Protocol, Model: d.model, Speed: d.measure()}
	if err := d.finish(); err != nil {
		return err
	}
	if err := json.NewEncoder(out).Encode(hello); err != nil {
		return err
	}

	requests, replies := gob.NewDecoder(in), gob.NewEncoder(out)
	for {
		var request compute.Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		reply, err := d.answer(request)
		if err != nil {
			return err
		}
		if err := replies.Encode(reply); err != nil {
			return err
		}
	}
}

func (d *device) answer(r compute.Request) (reply compute.Reply, err error) {
	if r.Task != nil {
		reply.Layers, err = d.train(*r.Task)
	} else {
		reply.Values = d.evaluate(r.Parts, r.Points)
	}
	return reply, errors.Join(err, d.finish())
}
