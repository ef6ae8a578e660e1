// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The mirror follows the calls that change an address space. */

#include <alloca.h>
#include <pthread.h>

#include "support/mirror.h"

#define PAGEMAP_SOFT_DIRTY (1ULL << 55)

/* Returns pages that hold 1 and that the device can write without a fault. */
static uint64_t *map_mirrored(size_t pages)
{
	uint64_t *words = place(map_pages(pages), pages);

	REQUIRE(!device_store_ones(dev, words, pages));
	REQUIRE(device_count_state(dev, words, pages, WRITABLE) == pages);
	return words;
}

static void *move_pages_to(void *from, size_t pages, void *to, int flags)
{
	return mremap(from, pages * PAGE, pages * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED | flags, to);
}

TEST_F(mirror, mmap_over_mirrored_pages)
{
	uint64_t *words = map_mirrored(4);

	ASSERT_EQ(words, mmap(words, 2 * PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
			      -1, 0));
	EXPECT_EQ(2, device_count_state(dev, words, 4, ABSENT));
	EXPECT_EQ(2, device_sum(dev, words, 4));
}

TEST_F(mirror, munmap)
{
	uint64_t *words = map_mirrored(3), *middle = words + PAGE_WORDS;

	ASSERT_EQ(0, munmap(middle, PAGE));
	EXPECT_EQ(ABSENT, device_state(dev, middle));
	EXPECT_EQ(2, device_count_state(dev, words, 3, WRITABLE));
	EXPECT_EQ(1, device_counters(dev).invalidations);
	EXPECT_EQ(middle, device_increment(dev, words, 3));
	EXPECT_EQ(2, *words);
}

TEST_F(mirror, munmap_across_blocks_and_mappings)
{
	uint64_t *first = map_mirrored(3 * BLOCK_PAGES), *second = map_mirrored(8);
	char *from = (char *)first + BLOCK, *to = (char *)second + 3 * PAGE;

	ASSERT_EQ(0, munmap(from, to - from));
	EXPECT_EQ(2 * BLOCK_PAGES, device_count_state(dev, first, 3 * BLOCK_PAGES, ABSENT));
	EXPECT_EQ(3, device_count_state(dev, second, 8, ABSENT));
	EXPECT_EQ((BLOCK_PAGES + 5) * PAGE / 1024, device_fdinfo(dev, "svmdev-mirrored"));
}

TEST_F(mirror, munmap_during_a_launch)
{
	uint64_t *word = map_mirrored(1);
	uint64_t seqno = device_submit(dev, (struct command){ .op = OP_AWAIT, .address = word });

	EXPECT_EQ(ETIME, device_wait(dev, seqno, 50));
	munmap(word, PAGE);
	EXPECT_EQ(word, device_finish(dev, seqno).fault);
}

TEST_F(mirror, mprotect)
{
	uint64_t *word = map_mirrored(1);

	ASSERT_EQ(0, mprotect(word, PAGE, PROT_READ));
	EXPECT_EQ(ABSENT, device_state(dev, word));
	EXPECT_EQ(1, device_sum(dev, word, 1));
	EXPECT_EQ(READABLE, device_state(dev, word));
	EXPECT_EQ(word, device_increment(dev, word, 1));

	ASSERT_EQ(0, mprotect(word, PAGE, PROT_NONE));
	EXPECT_EQ(word, device_read(dev, word, 1));

	ASSERT_EQ(0, mprotect(word, PAGE, READ_WRITE));
	EXPECT_EQ(NULL, device_increment(dev, word, 1));
	EXPECT_EQ(2, *word);
}

TEST_F(mirror, mprotect_stops_a_running_writer)
{
	uint64_t *word = place(map_pages(1), 1), last;
	struct command count = { .op = OP_ADD, .address = word, .count = UINT64_MAX, .value = 1 };
	uint64_t seqno = device_submit(dev, count);

	ASSERT_TRUE(EVENTUALLY(__atomic_load_n(word, __ATOMIC_RELAXED) > 1000));
	offer(word, 1);
	ASSERT_TRUE(EVENTUALLY(device_state(dev, word) == WRITABLE));
	ASSERT_EQ(0, mprotect(word, PAGE, PROT_READ));
	last = __atomic_load_n(word, __ATOMIC_RELAXED);
	EXPECT_EQ(word, device_finish(dev, seqno).fault);
	EXPECT_EQ(last, *word);
}

