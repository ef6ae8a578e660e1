// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Around the example of spirv.md. It reads the module of scale.cl from its input. */
#include <err.h>
#include <stdio.h>

#include <svmdev.h>

static int run(struct svmdev_context *context, struct svmdev_kernel *kernel)
{
	float number = 21, *pointer = &number;
	struct svmdev_arg args[] = { SVMDEV_ARG(pointer) };
	struct svmdev_range range = { .global = { 1 } };

	if (svmdev_launch(context, kernel, &range, args, 1, NULL) || svmdev_finish(context))
		errx(1, "%s", svmdev_reason());
	printf("%g\n", number);
	return 0;
}

int main(void)
{
	static char bytes[65536];
	size_t size = fread(bytes, 1, sizeof(bytes), stdin);
	struct svmdev_context *context = svmdev_open(NULL);
#include "example1"

	return run(context, svmdev_find_kernel(program, "scale"));
}
