// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Memory that a file, another process or userfaultfd stands behind. */

#include <linux/userfaultfd.h>
#include <sys/shm.h>

#include "support/mirror.h"

#define NO_DISK "SVMDEV_VM_SCRATCH names no disk"

/* Returns a file on a disk, whose pages each start with 1, or -1. */
static int make_disk_file(size_t pages)
{
	const char *folder = getenv("SVMDEV_VM_SCRATCH");
	uint64_t page[PAGE_WORDS] = { 1 };
	int fd;

	if (!folder)
		return -1;
	fd = open_file(folder, O_TMPFILE | O_RDWR);
	for (size_t i = 0; i < pages; i++)
		REQUIRE(write(fd, page, PAGE) == PAGE);
	REQUIRE(!fsync(fd) && !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	return fd;
}

/* No such page moves to device memory. */
static uint64_t *map_offered(int fd, size_t pages, int protection, int flags)
{
	return offer_in_vain(map_file(fd, pages, protection, flags), pages);
}

static int reopen(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open_file(path, flags);
}

static size_t count_on_disk(int fd, size_t pages, uint64_t value)
{
	uint64_t *copy = map_pages(pages);

	REQUIRE(!fdatasync(fd) && read(reopen(fd, O_RDONLY | O_DIRECT), copy, pages * PAGE) > 0);
	return count_pages(copy, pages, value);
}

TEST_F(mirror, read_only_file)
{
	int fd = make_disk_file(40);
	uint64_t *words;

	if (fd < 0)
		SKIP(return, NO_DISK);
	words = map_offered(reopen(fd, O_RDONLY), 40, PROT_READ, MAP_SHARED);
	EXPECT_EQ(40, device_sum(dev, words, 40));
	EXPECT_EQ(40, device_count_state(dev, words, 40, READABLE));
	offer_in_vain(words, 40);
	EXPECT_EQ(words, device_increment(dev, words, 1));
	EXPECT_EQ(40, count_on_disk(fd, 40, 1));
}

TEST_F(mirror, private_file)
{
	int fd = make_disk_file(4);
	uint64_t *words;

	if (fd < 0)
		SKIP(return, NO_DISK);
	words = map_offered(fd, 4, READ_WRITE, MAP_PRIVATE);
	EXPECT_EQ(NULL, device_run(dev, on_pages(OP_ADD, words, 4)).fault);
	offer_in_vain(words, 4);
	EXPECT_EQ(4, count_pages(words, 4, 2));
	EXPECT_EQ(4, count_on_disk(fd, 4, 1));
}

TEST_F(mirror, writeback)
{
	int fd = make_disk_file(4);
	uint64_t *words;

	if (fd < 0)
		SKIP(return, NO_DISK);
	words = map_offered(fd, 4, READ_WRITE, MAP_SHARED);
	for (int value = 2; value <= 4; value++) {
		EXPECT_EQ(NULL, device_run(dev, on_pages(OP_ADD, words, 4)).fault);
		offer_in_vain(words, 4);
		EXPECT_EQ(4, count_on_disk(fd, 4, value));
		EXPECT_EQ(0, device_count_state(dev, words, 4, WRITABLE));
	}
}

TEST_F(mirror, page_cache_evicted)
{
	int fd = make_disk_file(4);
	uint64_t *words;

	if (fd < 0)
		SKIP(return, NO_DISK);
	words = map_offered(fd, 4, PROT_READ, MAP_SHARED);
	EXPECT_EQ(4, device_sum(dev, words, 4));
	page_out(words, 4);
	EXPECT_EQ(0, count_resident(words, 4));
	EXPECT_EQ(4, device_count_state(dev, words, 4, ABSENT));
	EXPECT_EQ(4, device_sum(dev, words, 4));
}

TEST_F(mirror, truncation)
{
	const int files[] = { make_memfd(3), make_disk_file(3) };

	for (size_t i = 0; i < ARRAY_SIZE(files) && files[i] >= 0; i++) {
		uint64_t *words = map_offered(files[i], 3, READ_WRITE, MAP_SHARED);

		EXPECT_EQ(NULL, device_increment(dev, words, 3));
		ASSERT_EQ(0, ftruncate(files[i], PAGE));
		EXPECT_EQ(2, device_count_state(dev, words + PAGE_WORDS, 2, ABSENT));
		EXPECT_EQ(words + PAGE_WORDS, device_read(dev, words, 3));
		ASSERT_EQ(0, ftruncate(files[i], 3 * PAGE));
		EXPECT_EQ(*words, device_sum(dev, words, 3));
	}
}

TEST_F(mirror, hole_punched)
{
	int fd = make_memfd(3);
	uint64_t *words = map_offered(fd, 3, READ_WRITE, MAP_SHARED);

	device_increment(dev, words, 3);
	ASSERT_EQ(0, fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, PAGE));
	ASSERT_EQ(0, madvise(words + PAGE_WORDS, PAGE, MADV_REMOVE));
	EXPECT_EQ(2, device_count_state(dev, words, 3, ABSENT));
	EXPECT_EQ(1, device_sum(dev, words, 3));
}

TEST_F(mirror, one_page_at_two_addresses)
{
	int fd = make_memfd(1);
	uint64_t *writable = map_offered(fd, 1, READ_WRITE, MAP_SHARED);
	uint64_t *readable = map_offered(fd, 1, PROT_READ, MAP_SHARED);

	device_increment(dev, writable, 1);
	EXPECT_EQ(1, device_sum(dev, readable, 1));
	EXPECT_EQ(readable, device_increment(dev, readable, 1));
}

