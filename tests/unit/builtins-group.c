// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Builtins through which work-items meet: collectives, copies and atomics. */
#include <pthread.h>
#include <stdatomic.h>

#include "builtins-types.h"

#define ITEMS_MAX 4096

static const struct svmdev_range ranges[] = {
	{ 1, { 3 }, { 1 } },
	{ 1, { 2500 }, { 1024 } },
	{ 2, { 23, 7, 1 }, { 10, 3, 1 } },
	{ 3, { 9, 8, 5 }, { 4, 4, 3 } },
};

/* What a work-item reports. Its team is its work-group or its sub-group. */
struct report {
	int64_t team, rank, size, value;
	int64_t sum, least_so_far, greatest_before, sum_before, last, any, all;
};

static const char collectives[] =
	"kernel void k0(global long *out, global char *in) {\n"
	"	size_t id = get_global_linear_id();\n"
	"	T value = in[id];\n"
	"	out += 11 * id;\n"
	"	out[0] = TEAM; out[1] = RANK; out[2] = SIZE; out[3] = value;\n"
	"	out[4] = CALL(reduce_add)(value);\n"
	"	out[5] = CALL(scan_inclusive_min)(value);\n"
	"	out[6] = max(CALL(scan_exclusive_max)(value), (T)-1000);\n"
	"	out[7] = CALL(scan_exclusive_add)(value);\n"
	"	out[8] = CALL(broadcast)(value, LAST);\n"
	"	out[9] = !!CALL(any)(value > 100);\n"
	"	out[10] = !!CALL(all)(value < 100);\n"
	"}\n";

#define GROUP "#define GROUP ((get_group_id(2) * 100 + get_group_id(1)) * 100 + get_group_id(0))\n"

static const char work_group[] =
	GROUP "#define CALL(name) work_group_##name\n"
	      "#define TEAM GROUP\n"
	      "#define RANK get_local_linear_id()\n"
	      "#define SIZE get_local_size(0) * get_local_size(1) * get_local_size(2)\n"
	      "#define LAST get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1\n";

static const char sub_group[] = GROUP "#define CALL(name) sub_group_##name\n"
				      "#define TEAM GROUP * 1024 + get_sub_group_id()\n"
				      "#define RANK get_sub_group_local_id()\n"
				      "#define SIZE get_sub_group_size()\n"
				      "#define LAST get_sub_group_size() - 1\n";

static struct svmdev_program *build(const char *type, const char *definitions, const char *text)
{
	struct source source;

	source_start(&source, 1);
	fprintf(source.stream, "#define T %s\n%s%s", type, definitions, text);
	return source_build(&source);
}

static struct report expected(const struct report *own, const struct report *all, size_t count)
{
	struct report wanted = { own->team,
				 own->rank,
				 0,
				 own->value,
				 .least_so_far = own->value,
				 .greatest_before = -1000,
				 .all = 1 };

	for (const struct report *other = all; other < all + count; other++) {
		if (other->team != own->team)
			continue;
		wanted.size++;
		wanted.sum += other->value;
		wanted.any |= other->value > 100;
		wanted.all &= other->value < 100;
		if (other->rank == own->size - 1)
			wanted.last = other->value;
		if (other->rank >= own->rank)
			continue;
		wanted.least_so_far = fmin(wanted.least_so_far, other->value);
		wanted.greatest_before = fmax(wanted.greatest_before, other->value);
		wanted.sum_before += other->value;
	}
	return wanted;
}

static void check_collectives(struct __test_metadata *_metadata, const char *team)
{
	static const char *const names[] = { "int", "long", "float", "double" };
	struct report *out = shared(ITEMS_MAX * sizeof(*out));
	void *in = random_array(&types[0], ITEMS_MAX);

	for (int i = 0; i < ARRAY_SIZE(names) * ARRAY_SIZE(ranges); i++) {
		struct svmdev_program *program =
			build(names[i / ARRAY_SIZE(ranges)], team, collectives);
		struct svmdev_range range = ranges[i % ARRAY_SIZE(ranges)];
		size_t count = range.global[0] * (range.global[1] ?: 1) * (range.global[2] ?: 1);

		memset(out, 0xff, count * sizeof(*out));
		run(program, 0, range, out, in);
		for (size_t item = 0; item < count; item++) {
			struct report wanted = expected(&out[item], out, count);

			ASSERT_EQ(0, memcmp(&wanted, &out[item], sizeof(wanted)))
			TH_LOG("case %d, work-item %zu", i, item);
		}
		svmdev_release(program);
	}
}

TEST(work_groups_fold_and_broadcast)
{
	check_collectives(_metadata, work_group);
}

TEST(sub_groups_fold_and_broadcast)
{
	check_collectives(_metadata, sub_group);
}

TEST(sub_groups_fold_nothing_but_their_own_values)
{
	static const char text[] = "kernel void k0(global float *out, global float *in) {\n"
				   "	out[0] = sub_group_reduce_add(in[0]);\n"
				   "	out[1] = sub_group_reduce_min(in[1]);\n"
				   "}\n";
	struct svmdev_program *program = build("float", "", text);
	float *out = shared(2 * sizeof(*out)), *in = shared(2 * sizeof(*in));

	in[0] = -0.0f;
	in[1] = NAN;
	run(program, 0, (struct svmdev_range){ 1, { 64 }, { 64 } }, out, in);
	EXPECT_TRUE(out[0] == 0 && signbit(out[0]));
	EXPECT_TRUE(isnan(out[1]));
	svmdev_release(program);
}

TEST(copies_are_whole_after_the_wait)
{
	static const char text[] =
		"kernel void k0(global T *out, global T *in) {\n"
		"	local T room[100];\n"
		"	event_t event = async_work_group_strided_copy(room, in, 100, 2, 0);\n"
		"	wait_group_events(1, &event);\n"
		"	event = async_work_group_copy(out, room + 1, 99, 0);\n"
		"	wait_group_events(1, &event);\n"
		"}\n";
	int *in = random_array(&types[4], 200 * 4), *out = shared(sizeof(*out) * 99 * 4);

	run(build("int3", "", text), 0, (struct svmdev_range){ 2, { 7, 3 }, { 7, 3 } }, out, in);
	for (int i = 0; i < 99 * 4; i++)
		ASSERT_EQ(in[(i / 4 + 1) * 8 + i % 4], out[i]);
}

#define ADDERS 200000L

static void *add_on_host(void *counters)
{
	for (int i = 0; i < 3 * ADDERS; i++)
		atomic_fetch_add((atomic_long *)counters + i % 3, 1);
	return NULL;
}

TEST(atomics_are_coherent_with_the_host)
{
	static const char text[] =
		"kernel void k0(global atomic_long *out, global long *unused) {\n"
		"	long seen = 0;\n"
		"	atomic_fetch_add_explicit(out, 1L << 32, memory_order_relaxed,\n"
		"				  memory_scope_all_devices);\n"
		"	atom_add((global long *)out + 1, 1L << 32);\n"
		"	while (!atomic_compare_exchange_weak(out + 2, &seen, seen + (1L << 32)))\n"
		"		;\n"
		"}\n";
	struct svmdev_program *program = build("", "", text);
	long *counters = memset(shared(3 * sizeof(long)), 0, 3 * sizeof(long));
	pthread_t host;

	NEEDS(SVM_ATOMICS);
	ASSERT_EQ(0, pthread_create(&host, NULL, add_on_host, counters));
	run(program, 0, items(ADDERS), counters, NULL);
	pthread_join(host, NULL);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ((ADDERS << 32) + ADDERS, counters[i]);
}

TEST_HARNESS_MAIN
