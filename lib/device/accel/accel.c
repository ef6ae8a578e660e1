// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The accel device: an engine in a worker process, which sees the program through svmdev.ko. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "device/accel/accel.h"
#include "device/back_ends.h"

/* Whatever killed the last worker may catch the next as it starts. */
#define START_ATTEMPTS 8

static void accel_doorbell(struct ring_client *client, unsigned int queue, enum doorbell doorbell)
{
	struct drm_svmdev_doorbell request = {
		.flags = doorbell == DOORBELL_DRAINING ? DRM_SVMDEV_DOORBELL_LOG :
							 DRM_SVMDEV_DOORBELL_WAKE,
		.queue = queue,
	};

	if (doorbell == DOORBELL_REQUEST)
		__atomic_fetch_add(&ring_common(client->ring)->requests, 1, __ATOMIC_SEQ_CST);
	/* It fails only if the worker is lost, which the service thread learns from an event. */
	drmIoctl(to_accel(&client->base)->fd, DRM_IOCTL_SVMDEV_DOORBELL, &request);
}

static bool accel_wait(struct device_context *dc, unsigned int queue, uint64_t seqno,
		       uint64_t timeout_ns, bool assist)
{
	struct drm_svmdev_wait request = { .seqno = seqno, .queue = queue };
	struct accel *accel = to_accel(dc);

	if (ring_spin(&accel->client, queue, seqno))
		return true;
	request.deadline_ns = (int64_t)(monotonic_ns() + timeout_ns);
	return !drmIoctl(accel->fd, DRM_IOCTL_SVMDEV_WAIT, &request) || errno == ETIME;
}

/* It bypasses write(), which is a cancellation point, as the caller may hold the context's lock. */
static void accel_kick(struct device_context *dc)
{
	syscall(SYS_write, to_accel(dc)->kick_fd, &(eventfd_t){ 1 }, sizeof(eventfd_t));
}

/* The ioctl fails if too many events are unread, and those will wake the service thread anyway. */
static void accel_notify(struct device_context *dc, unsigned int queue, uint64_t seqno)
{
	struct drm_svmdev_notify request = { .seqno = seqno, .queue = queue };

	drmIoctl(to_accel(dc)->fd, DRM_IOCTL_SVMDEV_NOTIFY, &request);
}

static void accel_counters(struct device_context *dc, struct device_counters *counters)
{
	struct drm_svmdev_counters totals = {};

	drmIoctl(to_accel(dc)->fd, DRM_IOCTL_SVMDEV_COUNTERS, &totals);
	*counters = (struct device_counters){
		.page_faults = totals.faults,
		.doorbells = totals.doorbells,
		.bytes_to_vram = totals.pages_to_vram * getpagesize(),
		.bytes_to_ram = totals.pages_to_ram * getpagesize(),
		.bytes_from_peers = totals.pages_from_peers * getpagesize(),
	};
}

static void accel_log(struct device_context *dc, const char *kernel, const char *text)
{
	size_t length = strlen(text);
	struct drm_svmdev_log request = {
		.text = (uintptr_t)text,
		.length = MIN(length, DRM_SVMDEV_RECORD_LENGTH_MAX),
		.flags = length > DRM_SVMDEV_RECORD_LENGTH_MAX ? DRM_SVMDEV_RECORD_CUT : 0,
	};

	if (kernel)
		memcpy(request.kernel, kernel, strnlen(kernel, sizeof(request.kernel)));
	drmIoctl(to_accel(dc)->fd, DRM_IOCTL_SVMDEV_LOG, &request);
}

/* Returns false if an event says that the worker is lost. Other events serve only to end poll(). */
static bool read_events(struct accel *accel, char *why)
{
	alignas(8) char events[4096];
	ssize_t size = read(accel->fd, events, sizeof(events));
	const struct drm_event *event;

	for (ssize_t offset = 0; offset < size; offset += event->length) {
		event = (const void *)(events + offset);
		if (event->type == DRM_SVMDEV_EVENT_WORKER_LOST) {
			accel_worker_lost(accel, (const void *)event, why);
			return false;
		}
	}
	return true;
}

static bool accel_sleep(struct device_context *dc, int timeout_ms, char *why)
{
	struct accel *accel = to_accel(dc);
	struct pollfd fds[] = {
		{ .fd = accel->has_worker ? accel->fd : -1, .events = POLLIN },
		{ .fd = accel->kick_fd, .events = POLLIN },
	};
	eventfd_t kicks;

	poll(fds, ARRAY_SIZE(fds), timeout_ms);
	if (fds[1].revents)
		eventfd_read(accel->kick_fd, &kicks);
	return !fds[0].revents || read_events(accel, why);
}

