// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Around the examples of streams.md. It builds the kernel in the file k.cl, with its argument. */
#include <err.h>

#include <svmdev.h>

static int run(struct svmdev_context *context, struct svmdev_stream *stream, const char *options)
{
	struct svmdev_program *program = svmdev_build(context, "#include <k.cl>", options);
	struct svmdev_kernel *kernel = svmdev_find_kernel(program, "k");
	int n = 42;
	struct svmdev_arg args[] = { SVMDEV_ARG(stream), SVMDEV_ARG(n) };
	struct svmdev_range range = { .global = { 1 } };

	if (svmdev_launch(context, kernel, &range, args, 2, NULL) || svmdev_finish(context))
		errx(1, "%s", svmdev_reason());
	return 0;
}

int main(int argc, char **argv)
{
	struct svmdev_context *context = svmdev_open(NULL);
#include "example1"

	return run(context, stream, argv[1]);
}
