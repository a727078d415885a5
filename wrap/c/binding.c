/* The entries into Go, each between host_leave and host_return. */
#include "binding.h"

#include <stdlib.h>

#include "_cgo_export.h"
#include "host.h"
#include "surtune.h"

#define ENTER(type, if_forked, call) \
	struct host_state saved; \
	if (!host_leave(&saved)) { \
		return if_forked; \
	} \
	type result = call; \
	host_return(&saved); \
	return result

#define GIVE_CODE(call) ENTER(int, SURTUNE_FORKED, call)
#define GIVE_JOB(call) ENTER(surtune_handle, -SURTUNE_FORKED, call)

int surtune_app_describe(struct surtune_subject *subject) { GIVE_CODE(appDescribe(subject)); }

int surtune_app_open(struct surtune_subject *subject, struct surtune_opened *opened) {
	GIVE_CODE(appOpen(subject, opened));
}

int surtune_app_gradient(surtune_handle app, double *inputs, double *weights, double *outputs, double *gradient) {
	GIVE_CODE(appGradient(app, inputs, weights, outputs, gradient));
}

int surtune_app_sync(surtune_handle app) { GIVE_CODE(appSync(app)); }

int surtune_app_close(surtune_handle app) { GIVE_CODE(appClose(app)); }

surtune_handle surtune_job_call(surtune_handle app, double *inputs, double *outputs, double *bounds) {
	GIVE_JOB(jobCall(app, inputs, outputs, bounds));
}

surtune_handle surtune_job_sweep(surtune_handle app, int runs) { GIVE_JOB(jobSweep(app, runs)); }

surtune_handle surtune_job_tune(surtune_handle app, int trials, double *inputs) {
	GIVE_JOB(jobTune(app, trials, inputs));
}

int surtune_job_wait(surtune_handle job, double *inputs, double *knobs) { GIVE_CODE(jobWait(job, inputs, knobs)); }

int surtune_job_report(surtune_handle job, double *outputs, double seconds, char *failure) {
	GIVE_CODE(jobReport(job, outputs, seconds, failure));
}

int surtune_job_end(surtune_handle job, double *outputs, double *bounds, int *source) {
	GIVE_CODE(jobEnd(job, outputs, bounds, source));
}

/* A surtune_blocks pointer is its handle. */

static int open_blocks(struct surtune_subject *subject, const double *inputs, surtune_handle *handle) {
	GIVE_CODE(blocksOpen(subject, (double *)inputs, handle));
}

int surtune_blocks_open(const char *name, const char *version, const char *spec, const int *lengths,
                        const double *inputs, surtune_blocks **blocks) {
	struct surtune_subject subject = {name, version, spec, lengths, NULL};
	surtune_handle handle = 0;
	int code = open_blocks(&subject, inputs, blocks ? &handle : NULL);
	if (blocks) {
		*blocks = (surtune_blocks *)(intptr_t)handle;
	}
	return code;
}

int surtune_blocks_next(surtune_blocks *blocks, double *knobs) { GIVE_CODE(blocksNext((intptr_t)blocks, knobs)); }

int surtune_blocks_report(surtune_blocks *blocks, const double *outputs, int *redo) {
	GIVE_CODE(blocksReport((intptr_t)blocks, (double *)outputs, redo));
}

int surtune_blocks_close(surtune_blocks *blocks) { GIVE_CODE(appClose((intptr_t)blocks)); }

/* A program that ends with apps still open loses none of their runs. */
static int close_all(void) { GIVE_CODE(closeAll()); }

static void at_exit(void) { close_all(); }

void close_at_exit(void) { atexit(at_exit); }
