// Networks. A layer's values have a row for each unit and a place in it for each
// example, so that neighbouring threads read neighbouring memory. Its parameters
// have a row for each input, and then one for the biases.
#include "common.cuh"

// layer computes Tile units for one example, so that it reads each input once for all of them.
template <int Tile>
__device__ inline void layer(float *__restrict__ out, const float *__restrict__ in, const float *__restrict__ parameters,
		const float *__restrict__ targets, long rows, int inputs, int units, bool hidden) {
	const long row = thread_row();
	const int first = thread_column() * Tile;
	if (row >= rows)
		return;

	float sums[Tile] = {};
#pragma unroll 8
	for (int i = 0; i < inputs; i++) {
		const float x = in[i * rows + row], *weights = parameters + i * units + first;
		for (int t = 0; t < Tile; t++)
			if (first + t < units)
				sums[t] += x * weights[t];
	}

	for (int t = 0; t < Tile; t++)
		if (first + t < units) {
			const long at = (first + t) * rows + row;
			const float z = sums[t] + parameters[inputs * units + first + t];
			out[at] = hidden ? (z + sqrtf(z * z + 0.25f)) / 2 : targets ? z - targets[at] : z;
		}
}

// predict_layer suits many rows. A column of threads takes eight units.
KERNEL predict_layer(float *out, const float *in, const float *parameters, long rows, long inputs, long units, long hidden) {
	layer<8>(out, in, parameters, nullptr, rows, inputs, units, hidden);
}

// train_layer suits few rows. The last layer has targets, and gives its residuals.
KERNEL train_layer(float *out, const float *in, const float *parameters, const float *targets, long rows, long inputs,
		long units) {
	layer<1>(out, in, parameters, targets, rows, inputs, units, !targets);
}

// take_inputs turns the first columns of points into a first layer's inputs.
KERNEL take_inputs(float *inputs, const double *points, long rows, long width) {
	const long row = thread_row();
	if (row < rows)
		inputs[thread_column() * rows + row] = points[row * width + thread_column()];
}

// add_member adds one member's share to the mean of an ensemble.
KERNEL add_member(double *values, long stride, long rows, const float *outputs, long members) {
	const long row = thread_row();
	if (row < rows)
		values[row * stride] += (double)outputs[row] / members;
}

// take_batch gathers the examples that order names. Each is its inputs and then its targets.
KERNEL take_batch(float *batch, const float *examples, const int *order, long rows, long width) {
	const long row = thread_row();
	if (row < rows)
		batch[thread_column() * rows + row] = examples[order[row] * width + thread_column()];
}

// pass_back takes the slopes of a layer's units to the hidden units before it, whose values are in.
KERNEL pass_back(float *__restrict__ before, const float *__restrict__ slopes, const float *__restrict__ in,
		const float *__restrict__ parameters, long rows, long units) {
	const long row = thread_row(), input = thread_column();
	if (row >= rows)
		return;

	float sum = 0;
#pragma unroll 16
	for (int j = 0; j < units; j++)
		sum += slopes[j * rows + row] * parameters[input * units + j];
	const float y = in[input * rows + row];
	before[input * rows + row] = sum * (y * y / (y * y + 0.0625f));
}

struct alignas(16) Four { float a, b, c, d; };

// dot gives the sum of x times y, or the sum of x if y is null.
__device__ inline float dot(const float *__restrict__ x, const float *__restrict__ y, int n) {
	float sum = 0;
	if (n % 4 != 0) {
		for (int i = 0; i < n; i++)
			sum += x[i] * (y ? y[i] : 1);
		return sum;
	}
	// Each thread reads a row of its own, which costs the same for four numbers as for one.
#pragma unroll 8
	for (int i = 0; i < n / 4; i++) {
		const Four p = ((const Four *)x)[i], q = y ? ((const Four *)y)[i] : Four{1, 1, 1, 1};
		sum += p.a * q.a + p.b * q.b + p.c * q.c + p.d * q.d;
	}
	return sum;
}

struct Moments { float mean, square; };

// adam_step moves one parameter, as package train does. A thread's row is a unit, and its column an input.
KERNEL adam_step(float *parameters, Moments *moments, const float *slopes, const float *in, long rows, long inputs,
		long units, double size, double keep) {
	const long unit = thread_row(), input = thread_column(), at = input * units + unit;
	if (unit >= units)
		return;

	const bool bias = input == inputs;
	const float gradient = dot(slopes + unit * rows, bias ? nullptr : in + input * rows, rows);
	const Moments m = {
		0.9f * moments[at].mean + 0.1f * gradient + 1e-20f,
		0.99f * moments[at].square + 0.01f * gradient * gradient + 1e-16f,
	};
	moments[at] = m;
	parameters[at] = (bias ? 1 : (float)keep) * parameters[at] - (float)size * m.mean / sqrtf(m.square);
}
