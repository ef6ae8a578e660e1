// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A work-item fills an abi_group of its own, which vanishes once its users are inlined. */
#include <string.h>

#include "support/calls.h"
#include "support/context.h"
#include "entry.h"
#include "binary/ptx.h"
#include "services.h"

#define SPACE_SHARED  3
#define SHARED_MEMORY "__svmdev_shared"

#define LAUNCH_FIELD(name) offsetof(struct ptx_launch, name)
#define ITEM_FIELD(name)   offsetof(struct ptx_item, name)

/* LLVM reads through the texture cache only if the kernel's own parameter allows it. */
static void describe_param(const struct kernel *kernel, uint32_t arg, LLVMValueRef entry,
			   unsigned int index)
{
	LLVMValueRef function = calls_made_by(kernel->item).items[0];
	const struct binary_arg *info = &kernel->info.args[arg];

	if (kernel->struct_types[arg]) {
		ir_set_byval(entry, index, LLVMArrayType2(ir.i8, info->size),
			     LLVMGetEnumAttributeValue(ir_attribute(function, arg + 1, "align")));
	} else if (info->kind == BINARY_ARG_CONSTANT ||
		   (info->kind == BINARY_ARG_GLOBAL && info->qualifiers & BINARY_ARG_CONST &&
		    ir_attribute(function, arg + 1, "noalias"))) {
		ir_add_attribute(entry, index + 1, "noalias", 0);
		ir_add_attribute(entry, index + 1, "readonly", 0);
	}
}

static LLVMValueRef declare_entry(const struct kernel *kernel)
{
	const struct binary_kernel *info = &kernel->info;
	const uint32_t *required = info->required_size;
	uint64_t items = (uint64_t)required[0] * required[1] * required[2];
	struct type_list types = {};
	LLVMValueRef entry;

	list_add(&types, ir.pointer);
	for (uint32_t i = 0; i < info->arg_count; i++) {
		LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel->item, i));

		if (info->args[i].size)
			list_add(&types, info->args[i].kind == BINARY_ARG_LOCAL ? ir.i64 : type);
	}
	entry = ir_add_function(kernel->symbol, ir.none, &types);
	LLVMSetFunctionCallConv(entry, LLVMPTXKernelCallConv);
	ir_set_byval(entry, 0, LLVMArrayType2(ir.i8, sizeof(struct ptx_launch)),
		     _Alignof(struct ptx_launch));
	for (uint32_t i = 0, index = 1; i < info->arg_count; i++)
		if (info->args[i].size)
			describe_param(kernel, i, entry, index++);
	/* The driver then leaves each work-item no more registers than the group can have. */
	if (items)
		LLVMAddTargetDependentFunctionAttr(entry, "nvvm.maxntid",
						   text_of("%lu",
							   smaller(items, ABI_GROUP_SIZE_MAX)));
	return entry;
}

static LLVMValueRef widen(LLVMValueRef value)
{
	return LLVMBuildZExtOrBitCast(ir.builder, value, ir.i64, "");
}

static LLVMValueRef special_register(const char *name, unsigned int dimension)
{
	const char *intrinsic = text_of("llvm.nvvm.read.ptx.sreg.%s.%c", name, 'x' + dimension);

	return widen(ir_call(ir_intrinsic(intrinsic, NULL, 0), VALUES()));
}

static LLVMValueRef launch_field(size_t field, LLVMTypeRef type, unsigned int index)
{
	LLVMValueRef launch = LLVMGetParam(ir_current_function(), 0);
	size_t size = ir_size_of(type);

	return widen(ir_load(type, ir_offset(launch, ir_i64(field + index * size)), size));
}

static LLVMValueRef add_struct(size_t size)
{
	return ir_variable(LLVMArrayType2(ir.i64, size / sizeof(uint64_t)));
}

static void set_field(LLVMValueRef base, size_t field, unsigned int index, LLVMValueRef value)
{
	ir_store(value, ir_offset(base, ir_i64(field + index * sizeof(uint64_t))),
		 sizeof(uint64_t));
}

static LLVMValueRef shared_memory(void)
{
	LLVMValueRef variable = LLVMGetNamedGlobal(ir.module, SHARED_MEMORY);

	if (!variable) {
		variable = LLVMAddGlobalInAddressSpace(ir.module, LLVMArrayType2(ir.i8, 0),
						       SHARED_MEMORY, SPACE_SHARED);
		LLVMSetAlignment(variable, ABI_ALIGN);
	}
	return LLVMConstAddrSpaceCast(variable, ir.pointer);
}

