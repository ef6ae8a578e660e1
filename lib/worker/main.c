// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The accel device's worker process. It starts here once boot.c has moved it into the aperture. */
#include <err.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "worker/worker.h"

static void port_sleep(struct engine_port *port, unsigned int queue,
		       enum drm_svmdev_counter counter, uint64_t seen)
{
	struct drm_svmdev_worker_sleep request = { .seen = seen,
						   .counter = counter,
						   .queue = queue };

	device_call(DRM_IOCTL_SVMDEV_WORKER_SLEEP, &request);
}

static void port_signal(struct engine_port *port, unsigned int queue, unsigned int flags)
{
	struct drm_svmdev_worker_signal request = { .flags = flags, .queue = queue };

	device_call(DRM_IOCTL_SVMDEV_WORKER_SIGNAL, &request);
}

static struct engine_port port = {
	.start_thread = pthread_create,
	.sleep = port_sleep,
	.signal = port_signal,
	.log_abort = fault_log,
};

/* The main thread's job from now on, until the driver kills the worker. */
static _Noreturn void serve_requests(struct engine *engine, struct ring *ring)
{
	for (;;) {
		uint64_t seen = shared_load(ring_common(ring)->requests);

		engine_serve_requests(engine);
		port_sleep(&port, 0, DRM_SVMDEV_COUNTER_REQUESTS, seen);
	}
}

static void map_window(uint64_t start, uint64_t end)
{
	if (mmap((void *)start, end - start, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		 WORKER_DEVICE_FD, (off_t)start) == MAP_FAILED)
		err(1, "cannot map a window, which needs RLIMIT_AS to be unlimited");
}

static struct ring *attach(const struct worker_setup *setup)
{
	struct drm_svmdev_worker_attach request = {};
	struct ring *ring;

	map_window(DRM_SVMDEV_WINDOW_START, setup->aperture_start);
	map_window(setup->aperture_start + setup->aperture_size, setup->window_end);
	if (device_call(DRM_IOCTL_SVMDEV_WORKER_ATTACH, &request))
		err(1, "the driver refused the worker");
	ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_DEVICE_FD,
		    DRM_SVMDEV_SHARED_OFFSET);
	if (ring == MAP_FAILED)
		err(1, "cannot map the rings");
	return ring;
}

int main(void)
{
	struct engine_config config = { .port = &port, .variables_fd = WORKER_VARIABLES_FD };
	struct worker_setup setup;
	struct engine *engine;
	pid_t pid;

	if (read(STDIN_FILENO, &setup, sizeof(setup)) != sizeof(setup))
		errx(1, "only libsvmdev can start this program");
	config.ring = attach(&setup);
	config.cores = setup.cores;
	config.generation = setup.generation;
	config.debugger = setup.awaits_debugger ? DEBUGGER_AWAITED : DEBUGGER_NEVER;
	if (setup.awaits_debugger && prctl(PR_SET_DUMPABLE, 1, 0, 0, 0))
		err(1, "cannot let a debugger attach");
	thread_block_signals(NULL);
	/* The client submits nothing until it sees worker_ready. */
	engine = engine_start(&config);
	if (!engine)
		err(1, "cannot start the device's threads");
	fault_catch();
	pid = getpid();
	sandbox_enter();

	shared_store(config.ring->worker_ready, pid);
	/*
	 * Tell the client that we are ready. A close would not do, as a child that the client has
	 * forked may hold the socket too.
	 */
	shutdown(STDERR_FILENO, SHUT_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	serve_requests(engine, config.ring);
}
