/* A host program that checks one behaviour of the library, named by its argument. */
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <surtune.h>

#define EXPECT(condition) \
	if (!(condition)) { \
		fprintf(stderr, "line %d: %s; last message: %s\n", __LINE__, #condition, surtune_message()); \
		exit(1); \
	}

static const char spec[] =
	"inputs: {x: {range: [0, 1]}, side: {choices: [left, right]}}\n"
	"outputs: {y: {tolerance: 0.05}, pair: {tolerance: 0.05}}\n"
	"require: [y < 50]\n";
static const int lengths[] = {1, 2};

static int line(const double *inputs, const double *knobs, double *outputs, void *runs) {
	(void)knobs;
	__atomic_add_fetch((int *)runs, 1, __ATOMIC_RELAXED);
	outputs[0] = 3 * inputs[0] + inputs[1], outputs[1] = inputs[0], outputs[2] = 2 - inputs[0];
	return inputs[0] < 0 ? 7 : 0;
}

static int runs;

static surtune_app *wrapped(void) {
	surtune_app *app;
	EXPECT(surtune_wrap("line", "1", spec, lengths, line, &runs, &app) == SURTUNE_OK);
	return app;
}

static int says(const char *words) { return strstr(surtune_message(), words) != NULL; }

static void errors(void) {
	surtune_app *app;
	EXPECT(surtune_wrap("line", "1", "outputs: {y: {}}\ninputs: {x: {rang: [0, 1]}}", NULL, line, NULL, &app) == SURTUNE_BAD_CALL);
	EXPECT(says("line:2") && says("rang") && app == NULL);
	EXPECT(surtune_wrap("line", NULL, spec, NULL, line, NULL, &app) == SURTUNE_BAD_CALL && says("version"));
	EXPECT(surtune_wrap(NULL, "1", spec, NULL, line, NULL, &app) == SURTUNE_BAD_CALL);
	EXPECT(surtune_wrap("line", "1", spec, NULL, NULL, NULL, &app) == SURTUNE_BAD_CALL);
	EXPECT(surtune_wrap("line", "1", spec, (int[]){1, 0}, line, NULL, &app) == SURTUNE_BAD_CALL && says("pair"));
	EXPECT(surtune_open("absent.yaml", NULL, &app) == SURTUNE_BAD_CALL && says("absent.yaml"));

	double out[3], slopes[2];
	EXPECT(surtune_call(NULL, out, out, NULL, NULL) == SURTUNE_BAD_CALL);
	EXPECT(surtune_sweep(NULL, 1) == SURTUNE_BAD_CALL);
	EXPECT(surtune_blocks_next(NULL, out) == SURTUNE_BAD_CALL);

	app = wrapped();
	EXPECT(surtune_call(app, NULL, out, NULL, NULL) == SURTUNE_BAD_CALL);
	EXPECT(surtune_call(app, (double[]){0.5, 2}, out, NULL, NULL) == SURTUNE_BAD_CALL && says("side"));
	EXPECT(surtune_call(app, (double[]){NAN, 0}, out, NULL, NULL) == SURTUNE_BAD_CALL && runs == 0);
	EXPECT(surtune_call(app, (double[]){-1, 0}, out, NULL, NULL) == SURTUNE_FAILED && says("returned 7"));
	EXPECT(isnan(out[0]));
	EXPECT(surtune_call(app, (double[]){20, 0}, out, NULL, NULL) == SURTUNE_INVALID && says("y < 50") && out[0] == 60);
	EXPECT(surtune_gradient(app, (double[]){0.5, 0}, (double[]){1, 0, 0}, out, slopes) == SURTUNE_REFUSED);
	EXPECT(surtune_tune(app, 5, NULL) == SURTUNE_BAD_CALL && says("no knobs"));

	pid_t child = fork();
	if (child == 0) {
		exit(surtune_call(app, (double[]){0.5, 0}, out, NULL, NULL));
	}
	int status;
	EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == SURTUNE_FORKED);
	EXPECT(surtune_close(app) == SURTUNE_OK);
}

static volatile sig_atomic_t ticks, elsewhere;
static sigjmp_buf recovery;

/* It needs more stack than Go code has, and notes whether it runs on a thread of the library's. */
static void tick(int signal) {
	volatile char deep[1 << 16];
	memset((char *)deep, signal, sizeof deep);
	ticks++, elsewhere |= gettid() != getpid();
}

static void recover(int signal) { siglongjmp(recovery, signal); }

/* A host with a timer, a handler of faults and trapped arithmetic is answered, and keeps all three. */
static void answers(void) {
	signal(SIGALRM, tick);
	signal(SIGSEGV, recover);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
	feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);

	surtune_app *app = wrapped();
	EXPECT(surtune_sweep(app, 100) == SURTUNE_OK && runs == 100);
	int answered = 0, source;
	double out[3], bounds[3], slopes[2];
	for (int i = 0; i < 20000; i++) {
		double x = 0.05 + 0.9 * fmod(i * 0.6180339887, 1), side = i % 2;
		EXPECT(surtune_call(app, (double[]){x, side}, out, bounds, &source) == SURTUNE_OK);
		EXPECT(fabs(out[0] - 3 * x - side) < 0.05 && fabs(out[2] - 2 + x) < 0.05);
		EXPECT((source == SURTUNE_FROM_SURROGATE) == (bounds[0] > 0));
		answered += source == SURTUNE_FROM_SURROGATE;
	}
	EXPECT(answered > 15000 && runs == 20100 - answered);
	EXPECT(surtune_gradient(app, (double[]){0.5, 0}, (double[]){1, 0, 1}, out, slopes) == SURTUNE_OK);
	EXPECT(fabs(slopes[0] - 2) < 0.2);

	EXPECT(ticks > 0 && !elsewhere && fegetexcept() == (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
	if (sigsetjmp(recovery, 1) == 0) {
		raise(SIGSEGV);
		EXPECT(0);
	}
}

/* It leaves the app open, for the end of the program to write its runs. */
static void unclosed(void) {
	surtune_app *app = wrapped();
	double out[3];
	for (int i = 0; i < 5; i++) {
		EXPECT(surtune_call(app, (double[]){i / 5.0, 0}, out, NULL, NULL) == SURTUNE_OK);
	}
}

static void program(void) {
	surtune_app *app;
	double out[2];
	int source;
	signal(SIGCHLD, SIG_IGN);
	EXPECT(surtune_open("mask.yaml", NULL, &app) == SURTUNE_OK);
	EXPECT(surtune_call(app, (double[]){0.25}, out, NULL, &source) == SURTUNE_OK && source == SURTUNE_FROM_RUN);
	EXPECT(out[0] == 0.25 && out[1] == 0);
	EXPECT(surtune_call(app, (double[]){0.25}, out, NULL, &source) == SURTUNE_OK && source == SURTUNE_FROM_CACHE);
	EXPECT(surtune_call(app, (double[]){1}, out, NULL, &source) == SURTUNE_FAILED && isnan(out[0]));
	EXPECT(surtune_close(app) == SURTUNE_OK);
}

int main(int argc, char **argv) {
	const struct {
		const char *name;
		void (*check)(void);
	} checks[] = {{"errors", errors}, {"answers", answers}, {"unclosed", unclosed}, {"program", program}};

	for (size_t i = 0; argc > 1 && i < sizeof checks / sizeof *checks; i++) {
		if (strcmp(argv[1], checks[i].name) == 0) {
			checks[i].check();
			return 0;
		}
	}
	return 2;
}