static void accel_reset(struct device_context *dc)
{
	accel_kill_worker(to_accel(dc), DRM_SVMDEV_LOSS_TIMEOUT);
}

static bool accel_restart(struct device_context *dc, char *why)
{
	ring_reset(&to_accel(dc)->client);
	for (int attempt = 0; attempt < START_ATTEMPTS; attempt++) {
		if (accel_start_worker(to_accel(dc), why))
			return true;
	}
	return false;
}

static void accel_close(struct device_context *dc)
{
	struct accel *accel = to_accel(dc);
	const int fds[] = { accel->fd, accel->kick_fd, accel->variables_fd };

	if (accel->has_worker) {
		accel_kill_worker(accel, DRM_SVMDEV_LOSS_CLOSED);
		accel_reap_worker(accel);
	}
	if (accel->client.ring != MAP_FAILED)
		munmap(accel->client.ring, sizeof(struct ring));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
	if (accel->aperture != MAP_FAILED)
		munmap(accel->aperture, accel->aperture_size);
	free(accel->worker_argv[0]);
	free(accel);
}

static bool explain_refusal(char *why)
{
	if (errno == EDQUOT)
		return explain(why, "this user already has the limit of %d contexts",
			       DRM_SVMDEV_USER_CONTEXTS_MAX);
	if (errno == ENOSPC)
		return explain(why, "the device already has its limit of %d contexts",
			       DRM_SVMDEV_CONTEXTS_MAX);
	return explain(why, "the driver refused a context: %m");
}

static bool init_context(struct accel *accel, char *why)
{
	struct drm_svmdev_context_init request = {
		.aperture_start = (uintptr_t)accel->aperture,
		.aperture_size = accel->aperture_size,
		.stream_size = RING_STREAM_SIZE,
		.command_size = sizeof(struct ring) - offsetof(struct ring, worker_ready),
		.extra_queues = RING_QUEUES - 1,
	};
	struct drm_svmdev_address_info addresses;

	if (drmIoctl(accel->fd, DRM_IOCTL_SVMDEV_ADDRESS_INFO, &addresses) ||
	    drmIoctl(accel->fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &request))
		return explain_refusal(why);
	accel->window_end = addresses.window_end;
	accel->client.ring = mmap(NULL, sizeof(struct ring), PROT_READ | PROT_WRITE, MAP_SHARED,
				  accel->fd, DRM_SVMDEV_SHARED_OFFSET);
	return accel->client.ring != MAP_FAILED || explain(why, "cannot map the rings: %m");
}

/* Sets every field that accel_close() reads, whatever fails. */
static bool acquire(struct accel *accel, char *why)
{
	accel->client.ring = MAP_FAILED;
	accel->aperture_size = aperture_size(accel->client.base.device->compute_units);
	accel->aperture = mmap(NULL, accel->aperture_size, PROT_NONE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	accel->fd = accel_open_node(accel->client.base.device, why);
	accel->kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	accel->variables_fd = memfd_create("svmdev-variables", MFD_CLOEXEC);
	accel->worker_argv[0] = spawn_path("svmdev-worker");
	if (accel->fd < 0)
		return false;
	if (accel->aperture == MAP_FAILED)
		return explain(why, "cannot reserve the worker's addresses; is RLIMIT_AS set?");
	if (accel->kick_fd < 0 || accel->variables_fd < 0 || !accel->worker_argv[0])
		return explain(why, "cannot set up a context: %m");
	return true;
}

static struct device_context *accel_open(const struct device *device, char *why)
{
	struct accel *accel = calloc(1, sizeof(*accel));

	if (!accel) {
		explain(why, "out of memory");
		return NULL;
	}
	accel->client = (struct ring_client){ { device }, .doorbell = accel_doorbell };
	if (!acquire(accel, why) || !init_context(accel, why) ||
	    !accel_restart(&accel->client.base, why)) {
		accel_close(&accel->client.base);
		return NULL;
	}
	return &accel->client.base;
}

const struct device_ops accel_ops = {
	RING_CLIENT_OPS,
	.name = "accel",
	.probe = accel_probe,
	.wait = accel_wait,
	.kick = accel_kick,
	.notify = accel_notify,
	.counters = accel_counters,
	.log = accel_log,
	.migrate = accel_migrate,
	.advise = accel_advise,
	.locate = accel_locate,
	.load = accel_load,
	.unload = accel_unload,
	.read_counter = accel_read_counter,
	.open = accel_open,
	.close = accel_close,
	.sleep = accel_sleep,
	.reset = accel_reset,
	.restart = accel_restart,
};