static LLVMValueRef build_item(void)
{
	LLVMValueRef item = add_struct(sizeof(struct ptx_item));

	set_field(item, ITEM_FIELD(output), 0, launch_field(LAUNCH_FIELD(output), ir.i64, 0));
	set_field(item, ITEM_FIELD(seqno), 0, launch_field(LAUNCH_FIELD(seqno), ir.i64, 0));
	set_field(item, ITEM_FIELD(name), 0, ir_i64(0));
	return item;
}

static LLVMValueRef build_group(LLVMValueRef item)
{
	LLVMValueRef group = add_struct(sizeof(struct abi_group));

	for (unsigned int i = 0; i < 3; i++) {
		LLVMValueRef first = launch_field(LAUNCH_FIELD(first_group), ir.i64, i);

		set_field(group, GROUP_FIELD(group_id), i,
			  LLVMBuildAdd(ir.builder, first, special_register("ctaid", i), ""));
		set_field(group, GROUP_FIELD(local_size), i, special_register("ntid", i));
		set_field(group, GROUP_FIELD(enqueued_local_size), i,
			  launch_field(LAUNCH_FIELD(enqueued_local_size), ir.i32, i));
		set_field(group, GROUP_FIELD(num_groups), i,
			  launch_field(LAUNCH_FIELD(num_groups), ir.i64, i));
		set_field(group, GROUP_FIELD(global_size), i,
			  launch_field(LAUNCH_FIELD(global_size), ir.i64, i));
		set_field(group, GROUP_FIELD(global_offset), i,
			  launch_field(LAUNCH_FIELD(global_offset), ir.i64, i));
	}
	set_field(group, GROUP_FIELD(work_dim), 0, launch_field(LAUNCH_FIELD(work_dim), ir.i32, 0));
	set_field(group, GROUP_FIELD(local_memory), 0, shared_memory());
	set_field(group, GROUP_FIELD(service), 0, item);
	return group;
}

static void build_context(LLVMValueRef context[CONTEXT_FIELDS], LLVMValueRef group)
{
	LLVMValueRef linear = ir_i64(0);

	context[CONTEXT_GROUP] = group;
	context[CONTEXT_STACK_TOP] = LLVMConstNull(ir.pointer);
	for (int i = 2; i >= 0; i--) {
		context[CONTEXT_X + i] = special_register("tid", i);
		linear = LLVMBuildMul(ir.builder, linear, special_register("ntid", i), "");
		linear = LLVMBuildAdd(ir.builder, linear, context[CONTEXT_X + i], "");
	}
	context[CONTEXT_LINEAR] = linear;
	context[CONTEXT_GLOBAL_X] =
		LLVMBuildAdd(ir.builder, group_first_global_id(group, 0), context[CONTEXT_X], "");
	context[CONTEXT_GLOBAL_X32] =
		LLVMBuildTrunc(ir.builder, context[CONTEXT_GLOBAL_X], ir.i32, "");
}

static void return_past_the_row(LLVMValueRef global_x)
{
	LLVMBasicBlockRef inside = ir_new_block();
	LLVMBasicBlockRef past = ir_new_block();
	LLVMValueRef offset = launch_field(LAUNCH_FIELD(global_offset), ir.i64, 0);
	LLVMValueRef size = launch_field(LAUNCH_FIELD(global_size), ir.i64, 0);
	LLVMValueRef x = LLVMBuildSub(ir.builder, global_x, offset, "");

	LLVMBuildCondBr(ir.builder, LLVMBuildICmp(ir.builder, LLVMIntULT, x, size, ""), inside,
			past);
	ir_at_end(past);
	LLVMBuildRetVoid(ir.builder);
	ir_at_end(inside);
}

static struct value_list build_args(const struct binary_kernel *info)
{
	struct value_list args = {};

	for (uint32_t i = 0, index = 1; i < info->arg_count; i++) {
		LLVMValueRef value = info->args[i].size ?
					     LLVMGetParam(ir_current_function(), index++) :
					     ir_variable(ir.i64);

		if (info->args[i].kind == BINARY_ARG_LOCAL)
			value = ir_offset(shared_memory(), value);
		list_add(&args, value);
	}
	return args;
}

void entry_build(const struct kernel *kernel)
{
	LLVMValueRef context[CONTEXT_FIELDS], item;
	struct value_list args;

	ir_at_end(ir_add_block(declare_entry(kernel)));
	item = build_item();
	build_context(context, build_group(item));
	if (kernel->info.flags & BINARY_KERNEL_GUARDED)
		return_past_the_row(context[CONTEXT_GLOBAL_X]);
	args = build_args(&kernel->info);
	for (int i = 0; i < CONTEXT_FIELDS; i++)
		list_add(&args, context[i]);
	ir_call(kernel->item, &args);
	if (services_stream_is_used_by(kernel->item))
		ir_call(LLVMGetNamedFunction(ir.module, SERVICES_LEAVE), VALUES(item));
	LLVMBuildRetVoid(ir.builder);
}
