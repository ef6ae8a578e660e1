// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "clang.h"
#include "deviations.h"
#include "intel.h"
#include "sources.h"
#include "binary/language.h"

#define ENABLE(name, version) "+" #name ","
#define DEFINE(name, version) "-D" #name "=1",

#define FINE_GRAIN_MACRO "-DCL_KERNEL_REQUIRE_SVM_FINE_GRAIN_BUFFER="

/* A prefix of both svmdev/indirect.h and svmdev/indirect.hpp. */
#define INDIRECT_HEADER "svmdev/indirect.h"

#define LINE_TABLES "-debug-info-kind=line-tables-only"

DECLARE_LIST(file_list, const struct clang_file *);
DECLARE_LIST(dependency_list, struct binary_dependency);

struct run {
	struct clang_job job;
	struct string_list args;
	struct file_list files;
	const char *clang_headers;
	struct dependency_list dependencies;
	void *paths; /* of the dependencies, in a tsearch() tree */
	bool has_lines;
	bool calls_indirectly;
};

static const char *const fixed_args[] = {
	"-triple",
	"spir64",
	"-O2",
	"-disable-llvm-passes",
	"-disable-free",
	"-discard-value-names",
	"-relaxed-aliasing",
	"-fno-rtti",
	"-fno-threadsafe-statics",
	"-fc++-static-destructors=none",
	"-ferror-limit",
	"20",
	"-cl-kernel-arg-info",
	"-finclude-default-header",
	"-fdeclare-opencl-builtins",
	"-cl-ext=-all,+cl_clang_storage_class_specifiers",
	"-cl-ext=+__cl_clang_function_pointers",
	"-cl-ext=+__cl_clang_non_portable_kernel_param_types",
	("-cl-ext=" LANGUAGE_EXTENSIONS(ENABLE) LANGUAGE_FEATURES(ENABLE)),
	"-nostdsysteminc",
	"-nobuiltininc",
	"-internal-isystem",
	KERNEL_HEADERS,
	"-D__OPENCL_VERSION__=310",
	"-DCL_VERSION_3_1=310",
	"-D__SVMDEV__=1",
	/*
	 * FINE_GRAIN_MACRO expands to the attribute __unused__. This drops any arguments that
	 * follow it.
	 */
	"-D__unused__(...)=__unused__",
	"-Wno-gcc-compat",
	/* clang does not know how large our stack is. */
	"-Wno-stack-exhausted",
};

/* clang itself defines only the extensions that it knows, and most only from OpenCL C 2.0 on. */
static const char *const extension_args[] = { LANGUAGE_EXTENSIONS(DEFINE)
						      LANGUAGE_EXTENSION_FEATURES(DEFINE) };

/* clang has made errors of these, but programs have them, and other drivers only warn. */
static const char *const lenient_args[] = {
	"-Wno-error=implicit-int",
	"-Wno-error=incompatible-pointer-types",
	"-Wno-error=int-conversion",
	"-Wno-error=return-mismatch",
};

static void add_pair(struct string_list *args, const char *flag, const char *value)
{
	list_add(args, flag);
	list_add(args, value);
}

static void add_file(struct run *run, const char *name, struct binary_bytes text)
{
	struct clang_file *file = allocate(1, sizeof(*file));

	if (!text.data)
		fail(STATUS_BUILD_ERROR, "cannot read %s: %s", name, strerror(errno));
	*file = (struct clang_file){ name, text.data, text.size };
	list_add(&run->files, file);
}

