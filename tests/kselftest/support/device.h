/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A client of the driver. A step that must work and does not ends the test, with a message. */
#ifndef KSELFTEST_SUPPORT_DEVICE_H
#define KSELFTEST_SUPPORT_DEVICE_H

#include <sys/types.h>

#include "command.h"

#define ABSENT	 0
#define READABLE DRM_SVMDEV_PAGE_READ
#define WRITABLE (DRM_SVMDEV_PAGE_READ | DRM_SVMDEV_PAGE_WRITE)

struct device {
	int fd;
	pid_t worker;
	struct shared *shared;
};

struct remote {
	pid_t client, worker;
	int worker_pidfd;
};

union event {
	struct drm_event base;
	struct drm_svmdev_event_complete complete;
	struct drm_svmdev_event_worker_lost lost;
};

extern const struct drm_svmdev_context_init usual_context;

/* These return 0 or an errno value. */
int request(int fd, unsigned long number, const void *args);
int device_wait(struct device *device, uint64_t seqno, int64_t timeout_ms);
int device_notify(struct device *device, uint64_t seqno, uint64_t user_data);
int device_reset(struct device *device, uint32_t reason);
int device_doorbell(struct device *device, uint32_t flags);

/* Returns NULL unless the device of that number is bound. */
const char *node_path_of(unsigned int number);
int open_node_of(unsigned int number);
/* Where no number is given, it is device 0. */
const char *node_path(void);
int open_node(void);
void *map_shared_memory(int fd);

void device_init(struct device *device, int fd);
int device_create_worker(struct device *device);
void device_spawn_worker(struct device *device, int worker_fd);
/* Creates and spawns a worker, and waits until it has attached. */
void device_start_worker(struct device *device);
void device_open_on(struct device *device, unsigned int number);
void device_open(struct device *device);
/* The context has QUEUES queues. The worker runs the commands of queue 0. */
void device_open_queues(struct device *device);
struct drm_svmdev_control *device_queue(struct device *device, uint32_t queue);
void device_open_as(struct device *device, uid_t user);
void device_close(struct device *device);

/* Starts a client in a child, which runs @before, then @after once this returns, then sleeps. */
struct remote start_remote(void (*before)(struct device *), void (*after)(struct device *));
/* Of all clients. */
size_t count_contexts(void);

uint64_t device_submit(struct device *device, struct command command);
struct command device_finish(struct device *device, uint64_t seqno);
struct command device_run(struct device *device, struct command command);
uint64_t device_submit_endless(struct device *device);

/* An ioctl on the worker's descriptor. */
struct command worker_request(unsigned long number, const void *args);
/* Has the worker call DRM_IOCTL_SVMDEV_WORKER_SIGNAL. */
void device_signal(struct device *device, uint32_t flags, uint32_t queue);
/* The first word of each of @pages pages. */
struct command on_pages(enum op op, void *address, size_t pages);
uint64_t device_sum(struct device *device, void *address, size_t pages);
/* These return the address of the first bad access, or NULL. */
void *device_read(struct device *device, void *address, size_t pages);
void *device_store_ones(struct device *device, void *address, size_t pages);
void *device_increment(struct device *device, void *address, size_t pages);
/* Does not wait. */
void device_print(struct device *device, const char *text);
long device_call(struct device *device, struct system_call call);
#define device_syscall(device, ...) device_call(device, (struct system_call){ __VA_ARGS__ })

int device_state(struct device *device, const void *address);
size_t device_count_state(struct device *device, const void *address, size_t pages, int state);
struct drm_svmdev_counters device_counters(struct device *device);
uint64_t device_fdinfo(struct device *device, const char *key);

union event device_next_event(struct device *device);
/* Reads the loss, reaps the worker and drops its commands. */
struct drm_svmdev_event_worker_lost device_await_loss(struct device *device);
/* The same, and starts a new worker. */
struct drm_svmdev_event_worker_lost device_recover(struct device *device);
/* Makes a fatal access and recovers. Returns the reason, or 0 if the report has other details. */
uint32_t device_refusal(struct device *device, void *address, bool write);

#endif
