// One step of the heat equation. A block loads its tile, with a rim of one
// point, into shared memory. Each thread then updates `rows` points of a column.
#ifdef __CUDACC__
extern "C"
#endif
__global__ void step(float *next, const float *u, int n, int rows) {
	extern __shared__ float tile[];
	const int width = blockDim.x + 2, height = blockDim.y * rows + 2;
	const int left = (int)(blockIdx.x * blockDim.x), top = (int)(blockIdx.y * blockDim.y) * rows;

	for (int j = threadIdx.y; j < height && top + j < n; j += blockDim.y)
		for (int i = threadIdx.x; i < width && left + i < n; i += blockDim.x)
			tile[j * width + i] = u[(top + j) * n + left + i];
	__syncthreads();

	const int i = threadIdx.x + 1;
	for (int j = threadIdx.y * rows + 1, end = j + rows; j < end && top + j < n - 1 && left + i < n - 1; j++) {
		const float *at = &tile[j * width + i];
		next[(top + j) * n + left + i] = at[0] + 0.2f * (at[-1] + at[1] + at[-width] + at[width] - 4 * at[0]);
	}
}
