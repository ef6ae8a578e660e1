// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Heat spreads over a plate, whose upper and lower halves are worked on by two devices. Each half
 * lives in its device's memory. Each device also reads the other's row at the cut. It could do so
 * where that row is, but here it has the row migrated first. No command copies anything.
 *
 *	SVMDEV_HOST_DEVICES=2 ./stencil
 *	svmdev-vm --module-param devices=2 -- ./stencil
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include <svmdev.h>

#define WIDTH 1024 /* so a row is a page */
#define ROW   (WIDTH * sizeof(cl_uint))
#define HALF  256
#define ROWS  (2 * HALF + 2) /* the first and the last keep their heat */
#define STEPS 20

static const char source[] =
	"kernel void spread(global uint *next, global const uint *now)\n"
	"{\n"
	"	size_t width = get_global_size(0), x = get_global_id(0);\n"
	"	size_t i = get_global_id(1) * width + x;\n"
	"	uint beside = now[x ? i - 1 : i] + now[x < width - 1 ? i + 1 : i];\n"
	"	next[i] = (now[i - width] + now[i + width] + beside) / 4;\n"
	"}\n";

struct plate {
	cl_uint heat[ROWS][WIDTH];
};

static struct svmdev_context *devices[2];

static void check(int failed)
{
	if (failed)
		errx(1, "%s", svmdev_reason());
}

static void heat_up(struct plate *plate)
{
	for (unsigned int y = 0; y < ROWS; y++) {
		for (unsigned int x = 0; x < WIDTH; x++)
			plate->heat[y][x] = (y * WIDTH + x) * 2654435761U % 1000003;
	}
}

static struct plate *make_plate(void)
{
	struct plate *plate =
		svmdev_alloc(devices[0], CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(*plate), 4096);

	check(!plate);
	heat_up(plate);
	check(svmdev_advise(devices[0], plate->heat[0], (HALF + 1) * ROW,
			    SVMDEV_ADVICE_PREFER_DEVICE));
	check(svmdev_advise(devices[1], plate->heat[HALF + 1], (HALF + 1) * ROW,
			    SVMDEV_ADVICE_PREFER_DEVICE));
	return plate;
}

/* A device's step waits for the other's last one. The host waits only at the end. */
static void simulate(struct svmdev_kernel *spread, struct plate *plates[2])
{
	struct svmdev_event *done[2];

	for (int step = 0; step < STEPS; step++) {
		struct plate *now = plates[step % 2], *next = plates[1 - step % 2];
		const struct svmdev_arg args[] = { SVMDEV_ARG(next), SVMDEV_ARG(now) };

		for (int half = 0; half < 2; half++) {
			const struct svmdev_range range = { 2,
							    { WIDTH, HALF },
							    .offset = { 0, 1 + half * HALF } };

			/* Fetch the other's edge to read it, and our own to write it. */
			check(svmdev_migrate(devices[half], now->heat[HALF + 1 - half], ROW, 0,
					     NULL));
			check(svmdev_migrate(devices[half], next->heat[HALF + half], ROW, 0, NULL));
			check(svmdev_launch(devices[half], spread, &range, args, 2, &done[half]));
		}
		for (int half = 0; half < 2; half++) {
			check(svmdev_depend(devices[half], done[1 - half]));
			svmdev_release(done[1 - half]);
		}
	}
	check(svmdev_finish(devices[0]) || svmdev_finish(devices[1]));
}

static void spread_on_cpu(struct plate *next, const struct plate *now)
{
	for (int y = 1; y < ROWS - 1; y++) {
		for (int x = 0; x < WIDTH; x++)
			next->heat[y][x] =
				(now->heat[y - 1][x] + now->heat[y + 1][x] +
				 now->heat[y][x - (x > 0)] + now->heat[y][x + (x < WIDTH - 1)]) /
				4;
	}
}

static int is_right(const struct plate *result)
{
	static struct plate plates[2];

	heat_up(&plates[0]);
	heat_up(&plates[1]);
	for (int step = 0; step < STEPS; step++)
		spread_on_cpu(&plates[1 - step % 2], &plates[step % 2]);
	return !memcmp(result, &plates[STEPS % 2], sizeof(*result));
}

static cl_ulong count(enum svmdev_query what)
{
	cl_ulong bytes;

	check(svmdev_query(devices[0], what, &bytes));
	return bytes;
}

int main(void)
{
	struct svmdev_program *program;
	struct svmdev_kernel *spread;
	struct plate *plates[2];
	int right;

	devices[0] = svmdev_open_devices(NULL, (unsigned int[]){ 0, 1 }, 2);
	devices[1] = svmdev_open_queue_on(devices[0], 1);
	program = svmdev_build(devices[1], source, NULL);
	spread = svmdev_find_kernel(program, "spread");
	check(!spread);
	plates[0] = make_plate();
	plates[1] = make_plate();

	simulate(spread, plates);
	right = is_right(plates[STEPS % 2]);
	printf("%d steps on two %s devices are %s\n", STEPS, svmdev_device_name(devices[0]),
	       right ? "right" : "wrong");
	printf("moved from RAM:        %lu KiB\n",
	       (count(SVMDEV_QUERY_BYTES_TO_VRAM) - count(SVMDEV_QUERY_BYTES_BETWEEN_DEVICES)) >>
		       10);
	printf("moved between devices: %lu KiB\n", count(SVMDEV_QUERY_BYTES_BETWEEN_DEVICES) >> 10);
	printf("moved back to RAM:     %lu KiB\n", count(SVMDEV_QUERY_BYTES_TO_RAM) >> 10);
	printf("copied:                %lu KiB\n", count(SVMDEV_QUERY_BYTES_COPIED) >> 10);

	svmdev_free(devices[0], plates[0]);
	svmdev_free(devices[0], plates[1]);
	svmdev_release(spread);
	svmdev_release(program);
	svmdev_release(devices[1]);
	svmdev_release(devices[0]);
	return !right;
}
