/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the engine's files share. */
#ifndef SVMDEV_ENGINE_INTERNAL_H
#define SVMDEV_ENGINE_INTERNAL_H

#include <pthread.h>
#include <sys/param.h>

#include "engine/engine.h"
#include "engine/text.h"

#define COST_SLOTS 64

/* A stream's state for each work-item of the running group: see stream.c. */
#define STREAM_ITEM_HEADER 16
#define STREAM_AREA_SIZE \
	((size_t)ABI_GROUP_SIZE_MAX * (STREAM_ITEM_HEADER + DRM_SVMDEV_RECORD_LENGTH_MAX + 16))

struct stream_slot {
	union stream_value stream;
	uint64_t used[ABI_GROUP_SIZE_MAX / 64]; /* a bit for each work-item that has state */
};

struct engine_thread {
	struct abi_group group; /* first, so that a service finds its thread */
	struct engine *engine;
	unsigned int index;
	pthread_t handle;
	char *memory;
	char *stream_areas;
	unsigned int stream_count;
	struct stream_slot streams[ENGINE_STREAMS];

	/* Its part of the shared job. Others take from it when their own is done. */
	alignas(CACHE_LINE) uint64_t next;
	uint64_t end;
};

/* Units of work that can run in any order. */
struct job {
	void (*run)(struct engine_thread *thread, const void *data, uint64_t begin, uint64_t end);
	const void *data;
	uint64_t count;
};

struct pool {
	alignas(CACHE_LINE) uint32_t epoch; /* grows with each shared job */
	uint32_t open; /* helpers may still join it */
	uint32_t closing;
	uint32_t sleepers;
	const struct job *job;
	uint64_t chunk;

	alignas(CACHE_LINE) uint32_t active; /* helpers in the job */
	uint32_t leader_asleep;
};

struct output {
	alignas(CACHE_LINE) pthread_mutex_t lock; /* makes one writer of many */
	uint64_t head;
	uint64_t tail; /* when last read */
	const char *name; /* the last one announced */
};

/* What a kernel cost when it last ran. */
struct cost {
	abi_entry *entry;
	float ticks_per_item;
};

struct engine {
	struct engine_config config;
	const char *running;
	unsigned int started_threads;
	struct pool pool;
	struct output output;
	alignas(CACHE_LINE) struct cost costs[COST_SLOTS];
	struct engine_thread threads[];
};

/* A job that takes less is over before a sleeping helper could join it. */
#define SOLO_TICKS 40000

/* The first thread runs this, and the others pool_help(). */
void dispatch_commands(struct engine_thread *thread);
void dispatch_set_running(struct engine *engine, const char *name);

/* With @solo, helpers are woken only if it proves long. Returns the ticks that a unit took. */
float pool_run(struct engine *engine, const struct job *job, bool solo);
void pool_help(struct engine_thread *thread);
void pool_close(struct engine *engine);

/* Returns 0 or an errno. */
int launch_run(struct engine *engine, const struct packet_launch *launch);
void transfer_copy(struct engine *engine, const struct packet_copy *copy);
void transfer_fill(struct engine *engine, const struct packet_fill *fill);

/* Waits while more than @buffer_size bytes would be undelivered. */
void output_write(struct engine *engine, const struct text *text, uint32_t stream,
		  size_t buffer_size);

/* The services of abi.h, and the end of a group's unfinished statements. */
int64_t printf_serve(struct engine_thread *thread, const char *format, const uint16_t *types,
		     const char *values);
int64_t stream_serve(struct engine_thread *thread, uint32_t item, union stream_value stream,
		     uint64_t request, uint64_t value);
void stream_end_group(struct engine_thread *thread);

#endif
