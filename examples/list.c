// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A kernel walks a list that malloc() built, and sums it into a variable on the stack. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <svmdev.h>

#define LENGTH 100000L

struct node {
	struct node *next;
	long value;
};

static const char source[] = "struct node { global struct node *next; long value; };\n"
			     "kernel void sum_list(global struct node *node, global long *sum)\n"
			     "{\n"
			     "	for (; node; node = node->next)\n"
			     "		*sum += node->value;\n"
			     "}\n";

static struct node *make_list(void)
{
	struct node *list = NULL;

	for (long value = 1; value <= LENGTH; value++) {
		struct node *node = malloc(sizeof(*node));

		if (!node)
			err(1, "malloc");
		*node = (struct node){ list, value };
		list = node;
	}
	return list;
}

/* A device without system SVM, such as most GPUs, must be told of each piece of memory. */
static void share(struct svmdev_context *context, void *memory, size_t size)
{
	cl_ulong svm;

	if (svmdev_query(context, SVMDEV_QUERY_SVM_CAPABILITIES, &svm) ||
	    (!(svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) && svmdev_register(context, memory, size)))
		errx(1, "%s", svmdev_reason());
}

int main(void)
{
	struct svmdev_context *context = svmdev_open(NULL);
	struct svmdev_program *program = svmdev_build(context, source, NULL);
	struct svmdev_kernel *kernel = svmdev_find_kernel(program, "sum_list");
	struct node *list = make_list();
	long sum = 0, *result = &sum;
	struct svmdev_arg args[] = { SVMDEV_ARG(list), SVMDEV_ARG(result) };
	struct svmdev_range one = { .global = { 1 } };
	cl_ulong start, end, faults, copied;
	struct svmdev_event *event;

	for (struct node *node = list; node; node = node->next)
		share(context, node, sizeof(*node));
	share(context, &sum, sizeof(sum));
	if (svmdev_launch(context, kernel, &one, args, 2, &event) || svmdev_wait(event) ||
	    svmdev_profile(event, CL_PROFILING_COMMAND_START, &start) ||
	    svmdev_profile(event, CL_PROFILING_COMMAND_END, &end) ||
	    svmdev_query(context, SVMDEV_QUERY_PAGE_FAULTS, &faults) ||
	    svmdev_query(context, SVMDEV_QUERY_BYTES_COPIED, &copied))
		errx(1, "%s", svmdev_reason());
	printf("Walking a malloc()ed list on %s\n", svmdev_device_name(context));
	printf("  result:       %ld nodes sum to %ld\n", LENGTH, sum);
	printf("  kernel time:  %.3f ms\n", (end - start) / 1e6);
	printf("  page faults:  %lu\n  bytes copied: %lu\n", faults, copied);

	/* What is registered goes with the context. */
	svmdev_release(event);
	svmdev_release(kernel);
	svmdev_release(program);
	svmdev_release(context);
	for (struct node *next; list; list = next) {
		next = list->next;
		free(list);
	}
	return sum != LENGTH * (LENGTH + 1) / 2;
}
