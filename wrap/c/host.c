#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>

#include "surtune.h"

extern char **environ;

/* A host's signal handler would overrun the small stacks of Go code. So the runtime's own
 * threads block all signals but faults, and a host thread does while it is inside. */
static sigset_t host_signals, loader_signals;
static int forked;

/* Not _Thread_local: Go needs static thread storage, of which dlopen has little. */
static pthread_key_t message;

static void note_fork(void) { forked = 1; }

/* The runtime starts between these two constructors, and its threads inherit the mask. */
__attribute__((constructor(101))) static void before_runtime(void) {
	const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
	sigfillset(&host_signals);
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
		sigdelset(&host_signals, faults[i]);
	}

	pthread_key_create(&message, free);
	pthread_atfork(NULL, NULL, note_fork);
	pthread_sigmask(SIG_BLOCK, &host_signals, &loader_signals);
}

__attribute__((constructor)) static void after_runtime(void) { pthread_sigmask(SIG_SETMASK, &loader_signals, NULL); }

int host_leave(struct host_state *saved) {
	if (forked) {
		host_tell(strdup("libsurtune does not work after fork(); call it in the first process, or exec a new one"));
		return 0;
	}

	pthread_sigmask(SIG_BLOCK, &host_signals, &saved->signals);
	/* A host may trap invalid arithmetic or round its own way. Go expects neither. */
	feholdexcept(&saved->arithmetic);
	if (fegetround() != FE_TONEAREST) {
		fesetround(FE_TONEAREST);
	}
	return 1;
}

void host_return(const struct host_state *saved) {
	fesetenv(&saved->arithmetic);
	pthread_sigmask(SIG_SETMASK, &saved->signals, NULL);
}

void host_tell(char *text) {
	free(pthread_getspecific(message));
	pthread_setspecific(message, text);
}

const char *surtune_message(void) {
	const char *text = pthread_getspecific(message);
	return text ? text : "";
}

int host_spawn(char **argv, char **env, int stdout_fd, int stderr_fd) {
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, stdout_fd, 1);
	posix_spawn_file_actions_adddup2(&files, stderr_fd, 2);
	posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);

	sigset_t none, pipe;
	sigemptyset(&none);
	sigemptyset(&pipe);
	sigaddset(&pipe, SIGPIPE); /* which Python ignores */
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &pipe);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	pid_t pid;
	int error = posix_spawnp(&pid, argv[0], &files, &attributes, argv, env);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return error ? -error : pid;
}

char **host_environment(void) { return environ; }

const char *host_library_path(void) {
	Dl_info info;
	return dladdr(&forked, &info) ? info.dli_fname : "";
}
