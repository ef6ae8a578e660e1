// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "base/arch/levels.h"
#include "front/deviations.h"
#include "front/front.h"
#include "program.h"
#include "front/spirv/read.h"
#include "front/sources.h"
#include "front/units.h"
#include "support/stack.h"

struct command {
	const struct target *target;
	enum binary_kind kind;
	struct options options;
	struct header_list headers;
	const char *output;
	bool as_text;
	char **inputs;
	int input_count;
};

static _Noreturn void fail_usage(void)
{
	fail(STATUS_INVALID_OPTIONS,
	     "usage: svmdev-cc --target TARGET [--kind executable|object|library]\n"
	     "\t[--options STRING] [--header NAME=PATH]... [-S] -o OUT INPUT...\n"
	     "TARGET is ptx for NVIDIA's GPUs, and " CPU_LEVEL_NAMES " for this machine");
}

static enum binary_kind kind_named(const char *name)
{
	if (!strcmp(name, "executable"))
		return BINARY_EXECUTABLE;
	if (!strcmp(name, "object"))
		return BINARY_OBJECT;
	if (!strcmp(name, "library"))
		return BINARY_LIBRARY;
	fail_usage();
}

static struct embedded_header parse_header(char *text)
{
	char *equals = strrchr(text, '=');

	if (!equals || equals == text)
		fail_usage();
	*equals = '\0';
	return (struct embedded_header){ text, equals + 1 };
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
	struct command command = { .kind = BINARY_EXECUTABLE, .options = options_parse("") };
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
	if (command.options.create_library && command.kind != BINARY_LIBRARY)
		fail(STATUS_INVALID_OPTIONS, "-create-library is an option only for linking");
	if (command.as_text && (!command.target->is_ptx || command.kind != BINARY_EXECUTABLE))
		fail(STATUS_INVALID_OPTIONS, "-S is only for an executable with --target ptx");
	return command;
}

static void add_binary(const struct command *command, struct binary_bytes bytes)
{
	const char *why;
	struct binary *input = binary_parse(bytes.data, bytes.size, &why);

	if (!input)
		fail(STATUS_INVALID_BINARY, "%s", why);
	if (input->kind == BINARY_EXECUTABLE &&
	    (command->input_count > 1 || command->kind != BINARY_EXECUTABLE))
		fail(STATUS_INVALID_BINARY, "an executable cannot be linked again");
	units_add(units_parse(input->ir));
}

static void add_input(const struct command *command, const char *path, struct binary *output)
{
	struct source source = { path, read_file(path), command->headers, &command->options,
				 command->target };

	if (!source.text.data)
		fail(STATUS_BUILD_ERROR, "cannot read %s: %s", path, strerror(errno));
	if (command->input_count > 1 || binary_has_magic(source.text.data, source.text.size)) {
		add_binary(command, source.text);
	} else if (spirv_has_magic(source.text)) {
		units_add(units_parse(spirv_read(source.text, &command->options)));
	} else {
		units_add(front_compile(&source, output));
		sources_embed(&source);
		deviations_record(output, &command->options);
	}
}

static void write_output(const struct binary *binary, const char *path, bool as_text)
{
	FILE *file = fopen(path, "w");

	if (!file || (as_text ? fputs(binary->code.data, file) < 0 : binary_write(binary, file)) ||
	    fclose(file))
		fail(STATUS_BUILD_ERROR, "cannot write %s: %s", path, strerror(errno));
}

static void run_command(void *data)
{
	struct command command = *(struct command *)data;
	struct binary binary = { .kind = command.kind };

	ir_start();
	for (int i = 0; i < command.input_count; i++)
		add_input(&command, command.inputs[i], &binary);
	if (command.options.unoptimized)
		units_mark(UNIT_UNOPTIMIZED);
	if (command.options.debug)
		units_mark(UNIT_DEBUG);
	if (command.options.reports_vectorizer)
		units_mark(UNIT_VECTORIZER_REPORT);
	/*
	 * Only an executable gets this mark, as an object may be linked with others that need their
	 * denormals.
	 */
	if (command.options.flush_denormals && binary.kind == BINARY_EXECUTABLE)
		units_mark(UNIT_FLUSH_DENORMALS);
	binary.ir = units_bitcode();
	if (binary.kind == BINARY_EXECUTABLE)
		program_build(&binary, command.target);
	write_output(&binary, command.output, command.as_text);
}

int main(int argc, char **argv)
{
	struct command command = parse_command(argc, argv);

	stack_run(run_command, &command);
	/* LLVM's destructors would only cost time. */
	_exit(0);
}