/* Keys are a register of the CPU's thread, and do not bind a device. */
TEST_F(mirror, protection_keys)
{
	uint64_t *words = map_pages(2);
	int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);

	if (key < 0)
		SKIP(return, "the CPU has no protection keys");
	*words = 1;
	place(words, 2);
	ASSERT_EQ(0, pkey_mprotect(words, 2 * PAGE, READ_WRITE, key));
	EXPECT_EQ(NULL, device_increment(dev, words, 2));
	EXPECT_EQ(3, device_sum(dev, words, 2));
}

TEST_F(mirror, mremap_moves)
{
	const size_t pages = BLOCK_PAGES + 3;
	uint64_t *from = map_mirrored(pages), *to = map_mirrored(pages);

	fill_pages(from, pages, 5);
	place(from, pages);
	ASSERT_EQ(to, move_pages_to(from, pages, to, 0));
	EXPECT_EQ(pages, device_count_state(dev, from, pages, ABSENT));
	EXPECT_EQ(from, device_read(dev, from, 1));
	EXPECT_EQ(5 * pages, device_sum(dev, to, pages));
}

TEST_F(mirror, mremap_leaves_an_empty_mapping)
{
	uint64_t *from = map_mirrored(4), *to = map_pages(4);

	ASSERT_EQ(to, move_pages_to(from, 4, to, MREMAP_DONTUNMAP));
	EXPECT_EQ(0, device_sum(dev, from, 4));
	EXPECT_EQ(4, device_sum(dev, to, 4));
}

TEST_F(mirror, mremap_shrinks_and_grows)
{
	uint64_t *words = map_mirrored(4);

	ASSERT_EQ(words, mremap(words, 4 * PAGE, PAGE, 0));
	EXPECT_EQ(words + PAGE_WORDS, device_read(dev, words, 4));
	ASSERT_EQ(words, mremap(words, PAGE, 8 * PAGE, 0));
	EXPECT_EQ(1, device_sum(dev, words, 8));
}

TEST_F(mirror, brk)
{
	char *old = sbrk(5 * PAGE);
	uint64_t *words = (void *)(old + -(uintptr_t)old % PAGE);

	EXPECT_EQ(NULL, device_increment(dev, place(words, 4), 4));
	EXPECT_EQ(4, count_pages(words, 4, 1));
	place(words, 4);
	ASSERT_EQ(0, brk(old));
	EXPECT_EQ(4, device_count_state(dev, words, 4, ABSENT));
	EXPECT_EQ(words, device_read(dev, words, 1));
}

/* Only the calls below the array touch the new stack, so most of it has no page yet. */
[[gnu::noinline]] static size_t increment_on_stack(size_t pages)
{
	uint64_t *words = alloca(pages * PAGE);

	if (device_increment(dev, place(words + PAGE_WORDS, pages / 2), pages / 2))
		return 0;
	return count_pages(words + PAGE_WORDS, pages / 2, 1);
}

TEST_F(mirror, stack_growth)
{
	uint64_t size = read_field("/proc/self/status", "VmStk"), local = 0;

	EXPECT_EQ(NULL, device_increment(dev, &local, 1));
	EXPECT_EQ(256, increment_on_stack(512));
	EXPECT_LT(size, read_field("/proc/self/status", "VmStk"));
}

TEST_F(mirror, only_the_cpu_grows_a_stack)
{
	uint64_t *top = map_file(-1, 1, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN);
	uint64_t *below = top - PAGE_WORDS;

	place(top, 1);
	EXPECT_EQ(below, device_read(dev, below, 1));
	*below = 3;
	EXPECT_EQ(3, device_sum(dev, below, 2));
}

TEST_F(mirror, madvise_dontneed)
{
	uint64_t *words = map_mirrored(4);

	ASSERT_EQ(0, madvise(words, 3 * PAGE, MADV_DONTNEED));
	EXPECT_EQ(3, device_count_state(dev, words, 4, ABSENT));
	EXPECT_EQ(1, device_sum(dev, words, 4));
}

