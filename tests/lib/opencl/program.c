// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Building, compiling and linking, and saved binaries. */
#include "base/arch/levels.h"
#include "support/opencl-fixture.h"
#include "support/opencl-program.h"

#include <sys/stat.h>

#define build_info(type, program, name) \
	info_of(type, clGetProgramBuildInfo, program, cl.device, name)

static cl_int build(cl_program program, const char *options)
{
	return clBuildProgram(program, 0, NULL, options, NULL, NULL);
}

static cl_program compiled(const char *source)
{
	cl_program program = own(opencl_source(&cl, source));

	opencl_must(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
	return program;
}

static cl_program linked(const char *options, cl_uint count, const cl_program *inputs)
{
	return own(create(clLinkProgram, cl.context, 0, NULL, options, count, inputs, NULL, NULL));
}

static cl_program reloaded(cl_program program)
{
	struct saved_binary binary = save_binary(program);

	program = own(create(load_binary, &cl, binary));
	free(binary.bytes);
	return program;
}

TEST_F(opencl, source_in_pieces_and_its_queries)
{
	const char *pieces[] = { "kernel void other(void) {} cut off", ANSWER("7") };
	size_t lengths[] = { strlen("kernel void other(void) {}"), 0 };
	cl_program program = own(create(clCreateProgramWithSource, cl.context, 2, pieces, lengths));
	cl_kernel kernels[2];
	cl_uint count;

	EXPECT_STREQ("kernel void other(void) {}" ANSWER("7"),
		     text_of(clGetProgramInfo, program, CL_PROGRAM_SOURCE));
	EXPECT_EQ(CL_BUILD_NONE, build_info(cl_build_status, program, CL_PROGRAM_BUILD_STATUS));
	EXPECT_EQ(CL_INVALID_PROGRAM_EXECUTABLE,
		  clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 0, NULL, NULL));
	EXPECT_NONE(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "answer");

	opencl_must(build(program, "-w"));
	EXPECT_STREQ("-w",
		     text_of(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_OPTIONS));
	EXPECT_STREQ("other;answer", text_of(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES));
	EXPECT_NONE(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "missing");
	EXPECT_EQ(CL_INVALID_VALUE, clCreateKernelsInProgram(program, 1, kernels, NULL));
	ASSERT_EQ(CL_SUCCESS, clCreateKernelsInProgram(program, 2, kernels, &count));
	EXPECT_EQ(2, count);
	EXPECT_STREQ("other", text_of(clGetKernelInfo, own(kernels[0]), CL_KERNEL_FUNCTION_NAME));
	EXPECT_STREQ("answer", text_of(clGetKernelInfo, own(kernels[1]), CL_KERNEL_FUNCTION_NAME));
}

TEST_F(opencl, rebuild_waits_for_no_queued_launch)
{
	cl_program program = own(opencl_build(&cl, ANSWER("N"), "-DN=1"));
	cl_kernel kernel = create(clCreateKernel, program, "answer");
	cl_event gate = own(create(clCreateUserEvent, cl.context));
	int *old = opencl_svm(&cl, sizeof(*old));

	opencl_must(clSetKernelArgSVMPointer(kernel, 0, old));
	opencl_must(clEnqueueTask(cl.queue, kernel, 1, &gate, NULL));
	EXPECT_EQ(CL_INVALID_OPERATION, build(program, "-DN=2"));
	opencl_must(clReleaseKernel(kernel));
	EXPECT_EQ(CL_SUCCESS, build(program, "-D N=2"));
	opencl_must(clSetUserEventStatus(gate, CL_COMPLETE));
	EXPECT_EQ(2, answer_of(&cl, program));
	EXPECT_EQ(1, *old);
}

static void keep_status(cl_program program, void *status)
{
	*(cl_build_status *)status = build_info(cl_build_status, program, CL_PROGRAM_BUILD_STATUS);
}

TEST_F(opencl, failed_build_has_a_log_and_calls_back)
{
	cl_program program = own(opencl_source(&cl, "\n\n" ANSWER("N")));
	cl_build_status status = CL_BUILD_NONE;

	EXPECT_EQ(CL_BUILD_PROGRAM_FAILURE,
		  clBuildProgram(program, 0, NULL, NULL, keep_status, &status));
	EXPECT_EQ(CL_BUILD_ERROR, status);
	EXPECT_TEXT(opencl_log(&cl, program), ":3:");
	EXPECT_TEXT(opencl_log(&cl, program), "undeclared identifier 'N'");
	EXPECT_EQ(CL_INVALID_BUILD_OPTIONS, build(program, "-no-such-option"));
	EXPECT_TEXT(opencl_log(&cl, program), "-no-such-option");

	EXPECT_EQ(CL_SUCCESS, clBuildProgram(program, 0, NULL, "-DN=3", keep_status, &status));
	EXPECT_EQ(CL_BUILD_SUCCESS, status);
	EXPECT_STREQ("", opencl_log(&cl, program));
}

