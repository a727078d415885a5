// The one module that surtune-cuda loads.
#include "forest.cuh"
#include "network.cuh"
#include "process.cuh"
#include "speed.cuh"
