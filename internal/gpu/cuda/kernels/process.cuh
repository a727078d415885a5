// Gaussian processes, as package offload describes them. A thread takes one point.
#include "common.cuh"

struct Term { long axes, root; double polynomial[4]; };

// Covariance is an offload.Kernel, with the coordinates of the points in place of its projection.
struct Covariance {
	const Term *terms;
	const double *centres;
	const double *coordinates; // a row for each axis
	long term_count, centre_count, axes;

	// squared_distance is that of a point from a centre, along some axes.
	__device__ double squared_distance(long row, long rows, int centre, int first, int end) const {
		double sum = 0;
		for (int a = first; a < end; a++) {
			const double d = coordinates[a * rows + row] - centres[centre * axes + a];
			sum += d * d;
		}
		return sum;
	}

	__device__ double between(long row, long rows, int centre) const {
		double sum = 0;
		for (int t = 0, first = 0; t < term_count; first += terms[t++].axes) {
			const double squared = squared_distance(row, rows, centre, first, first + terms[t].axes);
			const double s = fmin(terms[t].root ? sqrt(squared) : squared, 100.0), *c = terms[t].polynomial;
			sum += exp(-s) * (c[0] + s * (c[1] + s * (c[2] + s * c[3])));
		}
		return sum;
	}
};

// project gives the points' coordinates. A column of threads takes one axis.
KERNEL project(double *coordinates, const double *points, const double *projection, long rows, long width) {
	const long row = thread_row(), axis = thread_column();
	if (row >= rows)
		return;

	double sum = 0;
	for (int c = 0; c < width; c++)
		if (const double weight = projection[axis * width + c])
			sum += weight * points[row * width + c];
	coordinates[axis * rows + row] = sum;
}

KERNEL process_mean(double *values, long stride, long rows, const Covariance *covariance, const double *weights) {
	const long row = thread_row();
	if (row >= rows)
		return;

	const Covariance k = *covariance;
	double sum = 0;
	for (int i = 0; i < k.centre_count; i++)
		sum += weights[i] * k.between(row, rows, i);
	values[row * stride] = sum;
}

// process_variance solves by forward substitution, Block unknowns at a time, so that it reads each earlier
// one once for all of them. solved has a row for each centre. factor is followed by Block spare numbers.
KERNEL process_variance(double *values, long stride, long rows, const Covariance *covariance,
		const double *__restrict__ factor, double prior, double *__restrict__ solved) {
	const int Block = 16;
	const long row = thread_row();
	if (row >= rows)
		return;

	const Covariance k = *covariance;
	const int n = k.centre_count;
	double explained = 0;
	for (int first = 0; first < n; first += Block) {
		double known[Block] = {};
		for (int i = 0; i < first; i++) {
			const double v = solved[i * rows + row];
#pragma unroll
			for (int t = 0; t < Block; t++)
				known[t] += factor[i * n + first + t] * v;
		}
#pragma unroll
		for (int t = 0; t < Block; t++) {
			const int i = first + t;
			if (i >= n)
				break;
			const double v = (k.between(row, rows, i) - known[t]) / factor[i * n + i];
			solved[i * rows + row] = v;
			explained += v * v;
#pragma unroll
			for (int later = t + 1; later < Block; later++)
				known[later] += factor[i * n + first + later] * v;
		}
	}
	values[row * stride] = fmax(prior - explained, 0.0);
}

// nearest_sum keeps the nearest centres in order. Of two that are as near, the earlier comes first.
KERNEL nearest_sum(double *values, long stride, long rows, const Covariance *covariance, const double *centre_values,
		const double *weights, long count, double base) {
	const int MaxNearest = 16;
	const long row = thread_row();
	if (row >= rows)
		return;

	const Covariance k = *covariance;
	double distances[MaxNearest];
	int nearest[MaxNearest], found = 0;
	for (int i = 0; i < k.centre_count; i++) {
		const double d = k.squared_distance(row, rows, i, 0, k.axes);
		if (found == count && d >= distances[found - 1])
			continue;
		found += found < count;
		int j = found - 1;
		for (; j > 0 && distances[j - 1] > d; j--)
			distances[j] = distances[j - 1], nearest[j] = nearest[j - 1];
		distances[j] = d, nearest[j] = i;
	}

	for (int j = 0; j < found; j++)
		base += weights[j] * centre_values[nearest[j]];
	values[row * stride] = base;
}