TEST_F(opencl, compiler_crash_is_a_failed_build)
{
	cl_program program = own(opencl_source(&cl, "#pragma clang __debug crash\n" ANSWER("1")));

	EXPECT_EQ(CL_BUILD_PROGRAM_FAILURE, build(program, NULL));
	EXPECT_TEXT(opencl_log(&cl, program), "crash");
	EXPECT_EQ(1, answer_from_source(&cl, ANSWER("N"), "-DN=1"));
}

TEST_F(opencl, text_as_editors_save_it)
{
	static const char *const heads[] = {
		"\xef\xbb\xbf#define N 2 \\\r\n + 3\r\n// caf\xc3\xa9\r\n",
		"#define N 2 \\\n + 3\n/* caf\xe9, in Latin-1 */\n",
	};
	char source[256];

	for (int i = 0; i < ARRAY_SIZE(heads); i++) {
		snprintf(source, sizeof(source), "%s%s\r\n", heads[i], ANSWER("N + __LINE__"));
		EXPECT_EQ(9, answer_from_source(&cl, source, "-Werror"));
	}
}

/* Programs put their own definitions before the text of a file. */
TEST_F(opencl, byte_order_mark_in_a_later_piece)
{
	const char *pieces[] = { "#define N 4\n", "\xef\xbb\xbf" ANSWER("N") };
	cl_program program = own(create(clCreateProgramWithSource, cl.context, 2, pieces, NULL));

	ASSERT_EQ(CL_SUCCESS, build(program, NULL));
	EXPECT_EQ(4, answer_of(&cl, program));
}

#define ODD_FOLDER "d\xc3\xa9j\xc3\xa0 vu; $HOME"

TEST_F(opencl, options_are_only_text)
{
	const char *options = "-I \"" ODD_FOLDER "\"\r\n\t-DM=\"$(touch made);*\"";

	enter_scratch();
	ASSERT_EQ(0, mkdir(ODD_FOLDER, 0700));
	write_text(ODD_FOLDER "/n.h",
		   "\xef\xbb\xbf#define TEXT(x) #x\r\n#define SIZE(x) sizeof(TEXT(x))\r\n");
	EXPECT_EQ(sizeof("$(touch made);*"),
		  answer_from_source(&cl, "#include <n.h>\n" ANSWER("SIZE(M)"), options));
	EXPECT_NE(0, access("made", F_OK));
	remove_scratch();
}

TEST_F(opencl, embedded_headers)
{
	cl_program program = own(opencl_source(&cl, "#include \"my dir/a.h\"\n" ANSWER("A")));
	cl_program headers[] = { own(opencl_source(&cl, "#include <b.h>\n#define A (B + 1)")),
				 own(opencl_source(&cl, "#define B 20")),
				 own(opencl_source(&cl, "#error the first of a name wins")) };
	const char *names[] = { "my dir/a.h", "b.h", "b.h" };

	EXPECT_EQ(CL_INVALID_VALUE,
		  clCompileProgram(program, 0, NULL, NULL, 3, headers, NULL, NULL, NULL));
	opencl_must(clCompileProgram(program, 0, NULL, NULL, 3, headers, names, NULL, NULL));
	EXPECT_EQ(21, answer_of(&cl, linked(NULL, 1, &program)));
}

TEST_F(opencl, objects_and_libraries_link_after_saving)
{
	cl_program object = compiled("int f(int);" ANSWER("f(2)"));
	cl_program parts[] = { compiled("int g(void); int f(int x) { return x * g(); }"),
			       compiled("int g(void) { return 21; }") };
	cl_program inputs[] = { reloaded(object), reloaded(linked("-create-library", 2, parts)) };

	EXPECT_EQ(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
		  build_info(cl_program_binary_type, inputs[0], CL_PROGRAM_BINARY_TYPE));
	EXPECT_EQ(CL_PROGRAM_BINARY_TYPE_LIBRARY,
		  build_info(cl_program_binary_type, inputs[1], CL_PROGRAM_BINARY_TYPE));
	EXPECT_EQ(42, answer_of(&cl, linked(NULL, 2, inputs)));
}

static void append_output(void *data, struct svmdev_stream *stream, const char *text, size_t length,
			  unsigned int flags)
{
	strncat(data, text, length);
}

TEST_F(opencl, printf_takes_formats_from_each_unit)
{
	const char *first = "constant char s[] = \"a%d \"; int f(void) { return printf(\"b \"); }";
	const char *second = "extern constant char s[]; int f(void);\n"
			     "kernel void answer(global int *out) {\n"
			     "f(); printf(s, 1); *out = printf(\"c\"); }";
	const cl_program units[] = { compiled(first), compiled(second) };
	const char *name = "clSetOutputCallbackSVMDEV";
	clSetOutputCallbackSVMDEV_fn set_output;
	char output[64] = "";

	set_output = clGetExtensionFunctionAddressForPlatform(cl.platform, name);
	opencl_must(set_output(cl.context, append_output, output));
	EXPECT_EQ(0, answer_of(&cl, linked(NULL, 2, units)));
	EXPECT_STREQ("b a1 c", output);
}

