// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "support/kernel.h"
#include "sets.h"
#include "support/annotations.h"

#define MARK "svmdev.set."

bool sets_is_indirect(LLVMValueRef instruction)
{
	return LLVMIsACallInst(instruction) && !ir_callee(instruction) &&
	       !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

static void add_name(struct sets *sets, LLVMValueRef global, const char *name)
{
	struct string_list *names = map_get_or_allocate(&sets->names, global, sizeof(*names));

	list_add(names, name);
}

static void read_annotations(struct sets *sets)
{
	struct annotation_list annotations = annotations_read();

	for (size_t i = 0; i < annotations.count; i++) {
		const struct annotation *annotation = &annotations.items[i];

		if (starts_with(annotation->text, MARK))
			add_name(sets, annotation->global, annotation->text);
	}
}

/* A thunk adjusts 'this' or the result of the one marked function that it calls. */
static void mark_thunk(struct sets *sets, LLVMValueRef thunk)
{
	struct value_list callees = calls_made_by(thunk);

	for (size_t i = 0; i < callees.count; i++)
		if (map_get(&sets->names, callees.items[i]))
			map_put(&sets->names, thunk, map_get(&sets->names, callees.items[i]));
}

static bool is_unchecked(LLVMValueRef function)
{
	return ir_string_attribute(function, SETS_UNCHECKED);
}

/* clang gives a kernel's marks to the function that holds its body too. */
static bool is_kernel(LLVMValueRef function)
{
	return ir_is_kernel(function) || starts_with(ir_name(function), IR_KERNEL_BODY_PREFIX);
}

static bool may_call(const struct sets *sets, LLVMValueRef kernel, LLVMValueRef callee)
{
	const struct string_list *declared = map_get(&sets->names, kernel);
	const struct string_list *own = map_get(&sets->names, callee);

	/* A constructor cannot be annotated, so it may call anything. */
	if (is_unchecked(kernel) || !is_kernel(kernel))
		return true;
	if (!declared || !own)
		return declared;
	for (size_t i = 0; i < declared->count; i++)
		for (size_t j = 0; j < own->count; j++)
			if (!strcmp(declared->items[i], own->items[j]))
				return true;
	return false;
}

static _Noreturn void refuse_call(LLVMValueRef kernel, LLVMValueRef call)
{
	unsigned int length = 0, line = LLVMGetDebugLocLine(call);
	const char *file = line ? LLVMGetDebugLocFilename(call, &length) : "";

	fail(STATUS_BUILD_ERROR,
	     "%skernel '%s' makes an indirect call in '%s', but is not marked SVMDEV_INDIRECT_CALLS",
	     line ? text_of("%.*s:%u: ", length, file, line) : "", ir_source_name(kernel),
	     ir_source_name(ir_function_of(call)));
}

static void add_callable(const struct sets *sets, LLVMValueRef kernel, struct value_set *reached)
{
	for (size_t i = 0; i < sets->callable.list.count; i++)
		if (may_call(sets, kernel, sets->callable.list.items[i]))
			value_set_add(reached, sets->callable.list.items[i]);
}

static void follow_kernel(struct sets *sets, LLVMValueRef kernel)
{
	struct value_set reached = {};
	bool any_indirect = false;

	value_set_add(&reached, kernel);
	for (size_t i = 0; i < reached.list.count; i++) {
		struct value_list instructions = ir_instructions(reached.list.items[i]);
		struct value_list *kernels =
			map_get_or_allocate(&sets->callers, reached.list.items[i],
					    sizeof(*kernels));

		list_add(kernels, kernel);
		for (size_t j = 0; j < instructions.count; j++) {
			LLVMValueRef call = instructions.items[j];

			if (ir_callee(call))
				value_set_add(&reached, ir_callee(call));
			if (any_indirect || !sets_is_indirect(call))
				continue;
			if (!may_call(sets, kernel, NULL))
				refuse_call(kernel, call);
			add_callable(sets, kernel, &reached);
			any_indirect = true;
		}
	}
}

struct sets sets_find(const struct kernel_list *kernels, const struct value_list *taken)
{
	struct sets sets = {};

	read_annotations(&sets);
	for (size_t i = 0; i < taken->count; i++) {
		LLVMValueRef function = taken->items[i];

		if (starts_with(ir_name(function), "_ZT"))
			mark_thunk(&sets, function);
		if (!LLVMIsDeclaration(function) && !is_kernel(function) &&
		    (map_get(&sets.names, function) || is_unchecked(function)))
			value_set_add(&sets.callable, function);
	}
	for (size_t i = 0; i < kernels->count; i++)
		follow_kernel(&sets, calls_made_by(kernels->items[i]->item).items[0]);
	return sets;
}

bool sets_allow(const struct sets *sets, LLVMValueRef caller, LLVMValueRef callee)
{
	const struct value_list *kernels = map_get(&sets->callers, caller);

	for (size_t i = 0; kernels && i < kernels->count; i++)
		if (may_call(sets, kernels->items[i], callee))
			return true;
	return false;
}
