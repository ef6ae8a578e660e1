// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Starts the accel device's worker, and says why it was lost. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <xf86drm.h>

#include "device/accel/accel.h"

void accel_kill_worker(struct accel *accel, enum drm_svmdev_loss reason)
{
	struct drm_svmdev_reset request = { .reason = reason };

	drmIoctl(accel->fd, DRM_IOCTL_SVMDEV_RESET, &request);
}

void accel_reap_worker(struct accel *accel)
{
	process_wait(&accel->worker);
	accel->has_worker = false;
}

static bool spawn(struct accel *accel, int channel, char *why)
{
	static char *const no_environment[] = { NULL };
	struct drm_svmdev_worker_create request = {};
	char stale[1024];
	int error;

	if (drmIoctl(accel->fd, DRM_IOCTL_SVMDEV_WORKER_CREATE, &request))
		return explain(why, "the driver refused a worker: %m");
	/* A worker that failed to start has left an event, which is not about this one. */
	while (read(accel->fd, stale, sizeof(stale)) > 0)
		;
	accel->worker =
		(struct process){ accel->worker_argv,
				  no_environment,
				  { channel, channel, channel, [WORKER_DEVICE_FD] = request.fd,
				    [WORKER_VARIABLES_FD] = accel->variables_fd },
				  WORKER_FDS };
	/* The worker exposes the client's memory, so it must be as hard to trace as the client. */
	accel->worker.secret = prctl(PR_GET_DUMPABLE) != 1;
	error = process_start(&accel->worker);
	close(request.fd);
	return !error || explain(why, "cannot start the worker: %s", strerror(error));
}

/* The worker shuts the channel once it is ready, or says there why it is not. */
static bool await_ready(struct accel *accel, int channel, char *why)
{
	char complaint[DEVICE_MESSAGE_SIZE] = {};

	TEMP_FAILURE_RETRY(recv(channel, complaint, sizeof(complaint) - 1, MSG_WAITALL));
	if (shared_load(accel->client.ring->worker_ready))
		return true;
	accel_reap_worker(accel);
	if (accel->worker.error)
		return explain(why, "cannot run %s: %s", accel->worker_argv[0],
			       strerror(accel->worker.error));
	complaint[strcspn(complaint, "\n")] = '\0';
	return explain(why, "%s", *complaint ? complaint : "the worker ended as it started");
}

/*
 * svmdev-gdb reads from a FIFO which worker to attach to. Of all contexts, the first to unlink the
 * FIFO wins, and gets a descriptor of it. The others get -1, and so does a program that is not
 * dumpable.
 */
static int claim_debugger(void)
{
	const char *path = secure_getenv("SVMDEV_GDB_FIFO");
	struct stat status;
	int fd;

	if (!path || prctl(PR_GET_DUMPABLE) != 1)
		return -1;
	fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || (!fstat(fd, &status) && S_ISFIFO(status.st_mode) && !unlink(path)))
		return fd;
	close(fd);
	return -1;
}

static bool spawn_and_wait(struct accel *accel, bool awaits_debugger, char *why)
{
	const struct worker_setup setup = {
		.aperture_start = (uintptr_t)accel->aperture,
		.aperture_size = accel->aperture_size,
		.window_end = accel->window_end,
		.generation = accel->client.generation,
		.cores = accel->client.base.device->compute_units,
		.awaits_debugger = awaits_debugger,
	};
	int channel[2];
	bool spawned;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return explain(why, "cannot start the worker: %m");
	send(channel[0], &setup, sizeof(setup), MSG_NOSIGNAL);
	spawned = spawn(accel, channel[1], why);
	close(channel[1]);
	accel->has_worker = spawned && await_ready(accel, channel[0], why);
	close(channel[0]);
	return accel->has_worker;
}

bool accel_start_worker(struct accel *accel, char *why)
{
	int debugger = claim_debugger();
	bool started = spawn_and_wait(accel, debugger >= 0, why);

	if (debugger < 0)
		return started;
	if (started)
		dprintf(debugger, "%u %p\n", shared_load(accel->client.ring->worker_ready),
			accel->aperture);
	close(debugger);
	return started;
}

void accel_worker_lost(struct accel *accel, const struct drm_svmdev_event_worker_lost *event,
		       char *why)
{
	const struct ring_fault fault = { event->address, event->reason,
					  event->flags & DRM_SVMDEV_FAULT_WRITE };

	accel_reap_worker(accel);
	if (event->reason > DRM_SVMDEV_LOSS_CLOSED)
		ring_explain_fault(&fault, why);
	else if (WIFSIGNALED(accel->worker.status))
		explain(why, "the worker was killed by signal %d", WTERMSIG(accel->worker.status));
	else
		explain(why, "the worker exited with status %d", WEXITSTATUS(accel->worker.status));
}
