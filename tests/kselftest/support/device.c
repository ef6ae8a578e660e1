// SPDX-License-Identifier: GPL-2.0 OR MIT

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device.h"
#include "system.h"

const struct drm_svmdev_context_init usual_context = {
	.aperture_start = APERTURE_START,
	.aperture_size = APERTURE_END - APERTURE_START,
	.stream_size = STREAM_SIZE,
	.command_size = PAGE,
};

int request(int fd, unsigned long number, const void *args)
{
	return ioctl(fd, number, args) ? errno : 0;
}

int device_wait(struct device *device, uint64_t seqno, int64_t timeout_ms)
{
	struct drm_svmdev_wait wait = { seqno, now_ns() + timeout_ms * 1000000 };

	return request(device->fd, DRM_IOCTL_SVMDEV_WAIT, &wait);
}

int device_notify(struct device *device, uint64_t seqno, uint64_t user_data)
{
	return request(device->fd, DRM_IOCTL_SVMDEV_NOTIFY,
		       &(struct drm_svmdev_notify){ seqno, user_data });
}

int device_reset(struct device *device, uint32_t reason)
{
	return request(device->fd, DRM_IOCTL_SVMDEV_RESET, &(struct drm_svmdev_reset){ reason });
}

int device_doorbell(struct device *device, uint32_t flags)
{
	return request(device->fd, DRM_IOCTL_SVMDEV_DOORBELL,
		       &(struct drm_svmdev_doorbell){ flags });
}

const char *node_path_of(unsigned int number)
{
	static char path[64];
	glob_t found;

	snprintf(path, sizeof(path), "/sys/devices/platform/%s/accel/accel*", device_name(number));
	if (glob(path, 0, NULL, &found))
		return NULL;
	snprintf(path, sizeof(path), "/dev/accel/%s", basename(found.gl_pathv[0]));
	globfree(&found);
	return path;
}

const char *node_path(void)
{
	return node_path_of(0);
}

/* Goes through a descriptor, so that it serves a user who cannot enter the build folder. */
static char *worker_path(void)
{
	static char path[32];
	char *program, *file;

	if (*path)
		return path;
	program = realpath("/proc/self/exe", NULL);
	REQUIRE(program && asprintf(&file, "%s/support/worker", dirname(program)) > 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", open_file(file, O_RDONLY));
	free(file);
	free(program);
	return path;
}

int open_node_of(unsigned int number)
{
	const char *path = node_path_of(number);

	REQUIRE(path);
	return open_file(path, O_RDWR);
}

int open_node(void)
{
	return open_node_of(0);
}

void *map_shared_memory(int fd)
{
	return mmap(NULL, sizeof(struct shared), READ_WRITE, MAP_SHARED, fd,
		    DRM_SVMDEV_SHARED_OFFSET);
}

/* All of a process's contexts use one aperture. */
static void init_queues(struct device *device, int fd, uint32_t count)
{
	struct drm_svmdev_context_init init = usual_context;

	init.extra_queues = count - 1;
	REQUIRE(mmap((void *)APERTURE_START, usual_context.aperture_size, PROT_NONE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
	*device = (struct device){ .fd = fd };
	REQUIRE(!request(device->fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &init));
	device->shared = map_shared_memory(device->fd);
	REQUIRE(device->shared != MAP_FAILED);
}

void device_init(struct device *device, int fd)
{
	init_queues(device, fd, 1);
}

int device_create_worker(struct device *device)
{
	struct drm_svmdev_worker_create create = {};

	REQUIRE(!request(device->fd, DRM_IOCTL_SVMDEV_WORKER_CREATE, &create));
	return create.fd;
}

/* Closes @worker_fd. */
void device_spawn_worker(struct device *device, int worker_fd)
{
	char *const argv[] = { worker_path(), NULL };
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, worker_fd, WORKER_FD);
	errno = posix_spawn(&device->worker, argv[0], &actions, NULL, argv, argv + 1);
	REQUIRE(!errno);
	posix_spawn_file_actions_destroy(&actions);
	close(worker_fd);
}

void device_start_worker(struct device *device)
{
	device_spawn_worker(device, device_create_worker(device));
	device_run(device, (struct command){ OP_NOTHING });
}

void device_open_on(struct device *device, unsigned int number)
{
	device_init(device, open_node_of(number));
	device_start_worker(device);
}

void device_open(struct device *device)
{
	device_open_on(device, 0);
}

void device_open_queues(struct device *device)
{
	init_queues(device, open_node(), QUEUES);
	device_start_worker(device);
}

struct drm_svmdev_control *device_queue(struct device *device, uint32_t queue)
{
	return (void *)device->shared + queue * DRM_SVMDEV_CONTROL_STRIDE;
}

void device_open_as(struct device *device, uid_t user)
{
	int fd = open_node();

	worker_path();
	become_user(user);
	device_init(device, fd);
	device_start_worker(device);
}

static void run_remote(int channel, void (*before)(struct device *), void (*after)(struct device *))
{
	struct device device;
	char go;

	device_open(&device);
	if (before)
		before(&device);
	REQUIRE(write(channel, &device.worker, sizeof(pid_t)) > 0 && read(channel, &go, 1) == 1);
	if (after)
		after(&device);
	for (;;)
		pause();
}

struct remote start_remote(void (*before)(struct device *), void (*after)(struct device *))
{
	struct remote remote;
	int channel[2];

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel));
	remote.client = fork_child();
	if (!remote.client)
		run_remote(channel[1], before, after);
	close(channel[1]);
	REQUIRE(read(channel[0], &remote.worker, sizeof(pid_t)) > 0);
	remote.worker_pidfd = open_pidfd(remote.worker);
	REQUIRE(write(channel[0], "", 1) == 1);
	close(channel[0]);
	return remote;
}

