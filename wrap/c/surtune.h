/* libsurtune: answers a function's or a program's calls from a learned surrogate
 * when the error can be vouched for, and otherwise runs it with tuned knobs.
 *
 * Inputs, knobs and outputs are arrays of doubles in the order of the spec. The values
 * of a field lie one after another. A choice that is not a number is its place in its
 * list, from 0.
 *
 * Every function gives SURTUNE_OK or an error code, and none ends the program.
 * An app may be used by many threads at once, and blocks by one at a time.
 */
#ifndef SURTUNE_H
#define SURTUNE_H

#ifdef __cplusplus
extern "C" {
#endif

enum surtune_code {
	SURTUNE_OK = 0,
	SURTUNE_BAD_CALL = 1,     /* the spec or an argument is at fault, and nothing was run */
	SURTUNE_FAILED = 2,       /* the function or program gave no result */
	SURTUNE_INVALID = 3,      /* its result breaks a limit; the outputs come with it */
	SURTUNE_REFUSED = 4,      /* the surrogate cannot vouch for a gradient's answer */
	SURTUNE_INTERRUPTED = 5,  /* the run was stopped from outside */
	SURTUNE_NOT_RECORDED = 6, /* some runs could not be written to the state folder */
	SURTUNE_FORKED = 7,       /* this process is a fork of the one that loaded the library */
	SURTUNE_FAULT = 8         /* a fault in the library */
};

enum surtune_source {
	SURTUNE_FROM_RUN = 0,
	SURTUNE_FROM_SURROGATE = 1,
	SURTUNE_FROM_CACHE = 2
};

typedef struct surtune_app surtune_app;
typedef struct surtune_blocks surtune_blocks;

/* A function to be wrapped. It gives 0 for success, and runs on the caller's thread. */
typedef int surtune_function(const double *inputs, const double *knobs, double *outputs, void *data);

/* Says what was wrong with this thread's last call that gave an error. */
const char *surtune_message(void);

/* Wraps a function. spec is the text of a spec with no command. Change version whenever
 * the function's results change. lengths has the number of values of each output, or is
 * NULL if each has one. */
int surtune_wrap(const char *name, const char *version, const char *spec, const int *lengths,
                 surtune_function *function, void *data, surtune_app **app);

/* Opens the spec of a program. Its real runs are made by the surtune command. */
int surtune_open(const char *path, const int *lengths, surtune_app **app);

/* Serves a call. bounds, which are 0 for a real result, and source may be NULL.
 * An answer has NaN for each output with no tolerance. */
int surtune_call(surtune_app *app, const double *inputs, double *outputs, double *bounds, int *source);

/* Gives an answer, and the gradient of the weighted sum of its outputs. It makes no run. */
int surtune_gradient(surtune_app *app, const double *inputs, const double *weights, double *outputs,
                     double *gradient);

/* Fills the inputs' ranges with so many runs in all, and learns from them. */
int surtune_sweep(surtune_app *app, int runs);

/* Searches the knobs at these inputs or, if they are NULL, across their ranges. */
int surtune_tune(surtune_app *app, int trials, const double *inputs);

/* Writes the last records, finishes learning that is due, and frees the app. */
int surtune_close(surtune_app *app);

/* Starts to tune one long run from the inside. Its time loop is cut into blocks that each
 * make the same progress. inputs describe the run as a whole, and may be NULL if it has none. */
int surtune_blocks_open(const char *name, const char *version, const char *spec, const int *lengths,
                        const double *inputs, surtune_blocks **blocks);

/* Gives the knobs of the coming block, and starts its clock. */
int surtune_blocks_next(surtune_blocks *blocks, double *knobs);

/* Ends a block. If *redo is not 0, it broke a limit: put the state back and run it again. */
int surtune_blocks_report(surtune_blocks *blocks, const double *outputs, int *redo);

int surtune_blocks_close(surtune_blocks *blocks);

#ifdef __cplusplus
}
#endif

#endif
