/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Runs the library's own programs without the calling program seeing a child. */
#ifndef SVMDEV_BASE_SPAWN_H
#define SVMDEV_BASE_SPAWN_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

#define PROCESS_FDS_MAX 8

/* Returns the path of one of those programs, or NULL, for the caller to free. */
char *spawn_path(const char *name);

/* The caller sets the fields down to @secret. All that they point to must last until the wait. */
struct process {
	char *const *argv; /* the first is the path */
	char *const *envp;
	int fds[PROCESS_FDS_MAX + 1]; /* become its descriptors 0, 1 and so on; overwritten */
	int fd_count;
	const struct iovec *inputs; /* the contents of files, which become its next descriptors */
	int input_count;
	bool secret; /* it must never be dumpable; such a process can have no @inputs */

	int copy_fd;
	pid_t parent;
	/* Whether a keeper stands between us and the process: see spawn.c. */
	bool is_kept;
	pid_t keeper; /* or the program itself, if it is not kept */
	char *stacks;
	int error;
	int status;
};

/* Returns 0 or an errno. The process is killed if the calling thread ends. */
int process_start(struct process *process);

/* Returns 0 and sets @process->status as waitpid() does, or returns why the program did not run. */
int process_wait(struct process *process);

#endif