TEST_F(opencl, failed_link_names_the_symbol)
{
	cl_program object = compiled("int f(int);" ANSWER("f(2)"));
	cl_program source = own(opencl_source(&cl, ANSWER("1"))), program;
	cl_int err;

	program = clLinkProgram(cl.context, 0, NULL, NULL, 1, &object, NULL, NULL, &err);
	EXPECT_EQ(CL_LINK_PROGRAM_FAILURE, err);
	ASSERT_NE(NULL, program);
	EXPECT_TEXT(opencl_log(&cl, own(program)), "'f'");
	EXPECT_NONE(CL_INVALID_OPERATION, clLinkProgram, cl.context, 0, NULL, NULL, 1, &source,
		    NULL, NULL);
	EXPECT_NONE(CL_INVALID_LINKER_OPTIONS, clLinkProgram, cl.context, 0, NULL, "-what", 1,
		    &object, NULL, NULL);
}

TEST_F(opencl, saved_binary_has_its_own_variables)
{
	cl_program program = own(opencl_build(&cl, "int n = 5;" ANSWER("n++"), "-cl-std=CL3.0"));
	cl_program copy;

	EXPECT_EQ(5, answer_of(&cl, program));
	copy = reloaded(program);
	EXPECT_NONE(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, copy, "answer");
	opencl_must(build(copy, NULL));
	EXPECT_EQ(5, answer_of(&cl, copy));
	EXPECT_EQ(6, answer_of(&cl, program));
	EXPECT_LE(sizeof(int),
		  build_info(size_t, copy, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE));
}

TEST_F(opencl, damaged_and_foreign_binaries)
{
	struct saved_binary good = save_binary(own(opencl_build(&cl, ANSWER("N"), "-DN=1")));
	unsigned char header[128] = "\177ELF\2\1\1";
	struct saved_binary elf = { header, sizeof(header) };
	cl_int status;

	for (size_t size = 1; size < good.size; size += 1 + size / 8) {
		struct saved_binary cut = { memcpy(malloc(size), good.bytes, size), size };

		EXPECT_NONE(CL_INVALID_BINARY, load_binary, &cl, cut);
		free(cut.bytes);
	}
	for (size_t i = 0; i < 200; i++) {
		size_t place = i < 64 ? i : pick(good.size);

		good.bytes[place] ^= 0x10;
		EXPECT_NONE(CL_INVALID_BINARY, load_binary, &cl, good);
		good.bytes[place] ^= 0x10;
	}
	EXPECT_NONE(CL_INVALID_BINARY, clCreateProgramWithBinary, cl.context, 1, &cl.device,
		    &elf.size, (const unsigned char **)&elf.bytes, &status);
	EXPECT_EQ(CL_INVALID_BINARY, status);
	free(good.bytes);
}

/* A process reads SVMDEV_CPU once, so a child makes the binary. */
TEST(binary_for_another_cpu)
{
	const struct cpu_level levels[] = CPU_LEVELS, *newest = levels;
	const size_t room = 1 << 20;
	size_t *shared =
		mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct saved_binary binary, rebuilt;
	cl_program program;
	int status;

	while (!newest->present)
		newest++;
	if (!strcmp(newest->target, CPU_LEVEL_OLDEST))
		SKIP(return, "this processor can run only one of the targets");
	if (!fork()) {
		setenv("SVMDEV_DEVICE", "host", 1);
		setenv("SVMDEV_CPU", CPU_LEVEL_OLDEST, 1);
		opencl_open(&cl);
		binary = save_binary(opencl_build(&cl, ANSWER("fma(*out + 6.0f, 7, 1)"), NULL));
		shared[0] = binary.size;
		memcpy(shared + 1, binary.bytes, binary.size);
		_exit(0);
	}
	wait(&status);
	ASSERT_EQ(0, status);

	binary = (struct saved_binary){ (unsigned char *)(shared + 1), shared[0] };
	opencl_open(&cl);
	program = create(load_binary, &cl, binary);
	opencl_must(build(program, NULL));
	EXPECT_EQ(43, answer_of(&cl, program));
	rebuilt = save_binary(program);
	EXPECT_NE(NULL,
		  memmem(binary.bytes, binary.size, CPU_LEVEL_OLDEST, strlen(CPU_LEVEL_OLDEST)));
	EXPECT_EQ(NULL,
		  memmem(rebuilt.bytes, rebuilt.size, CPU_LEVEL_OLDEST, strlen(CPU_LEVEL_OLDEST)));
	free(rebuilt.bytes);
	clReleaseProgram(program);
	opencl_close(&cl);
}

TEST_HARNESS_MAIN
