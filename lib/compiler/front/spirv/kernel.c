// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Entry points. Each becomes a kernel, described as clang would, which calls its function. */
#include <string.h>

#include "module.h"
#include "resolve/sets.h"

/* The version as OpSource gives it. Kernels of earlier versions may assume uniform work-groups. */
#define OPENCL_C_2_0 200000

struct entry {
	const struct instruction *instruction;
	LLVMValueRef kernel;
};

DECLARE_LIST(entry_list, struct entry);

static struct entry_list entries;
static struct map modes; /* from a function's struct id to a list of its execution modes */

static void describe(LLVMValueRef kernel, const char *name, const struct metadata_list *nodes)
{
	LLVMGlobalSetMetadata(kernel, ir_metadata_kind(name),
			      LLVMMDNodeInContext2(ir.context, nodes->items, nodes->count));
}

/* SPIR-V's integers have no sign. */
static const char *spelling_of(uint32_t type)
{
	const struct instruction *definition = id_of(type)->definition;
	const char *name = id_of(type)->name ?: "";

	if (definition->op == SpvOpTypeStruct || definition->op == SpvOpTypeOpaque)
		return text_of("struct %s", strchr(name, '.') ? strchr(name, '.') + 1 : name);
	if (definition->op == SpvOpTypeImage)
		return image_type_name(definition);
	if (definition->op == SpvOpTypeSampler)
		return "sampler_t";
	if (definition->op == SpvOpTypeInt || definition->op == SpvOpTypeFloat ||
	    definition->op == SpvOpTypeVector)
		return type_name(type_of(type), false);
	return "void";
}

static void describe_arguments(LLVMValueRef kernel, uint32_t function)
{
	struct instruction_list parameters = function_parameters(id_of(function)->definition);
	struct metadata_list names = {}, types = {}, accesses = {};

	for (size_t i = 0; i < parameters.count; i++) {
		const struct instruction *parameter = parameters.items[i];
		const struct instruction *type = id_of(parameter->type)->definition;
		bool points = type->op == SpvOpTypePointer;
		const char *access = type->op == SpvOpTypeImage ? image_access_name(type) : "none";
		const char *spelling = spelling_of(points ? word_in(type, 1) : type->result);
		bool has_star = points && !ir_attribute(kernel, i + 1, "byval");

		list_add(&accesses, ir_metadata_string(access));
		list_add(&names, ir_metadata_string(id_of(parameter->result)->name ?: ""));
		list_add(&types,
			 ir_metadata_string(text_of("%s%s", spelling, has_star ? "*" : "")));
	}
	describe(kernel, "kernel_arg_access_qual", &accesses);
	describe(kernel, "kernel_arg_name", &names);
	describe(kernel, "kernel_arg_type", &types);
	describe(kernel, "kernel_arg_base_type", &types);
}

static uint32_t mode_operand(unsigned int index)
{
	return spirv.at->op == SpvOpExecutionModeId ? operand_constant(index + 2) :
						      operand_word(index + 2);
}

static void describe_size(LLVMValueRef kernel, const char *name)
{
	struct metadata_list sizes = {};

	for (unsigned int i = 0; i < 3; i++) {
		if (!mode_operand(i))
			reject("the work-group size is 0 in dimension %u", i);
		list_add(&sizes, LLVMValueAsMetadata(ir_i32(mode_operand(i))));
	}
	describe(kernel, name, &sizes);
}

static void describe_sub_group_size(LLVMValueRef kernel)
{
	struct metadata_list size = {};

	if (!mode_operand(0))
		reject("the sub-group size is 0");
	list_add(&size, LLVMValueAsMetadata(ir_i32(mode_operand(0))));
	describe(kernel, "intel_reqd_sub_group_size", &size);
}

/* Returns whether the kernel is the module's initializer. */
static bool apply_modes(LLVMValueRef kernel, uint32_t function)
{
	const struct instruction_list *list = map_get(&modes, id_of(function));
	bool initializes = false;

	for (size_t i = 0; list && i < list->count; i++) {
		SpvExecutionMode mode;

		spirv.at = list->items[i];
		mode = operand_word(1);
		if (mode == SpvExecutionModeLocalSize || mode == SpvExecutionModeLocalSizeId)
			describe_size(kernel, "reqd_work_group_size");
		else if (mode == SpvExecutionModeLocalSizeHint ||
			 mode == SpvExecutionModeLocalSizeHintId)
			describe_size(kernel, "work_group_size_hint");
		else if (mode == SpvExecutionModeSubgroupSize)
			describe_sub_group_size(kernel);
		initializes |= mode == SpvExecutionModeInitializer;
	}
	return initializes;
}

