// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * usage: client [COMMAND]
 *
 * Leaves records of several kinds in the stream log, and runs COMMAND while its context lives.
 * With no command it only builds its kernel.
 */
#include <err.h>
#include <spawn.h>
#include <sys/wait.h>

#include <svmdev.h>

static const char source[] = "#include <svmdev/stream.h>\n"
			     "kernel void talk(svmdev_stream os, global int *nowhere)\n"
			     "{\n"
			     "	printf(\"a\\t\\\\ \\xe9\\n\");\n"
			     "	svmdev_put(os, \"past the limit\");\n"
			     "	svmdev_endl(os);\n"
			     "	*nowhere = 1;\n"
			     "}\n";

static void ignore(void *data, struct svmdev_stream *stream, const char *text, size_t length,
		   unsigned int flags)
{
}

int main(int argc, char **argv, char **envp)
{
	struct svmdev_context *context = svmdev_open(NULL);
	struct svmdev_program *program = svmdev_build(context, source, NULL);
	struct svmdev_kernel *kernel = svmdev_find_kernel(program, "talk");
	struct svmdev_stream *stream = svmdev_create_stream(context, 64, 8);
	void *nowhere = (void *)0x20000;
	struct svmdev_arg args[] = { SVMDEV_ARG(stream), SVMDEV_ARG(nowhere) };
	struct svmdev_range range = { .global = { 1 } };
	int status;

	if (!kernel || svmdev_set_output(context, ignore, NULL))
		errx(1, "%s", svmdev_reason());
	if (argc == 1)
		return 0;
	if (svmdev_launch(context, kernel, &range, args, 2, NULL) || !svmdev_finish(context))
		errx(1, "the kernel did not fault");
	return posix_spawn(NULL, argv[1], NULL, NULL, argv + 1, envp) || wait(&status) < 0 ||
	       status;
}
