// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checks what the module asks of the device, and translates it. */
#include <llvm-c/Analysis.h>
#include <string.h>

#include "binary/spirv.h"
#include "module.h"
#include "read.h"
#include "front/units.h"
#include "support/llvm_extras.h"

#define TRIPLE "spir64"
#define LAYOUT \
	"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"

#define CAPABILITY(name) SpvCapability##name,

static const SpvCapability capabilities[] = { SPIRV_CAPABILITIES(CAPABILITY)
						      SPIRV_IMAGE_CAPABILITIES(CAPABILITY) };

bool spirv_has_magic(struct binary_bytes bytes)
{
	return bytes.size >= sizeof(uint32_t) && *(const uint32_t *)bytes.data == SpvMagicNumber;
}

/* A capability that the device lacks fails only the functions that use it. */
static void note_capability(uint32_t capability)
{
	spirv.has_function_pointers |= capability == SpvCapabilityFunctionPointersINTEL;
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		if (capabilities[i] == capability)
			return;
	spirv.missing_capabilities = text_of("%.200s%s%s", spirv.missing_capabilities ?: "",
					     spirv.missing_capabilities ? " or " : "",
					     name_or_number("Capability", capability));
}

static bool may_be_global(SpvOp op)
{
	const char *name;

	if (op <= SpvOpSpecConstantOp)
		return true;
	switch (op) {
	case SpvOpFunction:
	case SpvOpVariable:
	case SpvOpNoLine:
	case SpvOpModuleProcessed:
	case SpvOpExecutionModeId:
	case SpvOpConstantFunctionPointerINTEL:
	case SpvOpAliasDomainDeclINTEL:
	case SpvOpAliasScopeDeclINTEL:
	case SpvOpAliasScopeListDeclINTEL:
	case SpvOpDecorate:
		return true;
	default:
		name = name_in("Op", op);
		return name && strstr(name, "Decorat");
	}
}

/* OpExtension is not checked: only the capabilities and instructions that a module uses are. */
static void check_requirements(void)
{
	bool has_model = false;

	for (size_t i = 0; i < spirv.count; i++) {
		spirv.at = &spirv.instructions[i];
		if (spirv.at->op == SpvOpCapability) {
			note_capability(operand_word(0));
		} else if (spirv.at->op == SpvOpMemoryModel) {
			if (operand_word(0) != SpvAddressingModelPhysical64 ||
			    operand_word(1) != SpvMemoryModelOpenCL)
				reject("the device needs the models Physical64 and OpenCL");
			has_model = true;
		} else if (spirv.at->op == SpvOpExtInstImport) {
			if (strcmp(string_in(spirv.at, 0), "OpenCL.std") != 0 &&
			    !extended_is_ignored(string_in(spirv.at, 0)))
				reject("the device lacks the instruction set %s",
				       string_in(spirv.at, 0));
		} else if (!spirv.at->function && !spirv.missing_capabilities &&
			   !may_be_global(spirv.at->op)) {
			reject("the instruction is not supported outside a function");
		}
	}
	spirv.at = NULL;
	if (!has_model)
		reject("the module has no OpMemoryModel");
}

static bool is_exported_variable(const struct instruction *instruction)
{
	return instruction->op == SpvOpVariable && !instruction->function &&
	       decoration_of(instruction->result, SpvDecorationLinkageAttributes) &&
	       !global_import_name(instruction->result);
}

static void translate(void)
{
	kernels_declare();
	for (size_t i = 0; i < spirv.count; i++) {
		spirv.at = &spirv.instructions[i];
		if (spirv.at->op == SpvOpFunction)
			function_translate(spirv.at);
		else if (is_exported_variable(spirv.at))
			value_of(spirv.at->result);
	}
	kernels_define();
	global_initialize_variables();
	line_end_module();
	spirv.at = NULL;
}

static void remove_scratch(void)
{
	LLVMValueRef function = LLVMGetBasicBlockParent(spirv.scratch);
	struct value_list instructions = ir_instructions(function);

	for (size_t i = instructions.count; i--;) {
		if (LLVMGetFirstUse(instructions.items[i]))
			reject("a value is used, but never given");
		LLVMInstructionEraseFromParent(instructions.items[i]);
	}
	LLVMClearInsertionPosition(ir.builder);
	LLVMDeleteFunction(function);
}

struct binary_bytes spirv_read(struct binary_bytes bytes, const struct options *options)
{
	struct binary_bytes bitcode;
	char *why;

	ir.module = LLVMModuleCreateWithNameInContext("program", ir.context);
	LLVMSetTarget(ir.module, TRIPLE);
	LLVMSetDataLayout(ir.module, LAYOUT);
	for (size_t i = 0; i < options->clang_args.count; i++)
		if (!strcmp(options->clang_args.items[i], "-cl-uniform-work-group-size"))
			spirv.needs_uniform_groups = true;
	module_index(bytes);
	spirv.is_debugged = options->debug;
	check_requirements();
	operations_start();

	spirv.scratch = ir_add_block(ir_add_function("", ir.none, TYPES()));
	spirv.prologue = spirv.scratch;
	ir_at_end(spirv.scratch);
	translate();
	remove_scratch();
	if (spirv.is_debugged)
		module_strip_debug_info_if_broken(ir.module);
	if (LLVMVerifyModule(ir.module, LLVMReturnStatusAction, &why))
		reject("the module is malformed: %s", why);
	bitcode = units_bitcode();
	ir.module = NULL;
	return bitcode;
}
