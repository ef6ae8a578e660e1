// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Random memory operations, made while the device runs, against a model of each page. */

#include <linux/mman.h>

#include "support/mirror.h"

#define PAGES (2 * BLOCK_PAGES)
#define STEPS 600

struct page {
	bool mapped, shared;
	int protection;
	uint64_t value;
};

struct span {
	size_t first, count;
};

static struct page model[PAGES];
static uint64_t *arena, seed;

static uint64_t *word_of(size_t page)
{
	return arena + page * PAGE_WORDS;
}

static struct span random_span(void)
{
	size_t longest = random_below(&seed, 32) ? 24 : PAGES, first = random_below(&seed, PAGES);

	if (longest > PAGES - first)
		longest = PAGES - first;
	return (struct span){ first, 1 + random_below(&seed, longest) };
}

static bool overlap(struct span a, struct span b)
{
	return a.first < b.first + b.count && b.first < a.first + a.count;
}

/* The start of @span that is mapped and allows @protection. */
static struct span allowed_part(struct span span, int protection)
{
	size_t count = 0;

	while (count < span.count && model[span.first + count].mapped &&
	       (model[span.first + count].protection & protection) == protection)
		count++;
	return (struct span){ span.first, count };
}

static int advise(struct span span, int advice)
{
	return madvise(word_of(span.first), span.count * PAGE, advice);
}

