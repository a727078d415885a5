/* The layer below surtune.h, on which that and the Python package are built.
 * It is not installed, and may change from release to release.
 *
 * Work that needs the host's function is a job, which the host drives:
 *
 *     while ((step = surtune_job_wait(job, inputs, knobs)) != SURTUNE_ENDED)
 *         if (step == SURTUNE_RUN) { ...; surtune_job_report(job, outputs, seconds, NULL); }
 *     code = surtune_job_end(job, outputs, bounds, &source);
 */
#ifndef SURTUNE_BINDING_H
#define SURTUNE_BINDING_H

#include <stdint.h>

/* Stands for an app, blocks or a job. No handle is 0. */
typedef int64_t surtune_handle;

/* What surtune_job_wait gives, unless it is an error code. */
enum surtune_step {
	SURTUNE_WAITING = -1, /* nothing has happened for a moment; ask again */
	SURTUNE_RUN = -2,
	SURTUNE_ENDED = -3
};

/* A function, or if spec is NULL the program whose spec lies at name. */
struct surtune_subject {
	const char *name, *version, *spec;
	const int *lengths;
	/* The file that holds a function, or the surtune command for a program. NULL finds either. */
	const char *file;
};

/* What is opened, with the lengths of its arrays. */
struct surtune_opened {
	surtune_handle handle;
	int inputs, knobs, outputs;
};

/* This leaves JSON for surtune_message. */
int surtune_app_describe(struct surtune_subject *subject);

/* With outputs NULL, the call of a program leaves its record as JSON, however its run has ended. */
int surtune_job_end(surtune_handle job, double *outputs, double *bounds, int *source);

int surtune_app_open(struct surtune_subject *subject, struct surtune_opened *opened);
int surtune_app_gradient(surtune_handle app, double *inputs, double *weights, double *outputs, double *gradient);
int surtune_app_sync(surtune_handle app);
int surtune_app_close(surtune_handle app);

/* These give a job, or minus an error code. A call that is answered gives 0. */
surtune_handle surtune_job_call(surtune_handle app, double *inputs, double *outputs, double *bounds);
surtune_handle surtune_job_sweep(surtune_handle app, int runs);
surtune_handle surtune_job_tune(surtune_handle app, int trials, double *inputs);

int surtune_job_wait(surtune_handle job, double *inputs, double *knobs);
int surtune_job_report(surtune_handle job, double *outputs, double seconds, char *failure);

#endif
