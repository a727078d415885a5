// Package clustercmd has the commands under "Use many machines": serve, worker,
// submit, queue, logs, cancel, fetch, gc and user.
package clustercmd