size_t count_contexts(void)
{
	char *text = read_text(debugfs_path("clients"));
	size_t lines = count_matches(text, "\n");

	free(text);
	return lines - 1;
}

void device_close(struct device *device)
{
	munmap(device->shared, sizeof(*device->shared));
	close(device->fd);
	if (device->worker)
		reap(device->worker);
	device->worker = 0;
	device->shared = NULL;
	device->fd = -1;
}

uint64_t device_submit(struct device *device, struct command command)
{
	struct drm_svmdev_control *control = &device->shared->control;
	uint64_t seqno = control->submitted + 1;

	device->shared->commands[seqno % COMMANDS] = command;
	__atomic_store_n(&control->submitted, seqno, __ATOMIC_SEQ_CST);
	/* Only the worker clears the flag: it may have gone to sleep after this very command. */
	if (!__atomic_load_n(&control->worker_asleep, __ATOMIC_SEQ_CST))
		return seqno;
	/* If the device has been unbound, the wait will say so. */
	REQUIRE(!device_doorbell(device, DRM_SVMDEV_DOORBELL_WAKE) || errno == ENODEV);
	return seqno;
}

struct command device_finish(struct device *device, uint64_t seqno)
{
	REQUIRE(!device_wait(device, seqno, PATIENCE_MS));
	return device->shared->commands[seqno % COMMANDS];
}

struct command device_run(struct device *device, struct command command)
{
	return device_finish(device, device_submit(device, command));
}

/* Returns once the device is busy with it. */
uint64_t device_submit_endless(struct device *device)
{
	uint64_t *word = map_pages(1);
	uint64_t seqno = device_submit(device, on_pages(OP_AWAIT, word, 1));

	REQUIRE(EVENTUALLY(device_state(device, word) != ABSENT));
	return seqno;
}

struct command worker_request(unsigned long number, const void *args)
{
	return (struct command){ OP_SYSCALL, .call = { SYS_ioctl, WORKER_FD, number, (long)args } };
}

void device_signal(struct device *device, uint32_t flags, uint32_t queue)
{
	struct drm_svmdev_worker_signal signal = { flags, queue };

	REQUIRE(!device_run(device, worker_request(DRM_IOCTL_SVMDEV_WORKER_SIGNAL, &signal))
			 .result);
}

struct command on_pages(enum op op, void *address, size_t pages)
{
	return (struct command){
		.op = op, .address = address, .count = pages, .stride = PAGE_WORDS, .value = 1
	};
}

