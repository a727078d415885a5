// Boosted trees, as package offload describes them. A thread takes one point.
#include "common.cuh"

struct Node { int column, right; float value; };

KERNEL forest_sum(double *values, long stride, long rows, const double *points, long width, const Node *nodes,
		const int *roots, long trees) {
	const long row = thread_row();
	if (row >= rows)
		return;

	const double *point = points + row * width;
	double sum = 0;
	for (int t = 0; t < trees; t++) {
		const Node *root = nodes + roots[t], *node = root;
		while (node->right != 0)
			node = (float)point[node->column] <= node->value ? node + 1 : root + node->right;
		sum += node->value;
	}
	values[row * stride] = sum;
}
