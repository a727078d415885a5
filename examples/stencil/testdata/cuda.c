/* A stand-in for libcuda.so.1 that runs the example's kernel on the CPU, one
 * thread at a time. It tests the indices and the driver calls, and not the PTX. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct { unsigned x, y; } blockDim, blockIdx, threadIdx;
static int loading;
float tile[12288];

/* Every thread runs as far as the barrier, and then again from the start. */
#define __syncthreads() if (loading) return
#define __global__ static
#define __shared__
#include "../gpu/step.cu"

int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuCtxCreate_v2(void **context, unsigned flags, int device) { *context = tile; return 0; }
int cuModuleLoadData(void **module, const char *ptx) { *module = tile; return strstr(ptx, ".entry step(") ? 0 : 218; }
int cuModuleGetFunction(void **f, void *module, const char *name) { *f = tile; return strcmp(name, "step") ? 500 : 0; }
int cuMemAlloc_v2(void **p, size_t size) { return (*p = malloc(size)) ? 0 : 2; }
int cuMemFree_v2(void *p) { free(p); return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }

int cuLaunchKernel(void *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
		unsigned shared, void *stream, void **args, void **extra) {
	if (bx * by > 1024 || shared > sizeof tile)
		return 1;
	blockDim.x = bx, blockDim.y = by;
	for (blockIdx.y = 0; blockIdx.y < gy; blockIdx.y++)
		for (blockIdx.x = 0; blockIdx.x < gx; blockIdx.x++) {
			for (unsigned i = 0; i < shared / 4; i++)
				tile[i] = NAN; /* so that reading what was not loaded shows */
			for (loading = 1; loading >= 0; loading--)
				for (threadIdx.y = 0; threadIdx.y < by; threadIdx.y++)
					for (threadIdx.x = 0; threadIdx.x < bx; threadIdx.x++)
						step(*(float **)args[0], *(float **)args[1], *(int *)args[2], *(int *)args[3]);
		}
	return 0;
}
