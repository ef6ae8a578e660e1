// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/Comdat.h>
#include <string.h>
#include <unistd.h>

#include "lower/arithmetic.h"
#include "builtins/link.h"
#include "check/check.h"
#include "lower/primitives.h"
#include "target/ptx/services.h"
#include "resolve.h"
#include "lower/subgroup.h"

#define ASSERT_NAME "__devicelib_assert_fail"

static void link_builtins(const char *archive)
{
	const char *why = builtins_link(ir.module, support_path(archive));

	if (why)
		fail(STATUS_BUILD_ERROR, "cannot link the builtin functions: %s", why);
}

/*
 * The collectives in builtins.a call each other, and must get the versions in ptx.a. Declaring the
 * ballot makes the linker take those from ptx.a first.
 */
static void declare_collectives(void)
{
	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f)) {
		if (LLVMIsDeclaration(f) &&
		    (strstr(ir_name(f), "sub_group_") || strstr(ir_name(f), "work_group_"))) {
			ir_add_function(SUBGROUP_BALLOT_NAME, ir.i64, TYPES(ir.i1));
			return;
		}
	}
}

/*
 * DPC++ links its own assert() into each module, which only leaves a note in memory that nobody
 * reads. A device with cl_intel_devicelib_assert is meant to supply the real one.
 */
static void use_builtin_assert(void)
{
	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f)) {
		LLVMValueRef builtin;

		if (!starts_with(ir_name(f), ASSERT_NAME "."))
			continue;
		builtin =
			LLVMGetNamedFunction(ir.module, ASSERT_NAME) ?:
				LLVMAddFunction(ir.module, ASSERT_NAME, LLVMGlobalGetValueType(f));
		LLVMSetFunctionCallConv(builtin, LLVMGetFunctionCallConv(f));
		LLVMReplaceAllUsesWith(f, builtin);
	}
}

void resolve_builtins(const struct target *target)
{
	if (!target->is_ptx)
		use_builtin_assert();
	/*
	 * ptx.a is linked first, so that its definitions win. Each archive calls functions of the
	 * other, so both are then linked again.
	 */
	if (target->is_ptx) {
		services_declare();
		declare_collectives();
		link_builtins("ptx.a");
	}
	link_builtins("builtins.a");
	if (target->is_ptx)
		link_builtins("ptx.a");
	if (target->is_ptx || (!target->has_fma && arithmetic_soften_fma()))
		link_builtins("builtins.a");
}

static uint64_t priority_of(LLVMValueRef entry)
{
	return LLVMConstIntGetZExtValue(LLVMGetOperand(entry, 0));
}

LLVMValueRef resolve_constructors(void)
{
	LLVMValueRef table = LLVMGetNamedGlobal(ir.module, "llvm.global_ctors");
	LLVMValueRef entries = table ? LLVMGetInitializer(table) : NULL;
	int count = entries ? LLVMGetNumOperands(entries) : 0;
	LLVMValueRef function;

	if (!count)
		return NULL;
	function = ir_add_function("constructors", ir.none, TYPES());
	ir_at_end(ir_add_block(function));
	for (uint64_t priority = 0, next; priority != UINT64_MAX; priority = next) {
		next = UINT64_MAX;
		for (int i = 0; i < count; i++) {
			LLVMValueRef entry = LLVMGetOperand(entries, i);

			if (priority_of(entry) == priority)
				ir_call(LLVMGetOperand(entry, 1), VALUES());
			else if (priority_of(entry) > priority)
				next = smaller(next, priority_of(entry));
		}
	}
	LLVMBuildRetVoid(ir.builder);
	return function;
}

static void internalize(LLVMValueRef global)
{
	if (LLVMIsDeclaration(global))
		return;
	LLVMSetVisibility(global, LLVMDefaultVisibility);
	LLVMSetLinkage(global, LLVMInternalLinkage);
	LLVMSetComdat(global, NULL);
	LLVMSetSection(global, "");
}

void resolve_internalize(void)
{
	struct value_list variables = ir_variables();

	for (LLVMValueRef a = LLVMGetFirstGlobalAlias(ir.module); a;
	     a = LLVMGetNextGlobalAlias(a)) {
		LLVMReplaceAllUsesWith(a, LLVMAliasGetAliasee(a));
		LLVMSetLinkage(a, LLVMInternalLinkage);
	}
	for (size_t i = 0; i < variables.count; i++)
		if (starts_with(ir_name(variables.items[i]), "llvm."))
			LLVMDeleteGlobal(variables.items[i]);
		else
			internalize(variables.items[i]);
	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		internalize(f);
}

static bool is_lowered_later(const char *name)
{
	return starts_with(name, "llvm.") || starts_with(name, CHECK_PREFIX) ||
	       !strcmp(name, BARRIER_NAME) || !strcmp(name, SUBGROUP_BARRIER_NAME) ||
	       !strcmp(name, SUBGROUP_SIZE_NAME) || !strcmp(name, SUBGROUP_BALLOT_NAME);
}

static bool report_undefined(LLVMValueRef global, const char *kind)
{
	if (!LLVMIsDeclaration(global) || !LLVMGetFirstUse(global) ||
	    is_lowered_later(ir_name(global)))
		return false;
	fprintf(stderr, "error: undefined %s '%s'\n", kind, ir_source_name(global));
	return true;
}

void resolve_check_definitions(void)
{
	bool missing = false;

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		missing |= report_undefined(f, "function");
	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v))
		missing |= report_undefined(v, "variable");
	if (missing)
		_exit(STATUS_BUILD_ERROR);
}
