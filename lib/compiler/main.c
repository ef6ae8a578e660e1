// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "denormals.h"
#include "front.h"
#include "program.h"
#include "spirv/read.h"
#include "units.h"

struct command {
	const struct target *target;
	enum image_kind kind;
	struct options options;
	struct list headers;
	const char *output;
	bool as_text;
	char **inputs;
	int input_count;
};

static _Noreturn void fail_usage(void)
{
	fail(STATUS_INVALID_OPTIONS,
	     "usage: svmdev-cc --target x86-64-v2|x86-64-v3|x86-64-v4|ptx [--kind executable|object|library]\n"
	     "\t[--options STRING] [--header NAME=PATH]... [-S] -o OUT INPUT...");
}

static enum image_kind kind_named(const char *name)
{
	if (!strcmp(name, "executable"))
		return IMAGE_EXECUTABLE;
	if (!strcmp(name, "object"))
		return IMAGE_OBJECT;
	if (!strcmp(name, "library"))
		return IMAGE_LIBRARY;
	fail_usage();
}

static struct embedded_header *parse_header(char *text)
{
	struct embedded_header *header = allocate(1, sizeof(*header));
	char *equals = strrchr(text, '=');

	if (!equals || equals == text)
		fail_usage();
	*equals = '\0';
	*header = (struct embedded_header){ text, equals + 1 };
	return header;
}

static struct command parse_command(int argc, char **argv)
{
	static const struct option flags[] = {
		{ "target", required_argument, NULL, 't' },
		{ "kind", required_argument, NULL, 'k' },
		{ "options", required_argument, NULL, 'O' },
		{ "header", required_argument, NULL, 'h' },
		{},
	};
	struct command command = { .kind = IMAGE_EXECUTABLE, .options = options_parse("") };
	int flag;

	while ((flag = getopt_long(argc, argv, "o:S", flags, NULL)) != -1) {
		if (flag == 't')
			command.target = target_named(optarg);
		else if (flag == 'k')
			command.kind = kind_named(optarg);
		else if (flag == 'O')
			command.options = options_parse(optarg);
		else if (flag == 'h')
			list_add(&command.headers, parse_header(optarg));
		else if (flag == 'o')
			command.output = optarg;
		else if (flag == 'S')
			command.as_text = true;
		else
			fail_usage();
	}
	command.inputs = argv + optind;
	command.input_count = argc - optind;
	if (!command.target || !command.output || !command.input_count)
		fail_usage();
	if (command.options.create_library && command.kind != IMAGE_LIBRARY)
		fail(STATUS_INVALID_OPTIONS, "-create-library is an option only for linking");
	if (command.as_text && (!command.target->is_ptx || command.kind != IMAGE_EXECUTABLE))
		fail(STATUS_INVALID_OPTIONS, "-S is only for an executable with --target ptx");
	return command;
}

static void add_image(const struct command *command, struct image_bytes bytes)
{
	const char *why;
	struct image *input = image_parse(bytes.data, bytes.size, &why);

	if (!input)
		fail(STATUS_INVALID_IMAGE, "%s", why);
	if (input->kind == IMAGE_EXECUTABLE &&
	    (command->input_count > 1 || command->kind != IMAGE_EXECUTABLE))
		fail(STATUS_INVALID_IMAGE, "an executable cannot be linked again");
	units_add(input->ir);
}

static void add_input(const struct command *command, const char *path, struct image *output)
{
	struct source source = { path, read_file(path), command->headers, &command->options,
				 command->target->checked };

	if (!source.text.data)
		fail(STATUS_BUILD_ERROR, "cannot read %s: %s", path, strerror(errno));
	if (command->input_count == 1 && spirv_has_magic(source.text))
		units_add(spirv_read(source.text, &command->options));
	else if (command->input_count == 1 && !image_has_magic(source.text.data, source.text.size))
		units_add(front_compile(&source, output));
	else
		add_image(command, source.text);
}

static void write_output(const struct image *image, const char *path, bool as_text)
{
	FILE *file = fopen(path, "w");

	if (!file || (as_text ? fputs(image->code.data, file) < 0 : image_write(image, file)) ||
	    fclose(file))
		fail(STATUS_BUILD_ERROR, "cannot write %s: %s", path, strerror(errno));
}

int main(int argc, char **argv)
{
	struct command command = parse_command(argc, argv);
	struct image image = { .kind = command.kind };

	ir_start();
	for (int i = 0; i < command.input_count; i++)
		add_input(&command, command.inputs[i], &image);
	if (command.options.unoptimized)
		units_disable_optimization();
	/* An object may be linked with others that keep their denormals. */
	if (command.options.flush_denormals && image.kind == IMAGE_EXECUTABLE)
		denormals_mark_flushed();
	image.ir = units_bitcode();
	if (image.kind == IMAGE_EXECUTABLE)
		program_build(&image, command.target);
	write_output(&image, command.output, command.as_text);

	/* LLVM's destructors would only cost time. */
	_exit(0);
}
