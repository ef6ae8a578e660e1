// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The program must get neither SIGCHLD nor a result of wait() for our processes. A child whose exit
 * signal is 0 causes neither, but execve() sets that signal back to SIGCHLD. So our child is a
 * go-between, the keeper, which never calls execve() and runs the process as a child of its own.
 *
 * The keeper shares our memory, which makes it cheap and spares the program a copy on write. It
 * also shares the calling thread's errno and sanitizer state, so it makes bare system calls only.
 *
 * valgrind allows no such keeper, so under it the process is an ordinary child.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "base/spawn.h"
#include "base/arch/syscall.h"

#define STACK_SIZE 8192UL

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

/* glibc's clone(), by a name that sanitizers do not intercept: they would take it for a fork(). */
int bare_clone(int (*run)(void *), void *stack, int flags, void *data, ...) __asm__("__clone");

static char library_path[PATH_MAX];

/* The loader may know the library by a relative path, and the program may change folder. */
static __attribute__((constructor)) void find_library(void)
{
	Dl_info library;

	if (!dladdr(library_path, &library) || !realpath(library.dli_fname, library_path))
		library_path[0] = '\0';
	dirname(library_path);
}

char *spawn_path(const char *name)
{
	char *path;

	return asprintf(&path, "%s/svmdev/%s", library_path, name) < 0 ? NULL : path;
}

static __bare long close_listed_from(int first)
{
	long folder = bare_syscall(SYS_openat, AT_FDCWD, (long)"/proc/self/fd",
				   O_RDONLY | O_DIRECTORY, 0, 0, 0);
	struct dirent64 entries[4];
	long size;

	if (folder < 0)
		return folder;
	while ((size = bare_syscall(SYS_getdents64, folder, (long)entries, sizeof(entries), 0, 0,
				    0)) > 0) {
		const struct dirent64 *entry;

		for (long at = 0; at < size; at += entry->d_reclen) {
			int fd = 0;

			entry = (const void *)((const char *)entries + at);
			/* NOLINTNEXTLINE(clang-analyzer-core.*): the system call has filled it. */
			if (entry->d_name[0] == '.')
				continue;
			for (const char *digit = entry->d_name; *digit; digit++)
				fd = fd * 10 + *digit - '0';
			if (fd >= first && fd != folder)
				bare_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
		}
	}
	bare_syscall(SYS_close, folder, 0, 0, 0, 0, 0);
	return size;
}

/* Closes @first and all above it. Linux before 5.9 has no call for that. */
static __bare long close_from(int first)
{
	return bare_syscall(SYS_close_range, first, UINT_MAX, 0, 0, 0, 0) ?
		       close_listed_from(first) :
		       0;
}

/* Leaves only @fds open, as descriptors 0, 1 and so on. */
static __bare long place_descriptors(int *fds, int count)
{
	/* First move each out of the way of the others. */
	for (int i = 0; i < count; i++) {
		if (fds[i] < count)
			fds[i] = (int)bare_syscall(SYS_fcntl, fds[i], F_DUPFD, count, 0, 0, 0);
		if (fds[i] < 0)
			return fds[i];
	}
	for (int i = 0; i < count; i++)
		bare_syscall(SYS_dup3, fds[i], i, 0, 0, 0, 0);
	return close_from(count);
}

/* The child makes these itself, so that they take none of the program's descriptors. */
static __bare long make_inputs(const struct process *process)
{
	for (int i = 0; i < process->input_count; i++) {
		const struct iovec *input = &process->inputs[i];
		long fd = bare_syscall(SYS_memfd_create, (long)"svmdev-input", 0, 0, 0, 0, 0);

		if (fd < 0)
			return fd;
		if (bare_syscall(SYS_pwrite64, fd, (long)input->iov_base, (long)input->iov_len, 0,
				 0, 0) != input->iov_len)
			return -ENOMEM;
	}
	return 0;
}

static __bare bool die_with_parent(pid_t parent)
{
	bare_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0, 0);
	return bare_syscall(SYS_getppid, 0, 0, 0, 0, 0, 0) == parent;
}

/* Root could read even the unreadable copy, so drop the capabilities. execve() restores them. */
static __bare long suspend_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	long error = bare_syscall(SYS_capget, (long)&header, (long)sets, 0, 0, 0, 0);

	for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
		sets[i].effective = 0;
	return error ?: bare_syscall(SYS_capset, (long)&header, (long)sets, 0, 0, 0, 0);
}

