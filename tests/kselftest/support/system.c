// SPDX-License-Identifier: GPL-2.0 OR MIT

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <linux/userfaultfd.h>
#include <linux/kernel-page-flags.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "command.h"
#include "system.h"

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

bool pause_if_patient(int64_t since)
{
	usleep(2000);
	return now_ns() - since < PATIENCE_MS * 1000000LL;
}

/* Addresses are never reused, so a hole that a test makes stays a hole. */
static uint64_t *map_apart(size_t pages, int protection, int flags, int fd, int advice)
{
	static uintptr_t next = 0x300000000000;
	size_t span = (pages * PAGE + 2 * BLOCK) & -BLOCK;
	void *address = (void *)__atomic_fetch_add(&next, span, __ATOMIC_RELAXED);

	REQUIRE(mmap(address, pages * PAGE, protection, flags | MAP_FIXED_NOREPLACE, fd, 0) ==
		address);
	madvise(address, pages * PAGE, advice);
	return address;
}

uint64_t *map_pages(size_t pages)
{
	return map_apart(pages, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, MADV_NOHUGEPAGE);
}

uint64_t *map_huge_blocks(size_t blocks)
{
	return map_apart(blocks * BLOCK_PAGES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			 MADV_HUGEPAGE);
}

uint64_t *map_file(int fd, size_t pages, int protection, int flags)
{
	return map_apart(pages, protection, flags, fd, MADV_NORMAL);
}

int make_memfd(size_t pages)
{
	int fd = memfd_create("svmdev-test", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	REQUIRE(fd >= 0 && !ftruncate(fd, pages * PAGE));
	return fd;
}

void fill_pages(uint64_t *words, size_t pages, uint64_t value)
{
	for (size_t i = 0; i < pages; i++)
		words[i * PAGE_WORDS] = value;
}

size_t count_pages(const uint64_t *words, size_t pages, uint64_t value)
{
	size_t count = 0;

	for (size_t i = 0; i < pages; i++)
		count += words[i * PAGE_WORDS] == value;
	return count;
}

size_t count_resident(void *address, size_t pages)
{
	unsigned char *resident = malloc(pages);
	size_t count = 0;

	REQUIRE(resident && !mincore(address, pages * PAGE, resident));
	for (size_t i = 0; i < pages; i++)
		count += resident[i] & 1;
	free(resident);
	return count;
}

/* Each test is a new process, and only that process asks. */
uint64_t pagemap_entry(const void *address)
{
	static int fd;
	uint64_t entry;

	if (!fd)
		fd = open_file("/proc/self/pagemap", O_RDONLY);
	REQUIRE(pread(fd, &entry, sizeof(entry), (uintptr_t)address / PAGE * sizeof(entry)) > 0);
	return entry;
}

uint64_t frame_of(const void *address)
{
	uint64_t entry = pagemap_entry(address);

	return entry >> 63 ? entry & ((1ULL << 55) - 1) : 0;
}

/* madvise() passes over a page that still waits in another CPU's batch for the LRU list. */
void drain_page_batches(void)
{
	int node = 0, status;

	REQUIRE(!syscall(SYS_move_pages, 0, 0, NULL, &node, &status, 0));
}

static bool is_being_written(uint64_t frame)
{
	int fd = open_file("/proc/kpageflags", O_RDONLY);
	uint64_t flags;

	REQUIRE(pread(fd, &flags, sizeof(flags), frame * sizeof(flags)) > 0);
	close(fd);
	return flags & 1 << KPF_WRITEBACK;
}

/*
 * Returns once the pages are at rest. Linux cannot migrate a page to a device while it writes the
 * page to swap. The end of the write may then leave a reference to it in a CPU's batch.
 */
void page_out(void *address, size_t pages)
{
	uint64_t *frames = calloc(pages, sizeof(*frames));

	for (size_t i = 0; i < pages; i++)
		frames[i] = frame_of((char *)address + i * PAGE);
	drain_page_batches();
	REQUIRE(!madvise(address, pages * PAGE, MADV_PAGEOUT));
	for (size_t i = 0; i < pages; i++)
		REQUIRE(EVENTUALLY(!frames[i] || !is_being_written(frames[i])));
	drain_page_batches();
	free(frames);
}

int open_file(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0600);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

bool is_readable(int fd, int timeout_ms)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	return poll(&request, 1, timeout_ms) == 1 && request.revents & POLLIN;
}

char *find_one(const char *pattern)
{
	glob_t found;
	char *path;

	if (glob(pattern, 0, NULL, &found))
		errx(1, "nothing matches %s", pattern);
	path = strdup(found.gl_pathv[0]);
	globfree(&found);
	return path;
}

/* Stops at the end, or where a descriptor that does not block has no more. */
char *read_all(int fd)
{
	size_t length = 0, size = 0;
	char *text = NULL;
	ssize_t count;

	do {
		if (size - length < PAGE) {
			size = 2 * size + PAGE;
			text = realloc(text, size + 1);
			REQUIRE(text);
		}
		count = read(fd, text + length, size - length);
		REQUIRE(count >= 0 || errno == EAGAIN);
		length += count > 0 ? count : 0;
	} while (count > 0);
	text[length] = '\0';
	return text;
}