TEST_F(mirror, shared_with_another_client)
{
	uint64_t *words = map_offered(-1, 4, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS);
	struct device other;
	pid_t child;

	device_increment(dev, words, 4);
	offer_in_vain(words, 4);
	child = fork_child();
	if (!child) {
		device_open(&other);
		_exit(!!device_increment(&other, words, 4));
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(8, device_sum(dev, words, 4));
}

TEST_F(mirror, system_v_segment)
{
	int id = shmget(IPC_PRIVATE, 4 * PAGE, 0600);
	uint64_t *words = shmat(id, NULL, 0);

	ASSERT_EQ(0, shmctl(id, IPC_RMID, NULL));
	EXPECT_EQ(NULL, device_increment(dev, words, 4));
	offer_in_vain(words, 4);
	EXPECT_EQ(4, count_pages(words, 4, 1));
	ASSERT_EQ(0, shmdt(words));
	EXPECT_EQ(words, device_read(dev, words, 1));
}

/* A read maps a shared page writable yet clean. Unless the driver dirties it, reclaim drops it. */
TEST_F(mirror, shared_memory_swapped)
{
	uint64_t *words = map_offered(make_memfd(8), 8, READ_WRITE, MAP_SHARED);

	if (!has_swap())
		SKIP(return, "there is no swap");
	ASSERT_EQ(8, count_pages(words, 8, 0));
	EXPECT_EQ(NULL, device_increment(dev, words, 8));
	page_out(words, 8);
	EXPECT_EQ(8, device_count_state(dev, words, 8, ABSENT));
	EXPECT_EQ(8, count_pages(words, 8, 1));
}

static struct uffd_msg next_message(int fd)
{
	struct uffd_msg message;

	REQUIRE(is_readable(fd, PATIENCE_MS) && read(fd, &message, sizeof(message)) > 0);
	return message;
}

TEST_F(mirror, userfaultfd_missing)
{
	uint64_t *words = map_pages(8), *source = map_pages(1);
	int fd = open_userfaultfd(words, 8, UFFDIO_REGISTER_MODE_MISSING);
	uint64_t seqno = device_submit(dev, on_pages(OP_STORE, offer_in_vain(words, 8), 7));

	source[1] = 42;
	for (uintptr_t page = (uintptr_t)words; page < (uintptr_t)words + 7 * PAGE; page += PAGE) {
		struct uffd_msg message = next_message(fd);

		ASSERT_EQ(page, message.arg.pagefault.address);
		EXPECT_EQ(UFFD_PAGEFAULT_FLAG_WRITE, message.arg.pagefault.flags);
		/* The waiting device must not hold the mmap lock, which this takes. */
		map_pages(1);
		ASSERT_EQ(0, request(fd, UFFDIO_COPY,
				     &(struct uffdio_copy){ page, (uintptr_t)source, PAGE }));
	}
	EXPECT_EQ(NULL, device_finish(dev, seqno).fault);
	EXPECT_EQ(7, count_pages(words, 7, 1));
	EXPECT_EQ(7, count_pages(words + 1, 7, 42));
	EXPECT_FALSE(is_readable(fd, 0));
}

TEST_F(mirror, userfaultfd_write_protect)
{
	uint64_t *word = place(map_pages(1), 1), seqno;
	int fd = open_userfaultfd(word, 1, UFFDIO_REGISTER_MODE_WP);
	struct uffdio_writeprotect protect = { { (uintptr_t)word, PAGE },
					       UFFDIO_WRITEPROTECT_MODE_WP };

	device_increment(dev, word, 1);
	ASSERT_EQ(0, request(fd, UFFDIO_WRITEPROTECT, &protect));
	EXPECT_EQ(1, device_sum(dev, word, 1));
	seqno = device_submit(dev, on_pages(OP_ATOMIC_ADD, word, 1));
	EXPECT_TRUE(next_message(fd).arg.pagefault.flags & UFFD_PAGEFAULT_FLAG_WP);
	EXPECT_EQ(1, *word);

	protect.mode = 0;
	ASSERT_EQ(0, request(fd, UFFDIO_WRITEPROTECT, &protect));
	device_finish(dev, seqno);
	EXPECT_EQ(2, *word);
}

TEST_F(mirror, munmap_while_a_fault_waits)
{
	uint64_t *word = map_pages(1);
	int fd = open_userfaultfd(word, 1, UFFDIO_REGISTER_MODE_MISSING);
	struct command command = on_pages(OP_SUM, offer_in_vain(word, 1), 1);

	command.fatal = true;
	device_submit(dev, command);
	next_message(fd);
	ASSERT_EQ(0, munmap(word, PAGE));
	close(fd);
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, device_await_loss(dev).reason);
}

TEST_F(mirror, reset_while_a_fault_waits)
{
	uint64_t *word = map_pages(1);
	int fd = open_userfaultfd(word, 1, UFFDIO_REGISTER_MODE_MISSING);

	device_submit(dev, on_pages(OP_SUM, offer_in_vain(word, 1), 1));
	next_message(fd);
	ASSERT_EQ(0, device_reset(dev, DRM_SVMDEV_LOSS_TIMEOUT));
	EXPECT_EQ(DRM_SVMDEV_LOSS_TIMEOUT, device_recover(dev).reason);
}

TEST_HARNESS_MAIN
