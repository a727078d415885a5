//go:build cuda

// Command surtune-cuda trains and predicts for surtune on an NVIDIA GPU. It is apart from
// surtune-gpu because it takes a CUDA toolkit to build, and cannot even load without a driver.
package main

import "github.com/surtune/surtune/internal/gpu/cuda"

func main() { cuda.Main() }
