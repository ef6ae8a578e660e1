// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Around the examples of virtual-functions.md. It is also its own kernels' source. */
#ifdef __SVMDEV__
#include "example1"
#else
#include "example1-for-the-host"
#endif

struct circle : shape {
	float radius = 2;

	SVMDEV_INDIRECTLY_CALLABLE float area() const override
	{
		return 3 * radius * radius;
	}
};

SVMDEV_INDIRECTLY_CALLABLE float blend(float a, float b)
{
	return (a + b) / 2;
}

#ifdef __SVMDEV__
#include "example2"
#else
#include <err.h>
#include <stdio.h>

#include <svmdev.h>

void shape::print() const
{
}

int main(void)
{
	svmdev_context *context = svmdev_open(NULL);
	svmdev_program *program =
		svmdev_build(context, "#include <virtual-functions.cpp>", "-I. -cl-std=CLC++2021");
	svmdev_kernel *kernel = svmdev_find_kernel(program, "measure");
	shape *any_circle = new circle;
	float area, *out = &area;
	svmdev_arg args[] = { SVMDEV_ARG(any_circle), SVMDEV_ARG(out) };
	svmdev_range range = { 1, { 1 } };

#include "example3"
	if (svmdev_error() || svmdev_launch(context, kernel, &range, args, 2, NULL) ||
	    svmdev_finish(context))
		errx(1, "%s", svmdev_reason());
	printf("%g\n", area);
}
#endif
