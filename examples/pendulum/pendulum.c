/* The mean period of 100,000 damped pendulums, most of them answered by a surrogate. */
#include <math.h>
#include <stdio.h>

#include <surtune.h>

static const char spec[] =
	"inputs:\n"
	"  length: {range: [0.5, 4]}\n"
	"  angle: {range: [0.1, 2]}\n"
	"outputs:\n"
	"  period: {tolerance: 1%}\n";

/* Follows the first quarter of a swing. */
static int swing(const double *inputs, const double *knobs, double *outputs, void *data) {
	const double gravity = 9.81, drag = 0.05, step = 1e-5;
	double length = inputs[0], angle = inputs[1], speed = 0, time = 0;
	(void)knobs, (void)data;

	while (angle > 0) {
		speed -= step * (gravity / length * sin(angle) + drag * speed);
		angle += step * speed;
		time += step;
	}
	outputs[0] = 4 * (time - angle / speed);
	return 0;
}

static int fail(void) {
	fprintf(stderr, "%s\n", surtune_message());
	return 1;
}

int main(void) {
	surtune_app *app;
	if (surtune_wrap("pendulum", "1", spec, NULL, swing, NULL, &app) || surtune_sweep(app, 100)) {
		return fail();
	}

	const int calls = 100000;
	int answered = 0, failed = 0;
	double sum = 0;
#pragma omp parallel for reduction(+ : answered, failed, sum)
	for (int i = 0; i < calls; i++) {
		double inputs[] = {1 + 2 * fmod(i * 0.7548776662, 1), 0.3 + 1.5 * fmod(i * 0.5698402910, 1)}, period;
		int source;
		if (surtune_call(app, inputs, &period, NULL, &source)) {
			failed += fail();
		}
		answered += source == SURTUNE_FROM_SURROGATE;
		sum += period;
	}

	printf("mean period %.3f s; %d of %d calls were answered\n", sum / calls, answered, calls);
	return surtune_close(app) ? fail() : failed > 0;
}