char *read_text(const char *path)
{
	int fd = open_file(path, O_RDONLY);
	char *text = read_all(fd);

	close(fd);
	return text;
}

bool try_write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, text, strlen(text)) == strlen(text);

	if (fd >= 0)
		close(fd);
	return written;
}

void write_text(const char *path, const char *text)
{
	if (!try_write_text(path, text))
		err(1, "%s", path);
}

void write_number(const char *path, uint64_t number)
{
	char text[32];

	snprintf(text, sizeof(text), "%lu", number);
	write_text(path, text);
}

uint64_t read_field(const char *path, const char *key)
{
	char *text = read_text(path), *rest = text, *line;
	size_t length = strlen(key);

	while ((line = strsep(&rest, "\n"))) {
		if (!strncmp(line, key, length) && line[length] && strchr(": ", line[length])) {
			uint64_t value = strtoull(line + length + 1, NULL, 10);

			free(text);
			return value;
		}
	}
	errx(1, "%s has no %s", path, key);
}

size_t count_matches(const char *text, const char *needle)
{
	size_t count = 0;

	for (; (text = strstr(text, needle)); text++)
		count++;
	return count;
}

bool is_plain_text(const char *text)
{
	while (*text == '\n' || (*text >= ' ' && *text <= '~'))
		text++;
	return !*text;
}

bool file_has(const char *path, const char *format, ...)
{
	char *needle, *text = read_text(path);
	va_list args;
	bool found;

	va_start(args, format);
	REQUIRE(vasprintf(&needle, format, args) >= 0);
	va_end(args);
	found = strstr(text, needle);
	free(needle);
	free(text);
	return found;
}

const char *device_name(unsigned int number)
{
	static char name[32];

	snprintf(name, sizeof(name), "svmdev.%u", number);
	return number ? name : "svmdev";
}

const char *debugfs_path_of(unsigned int number, const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/debug/accel/%s/%s", device_name(number), name);
	return path;
}

const char *debugfs_path(const char *name)
{
	return debugfs_path_of(0, name);
}

pid_t fork_child(void)
{
	pid_t pid = fork();

	REQUIRE(pid >= 0);
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

int open_pidfd(pid_t pid)
{
	int fd = syscall(SYS_pidfd_open, pid, 0);

	REQUIRE(fd >= 0);
	return fd;
}

int reap(pid_t pid)
{
	int fd = open_pidfd(pid), status;

	REQUIRE(is_readable(fd, PATIENCE_MS));
	REQUIRE(waitpid(pid, &status, 0) == pid);
	close(fd);
	return status;
}

bool was_killed(int status)
{
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

const char *proc_path(pid_t pid, const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return path;
}

bool is_sleeping(pid_t pid)
{
	return file_has(proc_path(pid, "status"), "State:\tS");
}

static void ignore(int signal)
{
}

void interrupt_every(long period_us)
{
	const struct itimerval ticks = { { 0, period_us }, { 0, period_us } };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &ticks, NULL);
}

void become_user(uid_t user)
{
	REQUIRE(!setgroups(0, NULL) && !setresgid(user, user, user));
	REQUIRE(!setresuid(user, user, user));
	prctl(PR_SET_DUMPABLE, 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void make_test_cgroup(size_t bytes, size_t swap_bytes)
{
	write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	rmdir(TEST_CGROUP);
	REQUIRE(!mkdir(TEST_CGROUP, 0755) || errno == EEXIST);
	write_number(TEST_CGROUP "/memory.max", bytes);
	write_number(TEST_CGROUP "/memory.swap.max", swap_bytes);
}

void join_test_cgroup(void)
{
	write_number(TEST_CGROUP "/cgroup.procs", getpid());
}

bool has_swap(void)
{
	return read_field("/proc/meminfo", "SwapTotal");
}

void allow_page_failures(void)
{
	write_text(FAIL_PAGE_ALLOC "/ignore-gfp-wait", "0");
	write_text(FAIL_PAGE_ALLOC "/ignore-gfp-highmem", "0");
	write_text(FAIL_PAGE_ALLOC "/min-order", "0");
	write_text(FAIL_PAGE_ALLOC "/verbose", "0");
}

int open_userfaultfd(void *address, size_t pages, uint64_t mode)
{
	struct uffdio_register range = { { (uintptr_t)address, pages * PAGE }, mode };
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);

	REQUIRE(fd >= 0 && !ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	REQUIRE(!ioctl(fd, UFFDIO_REGISTER, &range));
	return fd;
}

uint64_t setting(const char *variable, uint64_t otherwise)
{
	const char *text = getenv(variable);

	return text ? strtoull(text, NULL, 0) : otherwise;
}

uint64_t test_seed(void)
{
	return setting("SVMDEV_TEST_SEED", 1);
}

/* SplitMix64. */
uint64_t random_word(uint64_t *state)
{
	uint64_t word = *state += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return random_word(state) % limit;
}
