// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a process other than the client, and a worker that misbehaves, cannot do. */

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "support/fixture.h"

#define LOW_SIZE (APERTURE_START - DRM_SVMDEV_WINDOW_START)

static const struct drm_svmdev_worker_attach attach;

static int mapping_error(void *mapping)
{
	return mapping == MAP_FAILED ? errno : 0;
}

TEST_F(device, inherited_descriptor_is_useless)
{
	static const unsigned long calls[] = {
		DRM_IOCTL_SVMDEV_WORKER_CREATE, DRM_IOCTL_SVMDEV_DOORBELL,
		DRM_IOCTL_SVMDEV_WAIT,		DRM_IOCTL_SVMDEV_NOTIFY,
		DRM_IOCTL_SVMDEV_RESET,		DRM_IOCTL_SVMDEV_COUNTERS,
		DRM_IOCTL_SVMDEV_SNAPSHOT,	DRM_IOCTL_SVMDEV_MIGRATE,
		DRM_IOCTL_SVMDEV_ADVISE,	DRM_IOCTL_SVMDEV_LOCATE,
		DRM_IOCTL_SVMDEV_LOG,
	};
	uint64_t args[16] = {};
	pid_t child;

	ASSERT_EQ(0, device_notify(dev, 1, 0));
	child = fork_child();
	if (!child) {
		for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
			REQUIRE(request(dev->fd, calls[i], args) == EPERM);
		REQUIRE(request(dev->fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &usual_context) == EEXIST);
		REQUIRE(mapping_error(map_shared_memory(dev->fd)) == EPERM);
		REQUIRE(read(dev->fd, args, sizeof(args)) < 0 && errno == EPERM);
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(DRM_SVMDEV_EVENT_COMPLETE, device_next_event(dev).base.type);
	EXPECT_EQ(NULL, device_read(dev, args, 1));
}

TEST_F(device, child_gets_no_shared_mapping)
{
	unsigned char resident;
	pid_t child;

	EXPECT_EQ(-1, madvise(dev->shared, sizeof(*dev->shared), MADV_DOFORK));
	child = fork_child();
	if (!child)
		_exit(!mincore(dev->shared, PAGE, &resident) || errno != ENOMEM);
	EXPECT_EQ(0, reap(child));
}

/* The context belongs to whoever initialises it, not to whoever opened the file. */
TEST(passed_descriptor_mirrors_its_receiver)
{
	uint64_t *word = map_pages(1);
	int fd = open_node();
	pid_t child;

	*word = 1;
	child = fork_child();
	if (!child) {
		*word = 2;
		device_init(dev, fd);
		device_start_worker(dev);
		_exit(device_increment(dev, word, 1) || *word != 3);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(1, *word);
}

TEST(unprivileged_client)
{
	uint64_t *word = map_pages(1), *code = (void *)((uintptr_t)device_open & -PAGE), copy;
	struct iovec local = { &copy, sizeof(copy) }, remote = { word, sizeof(*word) };

	device_open_as(dev, NOBODY);
	EXPECT_EQ(NULL, device_increment(dev, word, 1));
	EXPECT_EQ(1, *word);
	EXPECT_EQ(DRM_SVMDEV_LOSS_READ_ONLY, device_refusal(dev, code, true));
	EXPECT_EQ(-1, process_vm_readv(dev->worker, &local, 1, &remote, 1, 0));
	EXPECT_EQ(EPERM, errno);
	EXPECT_EQ(-1, open(debugfs_path("stream_log"), O_RDONLY));
}

TEST_F(device, even_root_cannot_read_through_a_window)
{
	uint64_t *word = map_pages(1), copy;
	int memory = open_file(proc_path(dev->worker, "mem"), O_RDONLY);

	device_increment(dev, word, 1);
	EXPECT_EQ(-1, pread(memory, &copy, sizeof(copy), (uintptr_t)word));
}

TEST_F(device, debugger_needs_a_dumpable_worker_and_client)
{
	uint64_t *words = map_pages(2), *across = (void *)words + PAGE - 4, copy = 0;
	int memory = open_file(proc_path(dev->worker, "mem"), O_RDWR);

	*across = 0x1122334455667788;
	ASSERT_EQ(0, device_syscall(dev, SYS_prctl, PR_SET_DUMPABLE, 1));
	EXPECT_EQ(sizeof(copy), pread(memory, &copy, sizeof(copy), (uintptr_t)across));
	EXPECT_EQ(*across, copy);
	EXPECT_EQ(sizeof(copy), pwrite(memory, &copy, sizeof(copy), (uintptr_t)words));
	EXPECT_EQ(copy, *words);

	ASSERT_EQ(0, mprotect(words, PAGE, PROT_READ));
	EXPECT_EQ(-1, pwrite(memory, &copy, sizeof(copy), (uintptr_t)words));
	prctl(PR_SET_DUMPABLE, 0);
	EXPECT_EQ(-1, pread(memory, &copy, sizeof(copy), (uintptr_t)words));
}

TEST(worker_descriptor_serves_one_process)
{
	int fd;
	pid_t child;

	device_init(dev, open_node());
	fd = device_create_worker(dev);
	EXPECT_EQ(EPERM, mapping_error(map_shared_memory(fd)));
	EXPECT_EQ(EPERM, request(fd, DRM_IOCTL_SVMDEV_WORKER_ATTACH, &attach));

	device_spawn_worker(dev, dup(fd));
	device_run(dev, (struct command){ OP_NOTHING });
	child = fork_child();
	if (!child) {
		REQUIRE(mapping_error(map_shared_memory(fd)) == EPERM);
		_exit(request(fd, DRM_IOCTL_SVMDEV_WORKER_ATTACH, &attach) != EPERM);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(-EBUSY, device_syscall(dev, SYS_ioctl, WORKER_FD, DRM_IOCTL_SVMDEV_WORKER_ATTACH,
					 (long)&attach));
}

TEST(worker_descriptor_is_no_use_to_another_user)
{
	int fd;
	pid_t child;

	device_init(dev, open_node());
	fd = device_create_worker(dev);
	child = fork_child();
	if (!child) {
		become_user(NOBODY);
		_exit(mapping_error(map_shared_memory(fd)) != EPERM);
	}
	EXPECT_EQ(0, reap(child));
	device_spawn_worker(dev, fd);
	EXPECT_EQ(NULL, device_read(dev, &fd, 1));
}

static void attach_in_vain(int fd)
{
	const struct drm_svmdev_worker_signal signal = { DRM_SVMDEV_SIGNAL_COMPLETE };
	struct device own;

	REQUIRE(request(fd, DRM_IOCTL_SVMDEV_WORKER_SIGNAL, &signal) == ENXIO);
	REQUIRE(mapping_error(map_shared_memory(fd)) == ENXIO);
	REQUIRE(request(fd, DRM_IOCTL_SVMDEV_WORKER_ATTACH, &attach) == EACCES);
	prctl(PR_SET_DUMPABLE, 0);
	REQUIRE(request(fd, DRM_IOCTL_SVMDEV_WORKER_ATTACH, &attach) == EINVAL);
	device_init(&own, open_node());
	REQUIRE(request(fd, DRM_IOCTL_SVMDEV_WORKER_ATTACH, &attach) == EBUSY);
}

TEST(attach_refuses_the_dumpable_the_windowless_and_clients)
{
	int fd;
	pid_t child;

	device_init(dev, open_node());
	fd = device_create_worker(dev);
	child = fork_child();
	if (!child) {
		attach_in_vain(fd);
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
}

static int attach_while_traced(int fd)
{
	pid_t child = fork_child();

	if (child)
		return WEXITSTATUS(reap(child));
	REQUIRE(!ptrace(PTRACE_TRACEME, 0, 0, 0) && !prctl(PR_SET_DUMPABLE, 0));
	_exit(request(fd, DRM_IOCTL_SVMDEV_WORKER_ATTACH, &attach));
}

TEST(traced_worker_needs_a_dumpable_client)
{
	device_init(dev, open_node());
	/* This gets as far as the check for windows. */
	EXPECT_EQ(EINVAL, attach_while_traced(device_create_worker(dev)));
	ASSERT_EQ(0, device_reset(dev, DRM_SVMDEV_LOSS_CLOSED));
	prctl(PR_SET_DUMPABLE, 0);
	EXPECT_EQ(EACCES, attach_while_traced(device_create_worker(dev)));
}

static void *attach_without_first_thread(void *unused)
{
	REQUIRE(EVENTUALLY(file_has(proc_path(getpid(), "status"), "State:\tZ")));
	REQUIRE(attach_while_traced(device_create_worker(dev)) == EINVAL);
	REQUIRE(!device_reset(dev, DRM_SVMDEV_LOSS_CLOSED) && !prctl(PR_SET_DUMPABLE, 0));
	_exit(attach_while_traced(device_create_worker(dev)));
}

/* Linux keeps dumpability with tasks, and the one that made the context may be gone. */
TEST(any_thread_shows_whether_the_client_is_dumpable)
{
	pid_t client = fork_child();
	pthread_t thread;

	if (!client) {
		device_init(dev, open_node());
		REQUIRE(!pthread_create(&thread, NULL, attach_without_first_thread, NULL));
		syscall(SYS_exit, 0);
	}
	EXPECT_EQ(EACCES, WEXITSTATUS(reap(client)));
}

TEST_F(device, worker_cannot_be_a_client)
{
	long fd = device_syscall(dev, SYS_openat, AT_FDCWD, (long)node_path(), O_RDWR);

	ASSERT_LE(0, fd);
	EXPECT_EQ(-EBUSY, device_syscall(dev, SYS_ioctl, fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT,
					 (long)&usual_context));
}

TEST_F(device, windows_cannot_be_changed)
{
	const long low = DRM_SVMDEV_WINDOW_START;

	EXPECT_EQ(-EACCES, device_syscall(dev, SYS_mprotect, low, LOW_SIZE, PROT_READ));
	EXPECT_EQ(-EACCES,
		  device_syscall(dev, SYS_mprotect, low, LOW_SIZE, READ_WRITE | PROT_EXEC));
	EXPECT_EQ(-EINVAL, device_syscall(dev, SYS_munmap, low, PAGE));
	EXPECT_EQ(-EINVAL, device_syscall(dev, SYS_madvise, low, LOW_SIZE, MADV_DOFORK));
	EXPECT_EQ(-EINVAL, device_syscall(dev, SYS_madvise, low, LOW_SIZE, MADV_DONTNEED));
	EXPECT_EQ(NULL, device_read(dev, (void *)&low, 1));
}

TEST_F(device, windows_have_exact_bounds)
{
	const long spare = APERTURE_END - MIB;

	EXPECT_EQ(-EINVAL, device_syscall(dev, SYS_mmap, spare, PAGE, READ_WRITE,
					  MAP_SHARED | MAP_FIXED, WORKER_FD, spare));
	EXPECT_EQ(EINVAL, mapping_error(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, dev->fd,
					     DRM_SVMDEV_WINDOW_START)));
}

TEST_F(device, windows_are_not_executable)
{
	struct command call = { .op = OP_CALL, .address = getpid };

	EXPECT_EQ(NULL, device_read(dev, call.address, 1));
	EXPECT_EQ(call.address, device_run(dev, call).fault);
}

TEST_F(device, worker_that_drops_a_window_is_lost)
{
	const long low = DRM_SVMDEV_WINDOW_START;
	const struct command calls[] = {
		{ OP_SYSCALL, .call = { SYS_munmap, low, LOW_SIZE } },
		{ OP_SYSCALL, .call = { SYS_mmap, low, LOW_SIZE, READ_WRITE, MAP_SHARED | MAP_FIXED,
					WORKER_FD, low } },
	};
	uint64_t *word = map_pages(1);

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		device_increment(dev, word, 1);
		device_submit(dev, calls[i]);
		EXPECT_EQ(DRM_SVMDEV_LOSS_EXITED, device_recover(dev).reason);
	}
}

TEST_HARNESS_MAIN
