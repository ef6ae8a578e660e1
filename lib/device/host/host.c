// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The host device runs an engine on threads of the program. It uses the same rings as the accel
 * device, with futexes in place of the driver, so it measures and tests the code that accel runs.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "base/signal.h"
#include "device/back_ends.h"
#include "device/host/program.h"

/* As many as the driver can make, so that a test can run on either kind. */
#define HOST_DEVICES_MAX DRM_SVMDEV_DEVICES_MAX

struct host_queue {
	alignas(CACHE_LINE) uint32_t completions; /* a futex for waiters, raised by each signal */
	uint64_t notify_at; /* the seqno that notify() asked for, or 0 */
};

struct host {
	struct ring_client client;
	struct engine_port port;
	struct engine *engine;
	uint32_t kicked;
	struct host_queue queues[RING_QUEUES];
};

static struct host *to_host(struct device_context *dc)
{
	return container_of(dc, struct host, client.base);
}

static void lower_to(__u64 *word, __u64 value)
{
	__u64 seen = shared_load(*word);

	while (value < seen && !__atomic_compare_exchange_n(word, &seen, value, true,
							    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		;
}

static void host_kick(struct device_context *dc)
{
	futex_set_flag(&to_host(dc)->kicked);
}

static void notify_if_due(struct host *host, unsigned int queue)
{
	struct drm_svmdev_control *control = ring_control(host->client.ring, queue);
	uint64_t *notify_at = &host->queues[queue].notify_at, seqno;

	while ((seqno = shared_load(*notify_at))) {
		lower_to(&control->signal_at, seqno);
		if (shared_load(control->completed) < seqno)
			return;
		if (__atomic_compare_exchange_n(notify_at, &seqno, 0, false, __ATOMIC_SEQ_CST,
						__ATOMIC_SEQ_CST))
			host_kick(&host->client.base);
	}
}

static void host_notify(struct device_context *dc, unsigned int queue, uint64_t seqno)
{
	shared_store(to_host(dc)->queues[queue].notify_at, seqno);
	notify_if_due(to_host(dc), queue);
}

/* Wakes all of the queue's waiters. Those whose commands are still to come ask again. */
static void signal_completion(struct host *host, unsigned int queue)
{
	shared_store(ring_control(host->client.ring, queue)->signal_at, UINT64_MAX);
	__atomic_fetch_add(&host->queues[queue].completions, 1, __ATOMIC_SEQ_CST);
	futex_wake(&host->queues[queue].completions);
	notify_if_due(host, queue);
}

static void port_signal(struct engine_port *port, unsigned int queue, unsigned int flags)
{
	struct host *host = container_of(port, struct host, port);

	if (flags & (DRM_SVMDEV_SIGNAL_STREAM | DRM_SVMDEV_SIGNAL_ATTENTION))
		host_kick(&host->client.base);
	if (flags & DRM_SVMDEV_SIGNAL_COMPLETE)
		signal_completion(host, queue);
}

static bool host_wait(struct device_context *dc, unsigned int queue, uint64_t seqno,
		      uint64_t timeout_ns, bool assist)
{
	struct host *host = to_host(dc);
	struct drm_svmdev_control *control = ring_control(host->client.ring, queue);
	const struct timespec timeout = timespec_of(timeout_ns);
	uint32_t completions;

	if (assist ? engine_assist(host->engine, queue, seqno) :
		     ring_spin(&host->client, queue, seqno))
		return true;
	completions = shared_load(host->queues[queue].completions);
	lower_to(&control->signal_at, seqno);
	if (shared_load(control->completed) < seqno)
		futex_sleep(&host->queues[queue].completions, completions, &timeout);
	return true;
}

static void port_sleep(struct engine_port *port, unsigned int queue,
		       enum drm_svmdev_counter counter, uint64_t seen)
{
	struct drm_svmdev_control *control =
		ring_control(container_of(port, struct host, port)->client.ring, queue);

	futex_sleep(counter == DRM_SVMDEV_COUNTER_SUBMITTED ? &control->submitted :
							      &control->stream_tail,
		    seen, NULL);
}

static struct sigaction programs_stop_action;

static void handle_stop(int signal, siginfo_t *info, void *interrupted)
{
	if (!engine_handle_stop(info, interrupted))
		signal_pass_on(&programs_stop_action, signal, info, interrupted);
}

/*
 * Installs the handler before each stop. So a program that never stops a launch keeps its own, and
 * one that has replaced ours since the last stop still works.
 */
static void prepare_stop(void)
{
	static const struct sigaction action = { .sa_sigaction = handle_stop,
						 .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART };
	struct sigaction found;

	sigaction(ENGINE_STOP_SIGNAL, &action, &found);
	if (found.sa_sigaction != handle_stop)
		programs_stop_action = found;
}

static void host_doorbell(struct ring_client *client, unsigned int queue, enum doorbell doorbell)
{
	struct host *host = to_host(&client->base);

	if (doorbell == DOORBELL_SUBMITTED)
		futex_wake(&ring_control(client->ring, queue)->submitted);
	else if (doorbell == DOORBELL_COMPLETED)
		signal_completion(host, queue);
	else if (doorbell == DOORBELL_REQUEST)
		engine_serve_requests(host->engine);
	else if (doorbell == DOORBELL_DRAINED)
		futex_wake(&ring_common(client->ring)->stream_tail);
}

/* This device is never lost. */
static bool host_sleep(struct device_context *dc, int timeout_ms, char *why)
{
	const struct timespec timeout = timespec_of((uint64_t)timeout_ms * NSEC_PER_MSEC);
	struct host *host = to_host(dc);

	futex_sleep(&host->kicked, 0, timeout_ms < 0 ? NULL : &timeout);
	shared_store(host->kicked, 0);
	return true;
}

static void host_close(struct device_context *dc)
{
	struct host *host = to_host(dc);

	if (host->engine) {
		ring_submit_exits(&host->client);
		engine_join(host->engine);
	}
	munmap(host->client.ring, sizeof(struct ring));
	free(host);
}

static struct device_context *host_open(const struct device *device, char *why)
{
	struct host *host = aligned_alloc(alignof(struct host), sizeof(*host));
	/* MAP_STACK keeps huge pages away from the rings, most of which are never touched. */
	struct ring *ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (!host || ring == MAP_FAILED) {
		explain(why, "out of memory");
		if (ring != MAP_FAILED)
			munmap(ring, sizeof(*ring));
		free(host);
		return NULL;
	}
	*host = (struct host){
		.client = { { device }, ring, .doorbell = host_doorbell },
		.port = { thread_start, port_sleep, port_signal, .prepare_stop = prepare_stop },
	};
	ring_reset(&host->client);
	host->engine = engine_start(&(struct engine_config){
		.ring = ring,
		.port = &host->port,
		.cores = device->compute_units,
		.generation = host->client.generation,
		.variables_fd = -1,
		.debugger = DEBUGGER_MAYBE,
	});
	if (!host->engine) {
		explain(why, "cannot start the device's threads: %m");
		host_close(&host->client.base);
		return NULL;
	}
	return &host->client.base;
}

static void host_counters(struct device_context *dc, struct device_counters *counters)
{
	*counters = (struct device_counters){};
}

static unsigned int host_probe(struct device *devices, char *why)
{
	const char *wanted = getenv("SVMDEV_HOST_DEVICES");
	char *end = "";
	long count = wanted && *wanted ? strtol(wanted, &end, 10) : 1;

	if (*end || count < 1 || count > HOST_DEVICES_MAX)
		return explain(why, "SVMDEV_HOST_DEVICES is \"%.64s\", not a number from 1 to %d",
			       wanted, HOST_DEVICES_MAX);
	for (struct device *device = devices; device < devices + count; device++) {
		device->description = "threads in the program";
		device->type = CL_DEVICE_TYPE_CPU;
		device->in_process = true;
		if (!cpu_probe(device, why))
			return 0;
	}
	return host_prepare_programs(why) ? count : 0;
}

const struct device_ops host_ops = {
	RING_CLIENT_OPS,
	.name = "host",
	.probe = host_probe,
	.wait = host_wait,
	.kick = host_kick,
	.notify = host_notify,
	.counters = host_counters,
	.load = host_load,
	.unload = host_unload,
	.open = host_open,
	.close = host_close,
	.sleep = host_sleep,
	.read_counter = host_read_counter,
};
