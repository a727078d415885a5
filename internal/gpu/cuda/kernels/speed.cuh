// Kernels that only measure a GPU.
#include "common.cuh"

// spin makes 16 operations a round, in eight chains that do not wait for one another.
template <typename T> __device__ inline void spin(double *sink, long rounds) {
	T x[8];
	for (int c = 0; c < 8; c++)
		x[c] = thread_row() + c;
#pragma unroll 16
	for (int r = 0; r < (int)rounds; r++)
		for (int c = 0; c < 8; c++)
			x[c] = x[c] * (T)0.999 + (T)0.001;

	// The sum is never negative, which the compiler cannot know.
	const T sum = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
	if (sum < 0)
		*sink = sum;
}

KERNEL spin_single(double *sink, long rounds) { spin<float>(sink, rounds); }
KERNEL spin_double(double *sink, long rounds) { spin<double>(sink, rounds); }
