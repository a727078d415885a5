/* The apps of surtune.h. The host's function is called from here, with no Go code on the stack. */
#include "surtune.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "binding.h"
#include "host.h"

struct surtune_app {
	struct surtune_opened opened;
	surtune_function *function; /* NULL for a program */
	void *data;
};

static int refuse(int code, const char *why) {
	host_tell(strdup(why));
	return code;
}

static int open_app(struct surtune_subject subject, surtune_app opening, surtune_app **app) {
	if (!app) {
		return refuse(SURTUNE_BAD_CALL, "the place for the app is NULL");
	}

	*app = malloc(sizeof **app);
	int code = *app ? surtune_app_open(&subject, &opening.opened) : refuse(SURTUNE_FAULT, "out of memory");
	if (code == SURTUNE_OK) {
		**app = opening;
	} else {
		free(*app);
		*app = NULL;
	}
	return code;
}

int surtune_wrap(const char *name, const char *version, const char *spec, const int *lengths,
                 surtune_function *function, void *data, surtune_app **app) {
	if (!spec || !function) {
		if (app) {
			*app = NULL;
		}
		return refuse(SURTUNE_BAD_CALL, "the spec or the function is NULL");
	}

	struct surtune_subject subject = {name, version, spec, lengths, NULL};
	return open_app(subject, (surtune_app){.function = function, .data = data}, app);
}

int surtune_open(const char *path, const int *lengths, surtune_app **app) {
	struct surtune_subject subject = {.name = path, .lengths = lengths};
	return open_app(subject, (surtune_app){.function = NULL}, app);
}

static surtune_handle handle_of(const surtune_app *app) { return app ? app->opened.handle : 0; }

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* An output that the function leaves unset makes its run invalid. */
static void run(const surtune_app *app, surtune_handle job, double *inputs, double *knobs, double *outputs) {
	for (int i = 0; i < app->opened.outputs; i++) {
		outputs[i] = NAN;
	}

	double began = now();
	int status = app->function(inputs, knobs, outputs, app->data);
	double seconds = now() - began;

	char failure[48];
	snprintf(failure, sizeof failure, "the function returned %d", status);
	surtune_job_report(job, outputs, seconds, status ? failure : NULL);
}

/* Makes the runs that a job asks for, and gives its result. */
static int drive(const surtune_app *app, surtune_handle job, double *outputs, double *bounds, int *source) {
	if (job < 0) {
		return (int)-job;
	}

	const struct surtune_opened *size = &app->opened;
	double *room = calloc((size_t)size->inputs + (size_t)size->knobs + (size_t)size->outputs + 1, sizeof *room);
	for (int step = SURTUNE_WAITING; room && (step == SURTUNE_WAITING || step == SURTUNE_RUN);) {
		double *inputs = room, *knobs = inputs + size->inputs;
		step = surtune_job_wait(job, inputs, knobs);
		if (step == SURTUNE_RUN) {
			run(app, job, inputs, knobs, knobs + size->knobs);
		}
	}

	free(room);
	return surtune_job_end(job, outputs, bounds, source);
}

int surtune_call(surtune_app *app, const double *inputs, double *outputs, double *bounds, int *source) {
	surtune_handle job = surtune_job_call(handle_of(app), (double *)inputs, outputs, bounds);
	if (source) {
		*source = job == 0 ? SURTUNE_FROM_SURROGATE : SURTUNE_FROM_RUN;
	}
	return job == 0 ? SURTUNE_OK : drive(app, job, outputs, bounds, source);
}

int surtune_gradient(surtune_app *app, const double *inputs, const double *weights, double *outputs,
                     double *gradient) {
	return surtune_app_gradient(handle_of(app), (double *)inputs, (double *)weights, outputs, gradient);
}

int surtune_sweep(surtune_app *app, int runs) {
	return drive(app, surtune_job_sweep(handle_of(app), runs), NULL, NULL, NULL);
}

int surtune_tune(surtune_app *app, int trials, const double *inputs) {
	return drive(app, surtune_job_tune(handle_of(app), trials, (double *)inputs), NULL, NULL, NULL);
}

int surtune_close(surtune_app *app) {
	if (!app) {
		return SURTUNE_OK;
	}

	int code = surtune_app_close(app->opened.handle);
	free(app);
	return code;
}