static void add_mode(void)
{
	struct instruction_list *list =
		map_get_or_allocate(&modes, id_of(operand_word(0)), sizeof(*list));

	list_add(list, spirv.at);
}

static void add_entry(void)
{
	const struct instruction *function = definition_of(operand_word(1), SpvOpFunction);
	struct entry entry = { spirv.at };
	const char *name = string_in(spirv.at, 2);
	LLVMTypeRef type;

	if (operand_word(0) != SpvExecutionModelKernel)
		reject("'%s' is a shader, not a kernel", name);
	if (!*name || starts_with(name, "llvm.") || LLVMGetNamedFunction(ir.module, name))
		reject("'%s' cannot be the name of this kernel", name);
	type = type_of(definition_of(word_in(function, 1), SpvOpTypeFunction)->result);
	if (LLVMGetReturnType(type) != ir.none)
		reject("kernel '%s' returns a value", name);
	entry.kernel = LLVMAddFunction(ir.module, name, type);
	LLVMSetFunctionCallConv(entry.kernel, LLVMSPIRKERNELCallConv);
	list_add(&entries, entry);
}

/* Kernels take their names before any function can. */
void kernels_declare(void)
{
	for (size_t i = 0; i < spirv.count; i++) {
		spirv.at = &spirv.instructions[i];
		if (spirv.at->op == SpvOpEntryPoint)
			add_entry();
		else if (spirv.at->op == SpvOpExecutionMode || spirv.at->op == SpvOpExecutionModeId)
			add_mode();
		else if (spirv.at->op == SpvOpSource &&
			 operand_word(0) == SpvSourceLanguageOpenCL_C)
			spirv.needs_uniform_groups |= operand_word(1) < OPENCL_C_2_0;
	}
}

static void define_kernel(LLVMValueRef kernel, uint32_t id)
{
	LLVMValueRef function = value_of(id);
	struct value_list args = ir_params(kernel);

	if (LLVMIsDeclaration(function))
		reject("kernel '%s' has no body", ir_name(kernel));
	for (size_t i = 1; i <= args.count; i++)
		ir_copy_attributes(kernel, function, i);
	describe_arguments(kernel, id);
	LLVMAddTargetDependentFunctionAttr(kernel, SETS_UNCHECKED, "");
	if (spirv.needs_uniform_groups)
		LLVMAddTargetDependentFunctionAttr(kernel, "uniform-work-group-size", "true");
	ir_at_end(ir_add_block(kernel));
	function_call(function, &args);
	LLVMBuildRetVoid(ir.builder);
	ir_at_end(spirv.scratch);
}

static LLVMValueRef constructor_entry(LLVMValueRef kernel)
{
	LLVMValueRef fields[] = { ir_i32(UINT16_MAX), kernel, LLVMConstNull(ir.pointer) };

	if (LLVMCountParams(kernel))
		reject("the initializer '%s' has parameters", ir_name(kernel));
	LLVMSetFunctionCallConv(kernel, LLVMSPIRFUNCCallConv);
	LLVMSetLinkage(kernel, LLVMInternalLinkage);
	return LLVMConstStructInContext(ir.context, fields, ARRAY_SIZE(fields), false);
}

void kernels_define(void)
{
	struct value_list constructors = {};
	LLVMValueRef table, global;

	for (size_t i = 0; i < entries.count; i++) {
		const struct entry *entry = &entries.items[i];
		uint32_t id = word_in(entry->instruction, 1);

		spirv.at = entry->instruction;
		define_kernel(entry->kernel, id);
		/* LLVM's back end marks the constructors of C++ by nothing but clang's name. */
		if (apply_modes(entry->kernel, id) ||
		    starts_with(ir_name(entry->kernel), "_GLOBAL__sub_I_"))
			list_add(&constructors, constructor_entry(entry->kernel));
	}
	if (!constructors.count)
		return;
	table = LLVMConstArray2(LLVMTypeOf(constructors.items[0]), constructors.items,
				constructors.count);
	global = LLVMAddGlobal(ir.module, LLVMTypeOf(table), "llvm.global_ctors");
	LLVMSetLinkage(global, LLVMAppendingLinkage);
	LLVMSetInitializer(global, table);
}
