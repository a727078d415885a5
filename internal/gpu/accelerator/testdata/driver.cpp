// A stand-in for libcuda.so.1 that runs the kernels' own source on the CPU, one thread after another.
// Fresh memory holds NaN, and a write just past an allocation is reported when that is freed.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>

static struct { unsigned x, y; } blockDim, blockIdx, threadIdx;
#define __global__
#define __device__
#include "../../cuda/kernels/all.cu"

template <typename... A, size_t... I>
static void call(void (*kernel)(A...), void **arguments, std::index_sequence<I...>) {
	static_assert(((sizeof(A) == 8) && ...), "package cu passes eight bytes for each argument");
	kernel(*(A *)arguments[I]...);
}

template <typename... A> static void call(void (*kernel)(A...), void **arguments) {
	call(kernel, arguments, std::index_sequence_for<A...>());
}

using Thread = void (*)(void **);
#define ENTRY(name) {#name, [](void **arguments) { call(name, arguments); }}
static const std::map<std::string, Thread> kernels = {
	ENTRY(predict_layer), ENTRY(train_layer), ENTRY(take_inputs), ENTRY(add_member), ENTRY(take_batch),
	ENTRY(pass_back), ENTRY(adam_step), ENTRY(project), ENTRY(process_mean), ENTRY(process_variance),
	ENTRY(nearest_sum), ENTRY(forest_sum), ENTRY(spin_single), ENTRY(spin_double),
};

enum { Success = 0, InvalidValue = 1, OutOfMemory = 2, NotFound = 500, IllegalAddress = 700 };
const size_t Guard = 256;
static std::map<void *, size_t> sizes;

extern "C" {
int cuInit(unsigned) { return Success; }
int cuDeviceGet(int *device, int index) { *device = index; return Success; }
int cuDeviceGetName(char *name, int size, int) { snprintf(name, size, "Stand-in"); return Success; }
int cuCtxCreate_v2(void **context, unsigned, int) { *context = &sizes; return Success; }
int cuCtxSynchronize() { return Success; }
int cuModuleLoadData(void **module, const void *) { *module = &sizes; return Success; }
int cuMemsetD8_v2(void *to, unsigned char value, size_t size) { memset(to, value, size); return Success; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return Success; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return Success; }
int cuMemcpyDtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return Success; }

int cuModuleGetFunction(Thread *thread, void *, const char *name) {
	if (!kernels.count(name))
		return NotFound;
	*thread = kernels.at(name);
	return Success;
}

int cuMemAlloc_v2(void **memory, size_t size) {
	if (size == 0)
		return InvalidValue;
	if (!(*memory = malloc(size + Guard)))
		return OutOfMemory;
	memset(*memory, 0xff, size + Guard);
	sizes[*memory] = size;
	return Success;
}

int cuMemFree_v2(unsigned char *memory) {
	for (size_t i = 0; i < Guard; i++)
		if (memory[sizes.at(memory) + i] != 0xff)
			return IllegalAddress;
	free(memory);
	return Success;
}

// It takes the threads from last to first, which shows a kernel that relies on their order.
int cuLaunchKernel(Thread thread, unsigned gx, unsigned gy, unsigned, unsigned bx, unsigned, unsigned, unsigned, void *,
		void **arguments, void **) {
	if (gx == 0 || gy == 0 || gy > 65535)
		return InvalidValue;
	blockDim.x = bx;
	for (blockIdx.y = gy; blockIdx.y-- > 0;)
		for (blockIdx.x = gx; blockIdx.x-- > 0;)
			for (threadIdx.x = bx; threadIdx.x-- > 0;)
				thread(arguments);
	return Success;
}
}
