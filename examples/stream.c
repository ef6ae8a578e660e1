// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A kernel in C++ for OpenCL writes to a stream. */
#include <err.h>

#include <svmdev.h>

static const char source[] =
	"#include <svmdev/stream.h>\n"
	"using namespace svmdev;\n"
	"kernel void greet(stream os)\n"
	"{\n"
	"	int n = get_global_id(0);\n"
	"	os << \"work-item \" << n << \" has \" << sqrt((float2)(1, 2) * n)\n"
	"	   << \" and \" << showbase << hex << (255 << n) << endl;\n"
	"}\n";

int main(void)
{
	struct svmdev_context *context = svmdev_open(NULL);
	struct svmdev_program *program = svmdev_build(context, source, "-cl-std=CLC++");
	struct svmdev_kernel *kernel = svmdev_find_kernel(program, "greet");
	struct svmdev_stream *stream = svmdev_create_stream(context, 1024, 128);
	struct svmdev_arg args[] = { SVMDEV_ARG(stream) };
	struct svmdev_range range = { .global = { 3 } };

	if (svmdev_launch(context, kernel, &range, args, 1, NULL) || svmdev_finish(context))
		errx(1, "%s", svmdev_reason());
	svmdev_release(stream);
	svmdev_release(kernel);
	svmdev_release(program);
	svmdev_release(context);
	return 0;
}
