/* What keeps the Go runtime and the host program out of each other's way. */
#ifndef SURTUNE_HOST_H
#define SURTUNE_HOST_H

#include <fenv.h>
#include <signal.h>

/* The host thread's state while it runs Go code. */
struct host_state {
	sigset_t signals;
	fenv_t arithmetic;
};

/* Readies the thread for Go code. It gives 0 in a forked process, where none can run. */
int host_leave(struct host_state *saved);
void host_return(const struct host_state *saved);

/* Sets what surtune_message gives on this thread, and takes over the text. */
void host_tell(char *text);

/* Starts a program from PATH with no signal blocked, and gives its pid or minus errno. */
int host_spawn(char **argv, char **env, int stdout_fd, int stderr_fd);

char **host_environment(void);
const char *host_library_path(void);

#endif
