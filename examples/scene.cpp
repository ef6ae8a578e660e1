// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Builds a scene with plain new, and renders it in a kernel: scene >scene.ppm */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <vector>

#include <svmdev.h>

#include "shapes.hpp"

/* The kernel's source is the same file. */
extern "C" const char source[];
__asm__(".pushsection .rodata\n"
	".globl source\n"
	"source: .incbin \"shapes.hpp\"\n"
	".byte 0\n"
	".popsection");

const char *ball::name() const
{
	return "ball";
}

const char *board::name() const
{
	return "board";
}

/* A device without system SVM must be told of all that kernels read, and so of the vtables too. */
static bool share(svmdev_context *context, shape *const shapes[4],
		  std::vector<unsigned char> &picture)
{
	const size_t sizes[] = { sizeof(board), sizeof(striped_ball), sizeof(ball), sizeof(ball) };
	const size_t classes = 3, virtual_functions = 4;
	cl_ulong svm = 0;
	cl_int error = svmdev_query(context, SVMDEV_QUERY_SVM_CAPABILITIES, &svm);

	if (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
		return true;
	for (size_t i = 0; i < 4 && !error; i++)
		error = svmdev_register(context, shapes[i], sizes[i]);
	for (size_t i = 0; i < classes && !error; i++)
		error = svmdev_register(context, *(void **)shapes[i],
					virtual_functions * sizeof(void *));
	return !error && !svmdev_register(context, picture.data(), picture.size());
}

int main(void)
{
	const size_t width = 640, height = 360;
	/* The scene lasts as long as the program. */
	static shape *shapes[] = {
		new board,
		new striped_ball({ 0, 1, 1 }, 1, { 0.9f, 0.2f, 0.15f }),
		new ball({ -1.7f, 0.6f, 0.2f }, 0.6f, { 0.2f, 0.5f, 0.95f }),
		new ball({ 1.5f, 0.45f, -0.4f }, 0.45f, { 0.95f, 0.75f, 0.15f }),
	};
	std::vector<unsigned char> picture(3 * width * height);
	unsigned char *pixels = picture.data();
	svmdev_context *context = svmdev_open(NULL);
	svmdev_program *program = svmdev_build(context, source, "-cl-std=CLC++2021");
	svmdev_kernel *kernel = svmdev_find_kernel(program, "render");
	svmdev_range range = { 2, { width, height } };
	svmdev_arg args[] = { SVMDEV_ARG(shapes[0]), SVMDEV_ARG(pixels) };
	float distance;

	for (int i = 0; i < 3; i++)
		shapes[i]->next = shapes[i + 1];
	if (!share(context, shapes, picture) || svmdev_bind(context, program, "board", shapes[0]) ||
	    svmdev_bind(context, program, "striped_ball", shapes[1]) ||
	    svmdev_bind(context, program, "ball", shapes[2]) ||
	    svmdev_launch(context, kernel, &range, args, 2, NULL) || svmdev_finish(context))
		errx(1, "%s", svmdev_reason());
	printf("P6 %zu %zu 255\n", width, height);
	fwrite(pixels, 1, picture.size(), stdout);

	/* The host still calls the same objects. */
	fprintf(stderr, "at the centre is a %s, whose red is %d on the device and %d on the host\n",
		trace(shapes[0], { 0, 1, -5 }, { 0, 0, 1 }, distance)->name(),
		pixels[3 * (height / 2 * width + width / 2)],
		(int)(shade(shapes[0], 0, 0).x * 255));
	svmdev_release(kernel);
	svmdev_release(program);
	svmdev_release(context);
	return 0;
}
