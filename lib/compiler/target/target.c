// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#include "binary/ptx.h"
#include "cpu/arch.h"
#include "target.h"

/* In LLVM's encoding of the uwtable attribute. */
#define UNWIND_ANYWHERE 2

static const struct target ptx = { .name = PTX_TARGET, .has_fma = true, .is_ptx = true };

static const char *const function_attributes[][2] = {
	{ "min-legal-vector-width", "512" },
	{ "prefer-vector-width", "512" },
	/* There is no C library, so a function named sinf is just a function. */
	{ "no-builtins", "" },
	/* A large frame must not step over the stack's guard page. */
	{ "probe-stack", "inline-asm" },
};

static const char *const llvm_flags[] = {
	"svmdev-cc",
	/*
	 * Kernels for GPUs keep tiles of up to 64 sums in private arrays, which become registers
	 * only if their loops are unrolled. A sum takes about nine instructions before that.
	 */
	"-unroll-threshold-aggressive=600",
	/* Of the functions that LLVM can put in a loop's place, only our memset() is faster. */
	"-disable-loop-idiom-memcpy",
	"-disable-loop-idiom-strlen",
	"-disable-loop-idiom-wcslen",
	"-disable-loop-idiom-hashrecognize",
};

static LLVMTargetMachineRef machine;
static LLVMCodeGenFileType file_type;

const char *target_full_name(const struct target *target)
{
	return text_of("%s%s%s", target->name,
		       target->monitored ? BINARY_TARGET_MONITORED :
		       target->checked	 ? BINARY_TARGET_CHECKED :
					   "",
		       target->covered ? BINARY_TARGET_COVERED : "");
}

const struct target *target_named(const char *name)
{
	static struct target target;

	if (!strcmp(name, ptx.name))
		return &ptx;
	for (size_t i = 0; i < arch.target_count; i++) {
		target = arch.targets[i];
		target.monitored = strstr(name, BINARY_TARGET_MONITORED);
		target.checked = target.monitored || strstr(name, BINARY_TARGET_CHECKED);
		target.covered = strstr(name, BINARY_TARGET_COVERED);
		if (!strcmp(name, target_full_name(&target)))
			return &target;
	}
	fail(STATUS_INVALID_OPTIONS, "unknown target '%s'", name);
}

void target_add_attributes(LLVMValueRef function)
{
	for (size_t i = 0; i < ARRAY_SIZE(function_attributes); i++)
		LLVMAddTargetDependentFunctionAttr(function, function_attributes[i][0],
						   function_attributes[i][1]);
	ir_add_function_attribute(function, "nounwind");
	/* to_private() takes the stack to end at the stack pointer. */
	ir_add_function_attribute(function, "noredzone");
	/* Debuggers and profilers need the tables to get from any instruction to its caller. */
	if (file_type == LLVMObjectFile)
		ir_add_attribute(function, LLVMAttributeFunctionIndex, "uwtable", UNWIND_ANYWHERE);
}

static void apply_to_function(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);

	LLVMSetFunctionCallConv(function, LLVMCCallConv);
	if (LLVMIsDeclaration(function))
		return;
	target_add_attributes(function);
	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef call = LLVMIsACallInst(instructions.items[i]);

		if (!call)
			continue;
		if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
			fail(STATUS_BUILD_ERROR,
			     "'%s' uses inline assembly, which is not supported",
			     ir_source_name(function));
		LLVMSetInstructionCallConv(call, LLVMCCallConv);
	}
}

static void create_machine(const char *triple, const char *processor, const char *features,
			   LLVMCodeGenOptLevel level)
{
	LLVMTargetRef back_end;
	char *error;

	if (LLVMGetTargetFromTriple(triple, &back_end, &error))
		fail(STATUS_INTERNAL_ERROR, "%s", error);
	machine = LLVMCreateTargetMachine(back_end, triple, processor, features, level,
					  LLVMRelocPIC, LLVMCodeModelSmall);
	LLVMSetTarget(ir.module, triple);
}

/* Address spaces stay as they are: to a CPU they are all the same memory. */
static void start_cpu(const char *processor, LLVMCodeGenOptLevel level)
{
	arch_start();
	create_machine(arch.triple, processor, "", level);
	/* Without optimization, arm64 would use this selector, which knows only address space 0. */
	LLVMSetTargetMachineGlobalISel(machine, false);
	file_type = LLVMObjectFile;
}

static void start_ptx(LLVMCodeGenOptLevel level)
{
	LLVMInitializeNVPTXTargetInfo();
	LLVMInitializeNVPTXTarget();
	LLVMInitializeNVPTXTargetMC();
	LLVMInitializeNVPTXAsmPrinter();
	create_machine("nvptx64-nvidia-cuda", PTX_PROCESSOR, PTX_FEATURES, level);
	file_type = LLVMAssemblyFile;
}

void target_apply(const struct target *target, bool optimize)
{
	LLVMCodeGenOptLevel level = optimize ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone;

	LLVMParseCommandLineOptions(ARRAY_SIZE(llvm_flags), llvm_flags, NULL);
	if (target->is_ptx)
		start_ptx(level);
	else
		start_cpu(target->processor, level);
	LLVMSetModuleInlineAsm2(ir.module, "", 0);
	LLVMSetModuleDataLayout(ir.module, LLVMCreateTargetDataLayout(machine));
	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		apply_to_function(f);
}

/*
 * LLVM's passes may do anything with malformed IR, so a bug in one of ours is caught before they
 * run.
 */
static void verify(LLVMValueRef function)
{
	char *error;

	if (function ? LLVMVerifyFunction(function, LLVMPrintMessageAction) :
		       LLVMVerifyModule(ir.module, LLVMPrintMessageAction, &error))
		fail(STATUS_INTERNAL_ERROR, "the compiler made malformed IR");
}

void target_run_passes(LLVMValueRef function, const char *passes)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef error;

	verify(function);
	if (function)
		error = LLVMRunPassesOnFunction(function, passes, machine, options);
	else
		error = LLVMRunPasses(ir.module, passes, machine, options);
	if (error)
		fail(STATUS_INTERNAL_ERROR, "%s", LLVMGetErrorMessage(error));
	LLVMDisposePassBuilderOptions(options);
}

struct binary_bytes target_emit(void)
{
	LLVMMemoryBufferRef object;
	char *error;

	if (LLVMTargetMachineEmitToMemoryBuffer(machine, ir.module, file_type, &error, &object))
		fail(STATUS_INTERNAL_ERROR, "%s", error);
	return (struct binary_bytes){ LLVMGetBufferStart(object), LLVMGetBufferSize(object) };
}