static void do_mmap(struct span span)
{
	bool shared = !random_below(&seed, 4);
	int flags = (shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_FIXED;

	REQUIRE(mmap(word_of(span.first), span.count * PAGE, READ_WRITE, flags, -1, 0) !=
		MAP_FAILED);
	for (size_t i = 0; i < span.count; i++)
		model[span.first + i] = (struct page){ true, shared, READ_WRITE };
}

static void do_munmap(struct span span)
{
	REQUIRE(!munmap(word_of(span.first), span.count * PAGE));
	memset(&model[span.first], 0, span.count * sizeof(*model));
}

static void do_mprotect(struct span span)
{
	static const int protections[] = { PROT_NONE, PROT_READ, READ_WRITE, READ_WRITE };
	int protection = protections[random_below(&seed, ARRAY_SIZE(protections))];

	span = allowed_part(span, 0);
	REQUIRE(!mprotect(word_of(span.first), span.count * PAGE, protection));
	for (size_t i = 0; i < span.count; i++)
		model[span.first + i].protection = protection;
}

/* Moves the first half over the second. That fails if the first half is not one mapping. */
static void do_mremap(struct span span)
{
	struct span to = { span.first + span.count / 2, span.count / 2 };

	if (!to.count)
		return;
	do_munmap(to);
	if (mremap(word_of(span.first), to.count * PAGE, to.count * PAGE,
		   MREMAP_MAYMOVE | MREMAP_FIXED, word_of(to.first)) == MAP_FAILED)
		return;
	memcpy(&model[to.first], &model[span.first], to.count * sizeof(*model));
	memset(&model[span.first], 0, to.count * sizeof(*model));
}

static void do_discard(struct span span)
{
	span = allowed_part(span, 0);
	REQUIRE(!advise(span, MADV_DONTNEED));
	for (size_t page = span.first; page < span.first + span.count; page++)
		if (!model[page].shared)
			model[page].value = 0;
}

static void do_cpu_write(struct span span)
{
	span = allowed_part(span, READ_WRITE);
	for (size_t page = span.first; page < span.first + span.count; page++) {
		model[page].value = random_word(&seed);
		*word_of(page) = model[page].value;
	}
}

static void do_page_out(struct span span)
{
	advise(span, MADV_PAGEOUT);
}

static void do_fork(struct span span)
{
	pid_t child = fork_child();

	if (!child)
		_exit(0);
	reap(child);
}

static void do_collapse(struct span span)
{
	advise((struct span){ span.first - span.first % BLOCK_PAGES, BLOCK_PAGES }, MADV_COLLAPSE);
}

/* The second run does this in each step too, to what is about to change or is in use. */
static void move_at_random(struct span span)
{
	span = allowed_part(span, 0);
	switch (random_below(&seed, 8)) {
	case 0:
		to_ram(dev, word_of(span.first), span.count);
		break;
	case 1:
		advise_pages(dev, word_of(span.first), span.count,
			     random_below(&seed, DRM_SVMDEV_ADVICE_ON_FAULT + 1));
		break;
	default:
		to_vram(dev, word_of(span.first), span.count);
	}
}

static const struct operation {
	void (*run)(struct span span);
	/* In percent. */
	unsigned int weight;
	/* It changes no page's value or protection, so it may overlap the device's work. */
	bool invisible;
} operations[] = {
	{ do_mmap, 20 },	   { do_munmap, 5 },	 { do_mprotect, 15 },
	{ do_mremap, 10 },	   { do_discard, 10 },	 { do_cpu_write, 15 },
	{ do_page_out, 15, true }, { do_fork, 3, true }, { do_collapse, 7, true },
};

static const struct operation *random_operation(void)
{
	const struct operation *operation = operations;

	for (unsigned int pick = random_below(&seed, 100); pick >= operation->weight; operation++)
		pick -= operation->weight;
	return operation;
}

/* Updates the model, and returns @command as the device should finish it. */
static struct command predict(struct command command, struct span span)
{
	struct span reached = allowed_part(span, command.op == OP_SUM ? PROT_READ : READ_WRITE);

	for (size_t page = span.first; page < span.first + reached.count; page++) {
		if (command.op == OP_SUM)
			command.result += model[page].value;
		else
			model[page].value += command.value;
	}
	if (reached.count < span.count) {
		command.fault = word_of(span.first + reached.count);
		command.result = 0;
	}
	return command;
}

/* Returns the pages on which the device can do more than the client. */
static size_t count_excess_rights(void)
{
	uint8_t states[PAGES];
	struct drm_svmdev_snapshot snapshot = { (uintptr_t)arena, (uintptr_t)states, PAGES };
	size_t count = 0;

	REQUIRE(!request(dev->fd, DRM_IOCTL_SVMDEV_SNAPSHOT, &snapshot));
	for (size_t page = 0; page < PAGES; page++)
		count += (states[page] != ABSENT && !(model[page].protection & PROT_READ)) ||
			 (states[page] == WRITABLE && !(model[page].protection & PROT_WRITE));
	return count;
}

static size_t count_wrong_values(struct span span)
{
	size_t count = 0;

	for (size_t page = span.first; page < span.first + span.count; page++)
		count += model[page].protection & PROT_READ && *word_of(page) != model[page].value;
	return count;
}

TEST_F(mirror, random_operations)
{
	static const enum op ops[] = { OP_SUM, OP_ADD, OP_ATOMIC_ADD };
	const struct span all = { 0, PAGES };
	size_t refused = 0;

	seed = test_seed();
	TH_LOG("seed %lu", seed);
	arena = map_huge_blocks(PAGES / BLOCK_PAGES);
	for (int step = 0; step < STEPS; step++) {
		const struct operation *operation = random_operation();
		struct span work = random_span(), change = random_span();
		struct command command = on_pages(ops[random_below(&seed, ARRAY_SIZE(ops))],
						  word_of(work.first), work.count);
		struct command expected;
		uint64_t seqno;

		/* Huge pages need whole blocks, which do not last long. */
		if (step % 150 == 0) {
			ASSERT_EQ(0, count_wrong_values(all));
			do_mmap(all);
		}
		if (operation->invisible)
			change = work;
		expected = predict(command, work);
		if (in_vram)
			move_at_random(change);
		seqno = device_submit(dev, command);
		if (in_vram)
			move_at_random(work);
		if (!operation->invisible && overlap(work, change))
			device_finish(dev, seqno);
		operation->run(change);

		command = device_finish(dev, seqno);
		ASSERT_EQ(expected.fault, command.fault);
		ASSERT_EQ(expected.result, command.result);
		ASSERT_EQ(0, count_excess_rights());
		refused += !!command.fault;
	}
	EXPECT_EQ(0, count_wrong_values(all));
	/* The driver's own count of entries must agree with the page table. */
	EXPECT_EQ((PAGES - device_count_state(dev, arena, PAGES, ABSENT)) * PAGE / 1024,
		  device_fdinfo(dev, "svmdev-mirrored"));
	EXPECT_LT(STEPS / 20, refused);
	EXPECT_GT(STEPS / 2, refused);
	EXPECT_LT(STEPS / 10, device_counters(dev).invalidations);
	EXPECT_EQ(in_vram, device_counters(dev).pages_to_ram > STEPS);
}

TEST_HARNESS_MAIN
