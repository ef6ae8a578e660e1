/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The accel device runs an engine in a worker process, which sees the program's memory through
 * svmdev.ko. The rings are the driver's shared memory, and its ioctls stand for doorbells and
 * interrupts.
 *
 * A context reserves an aperture, the one range of addresses that is the worker's own. Programs are
 * placed there, and their variables are kept in a file. So if the worker is lost, the service
 * thread starts another, which finds the programs as they were. The context's lock guards the list
 * of programs.
 */
#ifndef SVMDEV_DEVICE_ACCEL_H
#define SVMDEV_DEVICE_ACCEL_H

#include "device/ring/client.h"
#include "base/spawn.h"
#include "engine/aperture.h"

struct accel {
	struct ring_client client;
	int fd;
	int kick_fd;
	char *aperture;
	size_t aperture_size;
	uint64_t window_end;

	/* Program-scope variables lie in a file, so that they outlive a worker. */
	int variables_fd;
	size_t variables_size;
	struct device_program *programs;

	bool has_worker;
	struct process worker;
	char *worker_argv[2];
};

static inline struct accel *to_accel(struct device_context *dc)
{
	return container_of(dc, struct accel, client.base);
}

/* node.c */
unsigned int accel_probe(struct device *devices, char *why);

/* Returns a new descriptor of @device's node, or -1. */
int accel_open_node(const struct device *device, char *why);

/* worker.c. Starts a worker, and waits until it is ready for commands. */
bool accel_start_worker(struct accel *accel, char *why);

/* Has the driver kill the worker. */
void accel_kill_worker(struct accel *accel, enum drm_svmdev_loss reason);

/* Waits until a lost worker is gone. */
void accel_reap_worker(struct accel *accel);

/* Reaps the worker, and writes what happened to @why. */
void accel_worker_lost(struct accel *accel, const struct drm_svmdev_event_worker_lost *event,
		       char *why);

/* arena.c */
struct device_program *accel_load(struct device_context *dc, const struct binary *binary,
				  struct binary_bytes symbols, char *why);
void accel_unload(struct device_context *dc, struct device_program *program);
uint64_t accel_read_counter(struct device_context *dc, const struct device_program *program,
			    uint32_t offset);

/* migrate.c */
int accel_migrate(struct device_context *dc, const void *start, size_t size, bool to_vram);
int accel_advise(struct device_context *dc, const void *start, size_t size,
		 enum device_advice advice);
int accel_locate(struct device_context *dc, const void *start, size_t size, size_t *pages_in_vram);

#endif