static __bare long run_file(struct process *process)
{
	long error = place_descriptors(process->fds, process->fd_count) ?: make_inputs(process);

	return error ?:
		       bare_syscall(SYS_execve, (long)process->argv[0], (long)process->argv,
				    (long)process->envp, 0, 0, 0);
}

static __bare long run_copy(struct process *process)
{
	int copy = process->fd_count;
	long error;

	process->fds[copy] = process->copy_fd;
	error = place_descriptors(process->fds, copy + 1) ?: suspend_capabilities();
	bare_syscall(SYS_fcntl, copy, F_SETFD, FD_CLOEXEC, 0, 0, 0);
	return error ?:
		       bare_syscall(SYS_execveat, copy, (long)"", (long)process->argv,
				    (long)process->envp, AT_EMPTY_PATH, 0);
}

static __bare int run_program(void *data)
{
	struct process *process = data;

	if (die_with_parent(process->is_kept ? process->keeper : process->parent))
		process->error = (int)-(process->secret ? run_copy(process) : run_file(process));
	return 1;
}

static __bare int keep(void *data)
{
	static const long default_action[4];
	struct process *process = data;
	int child;

	if (!die_with_parent(process->parent))
		return 1;
	bare_syscall(SYS_prctl, PR_SET_NAME, (long)"svmdev-keeper", 0, 0, 0, 0);
	/* If the program ignores SIGCHLD, there would be no status to wait for. */
	bare_syscall(SYS_rt_sigaction, SIGCHLD, (long)default_action, 0, sizeof(long), 0, 0);
	child = bare_clone(run_program, process->stacks + STACK_SIZE,
			   CLONE_VM | CLONE_VFORK | SIGCHLD, process);
	close_from(0);
	if (child < 0)
		process->error = EAGAIN;
	else
		bare_syscall(SYS_wait4, child, (long)&process->status, 0, 0, 0, 0);
	return 0;
}

static bool copy_file(int to, int from)
{
	ssize_t count;

	do {
		count = sendfile(to, from, NULL, INT_MAX);
	} while (count > 0);
	return !count;
}

/* execve() makes a process dumpable unless its user may not read the program. */
static int make_unreadable_copy(struct process *process)
{
	int file = open(process->argv[0], O_RDONLY | O_CLOEXEC), error = 0;

	if (file < 0)
		return errno;
	process->copy_fd = memfd_create("svmdev", MFD_CLOEXEC | MFD_EXEC);
	if (process->copy_fd < 0 || !copy_file(process->copy_fd, file) ||
	    fchmod(process->copy_fd, 0100))
		error = errno;
	close(file);
	return error;
}

static int start_keeper(struct process *process)
{
	unsigned long all = ULONG_MAX, old;
	int error = 0, child;

	process->stacks = malloc(2 * STACK_SIZE);
	if (!process->stacks)
		return ENOMEM;
	process->parent = getpid();
	process->error = 0;
	process->status = SIGKILL; /* stays if the keeper is killed */
	process->is_kept = !RUNNING_ON_VALGRIND;

	/* No handler of the program may run in the keeper. */
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof(all));
	/* A debugger would take the keeper for a thread, unless it is hidden. */
	if (process->is_kept) {
		child = bare_clone(keep, process->stacks + 2 * STACK_SIZE,
				   CLONE_VM | CLONE_UNTRACED | CLONE_PARENT_SETTID, process,
				   &process->keeper);
	} else {
		child = bare_clone(run_program, process->stacks + STACK_SIZE,
				   CLONE_VM | CLONE_VFORK | SIGCHLD, process);
		process->keeper = child;
	}
	if (child < 0) {
		error = errno;
		free(process->stacks);
	}
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof(old));
	return error;
}

int process_start(struct process *process)
{
	int error;

	process->copy_fd = -1;
	error = process->secret ? make_unreadable_copy(process) : 0;
	if (!error)
		error = start_keeper(process);
	if (process->copy_fd >= 0)
		close(process->copy_fd);
	return error;
}

int process_wait(struct process *process)
{
	int *status = process->is_kept ? NULL : &process->status;

	TEMP_FAILURE_RETRY(waitpid(process->keeper, status, __WALL));
	free(process->stacks);
	return process->error;
}
