/* Prints the median seconds of an answered call of the borehole function. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <surtune.h>

enum { CALLS = 20000, INPUTS = 8 };

static int flow(const double *x, const double *knobs, double *y, void *data) {
	double spread = log(x[1] / x[0]);
	y[0] = 2 * M_PI * x[2] * (x[3] - x[5]) / (spread * (1 + 2 * x[6] * x[2] / (spread * x[0] * x[0] * x[7]) + x[2] / x[4]));
	return 0;
}

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

/* Its arguments are the version and the spec. It reads the inputs as doubles from stdin. */
int main(int argc, char **argv) {
	static double inputs[CALLS][INPUTS], times[CALLS];
	surtune_app *app;
	if (fread(inputs, sizeof inputs, 1, stdin) != 1 || surtune_wrap("borehole", argv[1], argv[2], NULL, flow, NULL, &app)) {
		fprintf(stderr, "%s\n", surtune_message());
		return 1;
	}

	int answered = 0, source;
	for (int i = 0; i < CALLS; i++) {
		double output, bound, began = now();
		surtune_call(app, inputs[i], &output, &bound, &source);
		times[answered] = now() - began;
		answered += source == SURTUNE_FROM_SURROGATE;
	}

	qsort(times, answered, sizeof *times, ascending);
	printf("%g\n", times[answered / 2]);
	return answered == 0;
}