uint64_t device_sum(struct device *device, void *address, size_t pages)
{
	struct command done = device_run(device, on_pages(OP_SUM, address, pages));

	REQUIRE(!done.fault);
	return done.result;
}

void *device_read(struct device *device, void *address, size_t pages)
{
	return device_run(device, on_pages(OP_SUM, address, pages)).fault;
}

void *device_store_ones(struct device *device, void *address, size_t pages)
{
	return device_run(device, on_pages(OP_STORE, address, pages)).fault;
}

void *device_increment(struct device *device, void *address, size_t pages)
{
	return device_run(device, on_pages(OP_ATOMIC_ADD, address, pages)).fault;
}

long device_call(struct device *device, struct system_call call)
{
	return device_run(device, (struct command){ OP_SYSCALL, .call = call }).result;
}

int device_state(struct device *device, const void *address)
{
	uint8_t state;
	struct drm_svmdev_snapshot snapshot = { (uintptr_t)address & -PAGE, (uintptr_t)&state, 1 };

	REQUIRE(!request(device->fd, DRM_IOCTL_SVMDEV_SNAPSHOT, &snapshot));
	return state;
}

size_t device_count_state(struct device *device, const void *address, size_t pages, int state)
{
	uint8_t states[DRM_SVMDEV_SNAPSHOT_PAGES_MAX];
	struct drm_svmdev_snapshot snapshot = { (uintptr_t)address, (uintptr_t)states };
	size_t count = 0;

	for (; pages; pages -= snapshot.count, snapshot.start += snapshot.count * PAGE) {
		snapshot.count = pages < sizeof(states) ? pages : sizeof(states);
		REQUIRE(!request(device->fd, DRM_IOCTL_SVMDEV_SNAPSHOT, &snapshot));
		for (size_t i = 0; i < snapshot.count; i++)
			count += states[i] == state;
	}
	return count;
}

struct drm_svmdev_counters device_counters(struct device *device)
{
	struct drm_svmdev_counters counters;

	REQUIRE(!request(device->fd, DRM_IOCTL_SVMDEV_COUNTERS, &counters));
	return counters;
}

uint64_t device_fdinfo(struct device *device, const char *key)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", device->fd);
	return read_field(path, key);
}

void device_print(struct device *device, const char *text)
{
	struct command print = { .op = OP_PRINT, .address = (char *)text, .count = strlen(text) };

	device_submit(device, print);
}

/* A read returns as many whole events as fit, so try the sizes from the smallest. */
union event device_next_event(struct device *device)
{
	union event event = {};

	REQUIRE(is_readable(device->fd, PATIENCE_MS));
	if (read(device->fd, &event, sizeof(event.base)) <= 0)
		REQUIRE(read(device->fd, &event, sizeof(event)) == sizeof(event));
	return event;
}

struct drm_svmdev_event_worker_lost device_await_loss(struct device *device)
{
	struct drm_svmdev_control *control = &device->shared->control;
	union event event = device_next_event(device);

	REQUIRE(event.base.type == DRM_SVMDEV_EVENT_WORKER_LOST);
	if (device->worker)
		reap(device->worker);
	device->worker = 0;
	control->completed = control->submitted;
	control->worker_asleep = 0;
	return event.lost;
}

struct drm_svmdev_event_worker_lost device_recover(struct device *device)
{
	struct drm_svmdev_event_worker_lost lost = device_await_loss(device);

	device_start_worker(device);
	return lost;
}

uint32_t device_refusal(struct device *device, void *address, bool write)
{
	struct command command = on_pages(write ? OP_STORE : OP_SUM, address, 1);
	struct drm_svmdev_event_worker_lost lost;

	command.fatal = true;
	if (device_wait(device, device_submit(device, command), PATIENCE_MS) != EPIPE)
		return 0;
	lost = device_recover(device);
	if (lost.address != (uintptr_t)address ||
	    lost.flags != (write ? DRM_SVMDEV_FAULT_WRITE : 0))
		return 0;
	return lost.reason;
}