TEST_F(mirror, madvise_free)
{
	uint64_t *words = map_mirrored(3);

	/* Linux frees no device page this way, but such pages can move there and back. */
	take_back(words, 3);
	drain_page_batches();
	ASSERT_EQ(0, madvise(words, 3 * PAGE, MADV_FREE));
	drain_page_batches();
	place(words, 3);
	/* The second write finds its page mapped as a neighbour of the first. */
	EXPECT_EQ(NULL, device_increment(dev, words, 2));
	take_back(words, 3);
	page_out(words, 3);
	EXPECT_EQ(2, count_pages(words, 2, 2));
	EXPECT_EQ(0, words[2 * PAGE_WORDS]);
}

TEST_F(mirror, mlock)
{
	uint64_t *words = map_mirrored(4);

	ASSERT_EQ(0, mlock(words, 2 * PAGE));
	EXPECT_EQ(NULL, device_increment(dev, words, 4));
	ASSERT_EQ(0, munlock(words, 2 * PAGE));
	EXPECT_EQ(4, count_pages(words, 4, 2));
}

TEST_F(device, soft_dirty_sees_device_writes)
{
	uint64_t *word = map_mirrored(1);

	if (!(pagemap_entry(word) & PAGEMAP_SOFT_DIRTY))
		SKIP(return, "the kernel has no soft-dirty bit");
	write_text("/proc/self/clear_refs", "4");
	EXPECT_EQ(ABSENT, device_state(dev, word));
	device_increment(dev, word, 1);
	EXPECT_TRUE(pagemap_entry(word) & PAGEMAP_SOFT_DIRTY);
}

TEST_F(mirror, fork_copies_on_write)
{
	uint64_t *words = map_mirrored(8), shared_frame = frame_of(words + 7 * PAGE_WORDS);
	int gate[2];
	pid_t child;
	char byte;

	ASSERT_EQ(0, pipe(gate));
	child = fork_child();
	if (!child)
		_exit(read(gate[0], &byte, 1) != 1 || count_pages(words, 8, 1) != 8);

	EXPECT_EQ(0, device_count_state(dev, words, 8, WRITABLE));
	EXPECT_EQ(8, device_sum(dev, words, 8));
	EXPECT_EQ(NULL, device_increment(dev, words, 7));
	EXPECT_EQ(7, count_pages(words, 8, 2));
	if (!in_vram)
		EXPECT_EQ(shared_frame, frame_of(words + 7 * PAGE_WORDS));
	ASSERT_EQ(1, write(gate[1], "", 1));
	EXPECT_EQ(0, reap(child));
}

TEST_F(mirror, fork_during_a_launch)
{
	uint64_t *word = map_pages(1), seen;
	struct command count = { .op = OP_ADD, .address = word, .count = UINT64_MAX, .value = 1 };
	pid_t child;

	device_submit(dev, count);
	for (int i = 0; i < 5; i++) {
		seen = __atomic_load_n(word, __ATOMIC_RELAXED);
		ASSERT_TRUE(EVENTUALLY(__atomic_load_n(word, __ATOMIC_RELAXED) > seen));
		offer(word, 1);
		child = fork_child();
		if (!child) {
			seen = __atomic_load_n(word, __ATOMIC_RELAXED);
			usleep(20000);
			_exit(__atomic_load_n(word, __ATOMIC_RELAXED) != seen);
		}
		EXPECT_EQ(0, reap(child));
	}
}

static uint64_t stale_entries;
static bool stop;

/* Nothing else brings the page back, so an entry for it can only come from an old snapshot. */
static void *discard_until_stopped(void *word)
{
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		fill_pages(word, 1, 1);
		madvise(word, PAGE, MADV_DONTNEED);
		for (int i = 0; i < 8; i++)
			stale_entries += device_state(dev, word) != ABSENT;
	}
	return NULL;
}

TEST_F(mirror, faults_race_with_a_neighbours_invalidation)
{
	uint64_t *words = map_pages(BLOCK_PAGES), *word = words + PAGE_WORDS;
	pthread_t thread;

	fill_pages(words, BLOCK_PAGES, 1);
	ASSERT_EQ(0, pthread_create(&thread, NULL, discard_until_stopped, words));
	for (int i = 0; i < 500; i++) {
		madvise(word, PAGE, MADV_DONTNEED);
		*word = i;
		ASSERT_EQ(i, device_sum(dev, place(word, 1), 1));
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	EXPECT_EQ(0, stale_entries);
	EXPECT_EQ(500, device_counters(dev).faults);
}

TEST_HARNESS_MAIN
