// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * On a CPU, the engine times a launch to choose between vector and scalar code, and between one
 * core and all. Neither choice may show in the results of a correct program.
 */
#include "support/opencl-fixture.h"

#define ITEMS (1 << 18)
#define GROUP 256

/*
 * Each work-item follows a chain of links, as in a graph. It also notes whether its left neighbour
 * had ended when it began. That race tells scalar code from vector code, whose lanes end together.
 */
static const char walker[] =
	"kernel void k(global const uint *links, global uint *ends, global uint *saw_end) {\n"
	"  uint id = get_global_id(0), at = id, left = ends[id - (get_local_id(0) & 1)];\n"
	"  for (uint step = id % 16; step; step--) at = links[at];\n"
	"  saw_end[id] = left;\n"
	"  ends[id] = at + 1 + (EXTRA);\n"
	"}";

struct walk {
	size_t wrong;
	size_t scalar_groups;
};

static struct walk walk(const char *options, size_t items)
{
	uint32_t *links = malloc(ITEMS * sizeof(*links)), *out = calloc(2, ITEMS * sizeof(*out));
	cl_kernel kernel = own(opencl_kernel(&cl, walker, options, "k"));
	struct walk walk = {};
	cl_mem buffers[3];

	for (size_t i = 0; i < ITEMS; i++)
		links[i] = pick(ITEMS);
	for (int i = 0; i < 3; i++) {
		buffers[i] = own(opencl_buffer(&cl, ITEMS * sizeof(*out), i ? out : links));
		opencl_must(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
	}
	opencl_must(opencl_run(&cl, kernel, items, GROUP));
	for (int i = 0; i < 2; i++)
		opencl_must(clEnqueueReadBuffer(cl.queue, buffers[1 + i], CL_TRUE, 0,
						ITEMS * sizeof(*out), out + i * ITEMS, 0, NULL,
						NULL));
	for (uint32_t id = 0; id < items; id++) {
		uint32_t at = id;

		for (int step = id % 16; step; step--)
			at = links[at];
		walk.wrong += out[id] != at + 1;
		walk.scalar_groups += id % GROUP == 1 && out[ITEMS + id];
	}
	free(links);
	free(out);
	return walk;
}

TEST_F(opencl, a_long_launch_tries_both_kinds_of_code)
{
	struct walk result;

	NEEDS_CPU("it has one kind of code");
	result = walk("-DEXTRA=0", ITEMS);
	EXPECT_EQ(0, result.wrong);
	EXPECT_GT(result.scalar_groups, 0);
	EXPECT_LT(result.scalar_groups, ITEMS / GROUP);
}

TEST_F(opencl, one_kind_of_code_runs_where_a_change_could_show)
{
	static const struct {
		const char *options;
		size_t groups;
	} cases[] = {
		{ "-DEXTRA=0", 15 },
		{ "-DEXTRA=0 -g", ITEMS / GROUP },
		{ "-DEXTRA=(int)(at*0.3f+id)>>30 -cl-fast-relaxed-math", ITEMS / GROUP },
		{ "-DEXTRA=(uint)(at*0.3f)>>30", ITEMS / GROUP },
		{ "-D 'EXTRA=*(volatile global uint *)links >> 30'", ITEMS / GROUP },
	};

	NEEDS_CPU("it has one kind of code");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct walk result = walk(cases[i].options, cases[i].groups * GROUP);

		EXPECT_EQ(0, result.wrong);
		EXPECT_EQ(0, result.scalar_groups % cases[i].groups)
		TH_LOG("with %s", cases[i].options);
	}
}

static uint32_t count_in_launches(const char *body, size_t groups, int launches)
{
	uint32_t count = 0;
	cl_mem buffer = own(opencl_buffer(&cl, sizeof(count), &count));
	char source[512];
	cl_kernel kernel;

	snprintf(source, sizeof(source), "kernel void k(global uint *count) { %s }", body);
	kernel = own(opencl_kernel(&cl, source, "", "k"));
	opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	for (int i = 0; i < launches; i++)
		opencl_must(opencl_run(&cl, kernel, groups, 1));
	opencl_must(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof(count), &count, 0,
					NULL, NULL));
	return count;
}

TEST_F(opencl, each_group_runs_once_while_cores_come_and_go)
{
	static const char body[] =
		"for (int i = 0; i < 20; i++) atomic_add(count, get_group_id(0));";

	EXPECT_EQ(20 * 20 * (2000 * 1999 / 2), count_in_launches(body, 2000, 20));
}

/* The first group runs while the other cores are held back, and waits for one of them. */
TEST_F(opencl, a_group_that_waits_for_a_later_one_is_not_left_alone)
{
	static const char body[] = "if (get_group_id(0)) atomic_inc(count);\n"
				   "else while (!atomic_or(count, 0));";
	cl_uint cores = info_of(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_MAX_COMPUTE_UNITS);

	NEEDS_CPU("it holds back no core");
	if (cores < 2)
		SKIP(return, "the device has one core");
	EXPECT_EQ(32 * cores - 1, count_in_launches(body, 32 * cores, 1));
}

TEST_HARNESS_MAIN