static void add_kernel_headers(struct run *run)
{
	const char *path = support_path("../../include/svmdev");
	DIR *folder = opendir(path);
	struct dirent *entry;

	add_pair(&run->args, "-internal-isystem", run->clang_headers);
	add_pair(&run->args, "-include", INTEL_HEADER);
	add_file(run, KERNEL_HEADERS "/" INTEL_HEADER,
		 (struct binary_bytes){ intel_declarations, strlen(intel_declarations) });
	if (!folder)
		return;
	while ((entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			add_file(run, text_of(KERNEL_HEADERS "/svmdev/%s", entry->d_name),
				 read_file(text_of("%s/%s", path, entry->d_name)));
	closedir(folder);
}

/*
 * Embedded headers appear in the current folder, as the source does. Of two with one name, the
 * first is used.
 */
static void add_embedded_headers(struct run *run, const struct header_list *headers)
{
	if (headers->count)
		list_add(&run->args, "-I.");
	for (size_t i = headers->count; i--;) {
		const struct embedded_header *header = &headers->items[i];

		add_file(run, text_of("%s%s", *header->name == '/' ? "" : "./", header->name),
			 read_file(header->path));
	}
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* The cache's key covers the compiler's own headers, so those are no dependencies. */
static void note_lookup(struct clang_job *job, struct clang_file file)
{
	struct run *run = container_of(job, struct run, job);
	struct binary_dependency dependency = { .absent = !file.text };

	if (starts_with(file.name, KERNEL_HEADERS) || starts_with(file.name, run->clang_headers) ||
	    tfind(file.name, &run->paths, compare_paths))
		return;
	dependency.path = text_of("%s", file.name);
	if (file.text)
		XXH128_canonicalFromHash((XXH128_canonical_t *)dependency.hash,
					 XXH3_128bits(file.text, file.size));
	tsearch(dependency.path, &run->paths, compare_paths);
	list_add(&run->dependencies, dependency);
}

static void note_include(struct clang_job *job, const char *name)
{
	container_of(job, struct run, job)->calls_indirectly |= starts_with(name, INDIRECT_HEADER);
}

static LLVMModuleRef run_clang(struct run *run)
{
	run->job = (struct clang_job){
		.args = run->args.items,
		.arg_count = run->args.count,
		.files = run->files.items,
		.file_count = run->files.count,
		.on_lookup = note_lookup,
		.on_include = note_include,
	};
	return clang_compile(&run->job, ir.context);
}

const char *front_source_name(const struct source *source)
{
	const char *path = source->path;

	if (starts_with(path, "/proc/") || starts_with(path, "/dev/"))
		return SOURCES_MAIN_NAME;
	return *path == '-' || *path == '@' ? text_of("./%s", path) : path;
}

static void add_debug_info(struct run *run, const struct source *source)
{
	const struct options *options = source->options;
	const char *folder = sources_folder(source);
	struct string_list *args = &run->args;

	/* Line tables slow the build, so they are made only for what may need them. */
	run->has_lines = options->debug || source->target->checked || source->target->covered ||
			 options->reports_vectorizer || starts_with(options->standard, "CLC++");
	if (run->has_lines)
		list_add(args, options->debug ? "-debug-info-kind=standalone" : LINE_TABLES);
	if (folder)
		list_add(args, text_of("-fdebug-compilation-dir=%s", folder));
	/* The ends of lifetimes add branches that the source does not have. */
	if (source->target->covered ||
	    (options->debug && options->unoptimized && !source->target->monitored))
		list_add(args, "-disable-lifetime-markers");
}

static void add_language(struct string_list *args, const struct source *source)
{
	const char *standard = source->options->standard;

	/* clang 22 has no OpenCL C 3.1, which differs from 3.0 only in what it requires. */
	if (!strcmp(standard, "CL3.1")) {
		add_pair(args, "-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310");
		standard = "CL3.0";
	}
	list_add(args, text_of("-cl-std=%s", standard));
	if (!strcmp(standard, "CL2.0") || !strcmp(standard, "CLC++1.0"))
		list_add(args, "-cl-ext=" LANGUAGE_EXTENSIONS_IN_2_0(ENABLE));
	list_add(args, !source->target->is_ptx ? "-cl-ext=" IMAGE_EXTENSIONS(ENABLE)
							 IMAGE_FEATURES(ENABLE) :
						 "-U__IMAGE_SUPPORT__");
	for (size_t i = 0; i < ARRAY_SIZE(extension_args); i++)
		list_add(args, extension_args[i]);
}

static void describe(struct run *run, const struct source *source)
{
	const struct options *options = source->options;
	const char *name = front_source_name(source);
	struct string_list *args = &run->args;

	for (size_t i = 0; i < ARRAY_SIZE(fixed_args); i++)
		list_add(args, fixed_args[i]);
	add_language(args, source);
	list_add(args, source->target->checked ? FINE_GRAIN_MACRO "__annotate__(\"" FINE_GRAIN_MARK
								  "\")" :
						 FINE_GRAIN_MACRO "__unused__");
	add_debug_info(run, source);
	add_kernel_headers(run);
	add_embedded_headers(run, &source->headers);
	for (size_t i = 0; i < ARRAY_SIZE(lenient_args) && !options->strict; i++)
		list_add(args, lenient_args[i]);
	for (size_t i = 0; i < options->clang_args.count; i++)
		list_add(args, options->clang_args.items[i]);
	add_file(run, name, source->text);
	add_pair(args, "-x", starts_with(options->standard, "CLC++") ? "clcpp" : "cl");
	list_add(args, name);
}

LLVMModuleRef front_compile(const struct source *source, struct binary *binary)
{
	struct run run = { .clang_headers = support_path("include") };
	LLVMModuleRef unit;

	describe(&run, source);
	unit = run_clang(&run);
	/*
	 * The error for an undeclared indirect call names its line, so compile again with line
	 * tables.
	 */
	if (unit && run.calls_indirectly && !run.has_lines) {
		list_add(&run.args, LINE_TABLES);
		unit = run_clang(&run);
	}
	fputs(run.job.log, stderr);
	if (!unit)
		_exit(STATUS_BUILD_ERROR);
	binary->dependencies = run.dependencies.items;
	binary->dependency_count = run.dependencies.count;
	binary->unrepeatable = run.job.unrepeatable;
	return unit;
}
