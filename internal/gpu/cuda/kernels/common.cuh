// What all kernels share. A thread works on its own: there is no barrier and no
// shared memory, so the same source runs on a host, one thread after another.
// Every argument has eight bytes, since package cu copies that many.
#pragma once

#define KERNEL extern "C" __global__ void

// A launch has a thread for each row of a batch, in each of several columns.
__device__ inline long thread_row() { return (long)blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_column() { return blockIdx.y; }
