// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "atomics.h"
#include "support/ir.h"

#define ATOM "\n\tatom."

static void drop_volatile(LLVMValueRef instruction)
{
	if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
		LLVMSetVolatile(instruction, false);
}

void atomics_drop_volatile(void)
{
	ir_visit_instructions(drop_volatile);
}

static void add_fence(LLVMAtomicOrdering order, LLVMValueRef atomic, LLVMValueRef before)
{
	ir_before(before);
	LLVMBuildFenceSyncScope(ir.builder, order, LLVMGetAtomicSyncScopeID(atomic), "");
}

static void add_fences(LLVMValueRef atomic)
{
	LLVMValueRef address = ir_address(atomic);
	LLVMAtomicOrdering order;

	if (!address || !LLVMIsAtomic(atomic))
		return;
	if (ir_address_space(address) == SPACE_LOCAL)
		LLVMSetAtomicSyncScopeID(atomic,
					 LLVMGetSyncScopeID(ir.context, "block", strlen("block")));
	if (!LLVMIsAAtomicRMWInst(atomic))
		return;
	order = LLVMGetOrdering(atomic);
	LLVMSetOrdering(atomic, LLVMAtomicOrderingMonotonic);
	if (order == LLVMAtomicOrderingSequentiallyConsistent)
		add_fence(order, atomic, atomic);
	else if (order >= LLVMAtomicOrderingRelease)
		add_fence(LLVMAtomicOrderingAcquireRelease, atomic, atomic);
	if (order >= LLVMAtomicOrderingAcquire && order != LLVMAtomicOrderingRelease)
		add_fence(LLVMAtomicOrderingAcquireRelease, atomic, LLVMGetNextInstruction(atomic));
}

void atomics_add_fences(void)
{
	ir_visit_instructions(add_fences);
}

/* In PTX, an instruction's scope comes after its memory order. */
static bool needs_scope(const char *modifiers)
{
	return !starts_with(modifiers, "shared") && !starts_with(modifiers, "rel") &&
	       !starts_with(modifiers, "acq");
}

struct binary_bytes atomics_add_scopes(struct binary_bytes ptx)
{
	/* A line gains less text than its own length, so twice the size is enough. */
	char *text = allocate(2 * ptx.size + 1, 1), *out = text;
	const char *at = ptx.data, *end = at + ptx.size, *atom;

	while ((atom = memmem(at, end - at, ATOM, strlen(ATOM)))) {
		out = mempcpy(out, at, atom + strlen(ATOM) - at);
		at = atom + strlen(ATOM);
		if (needs_scope(at))
			out = stpcpy(out, "sys.");
	}
	out = mempcpy(out, at, end - at);
	return (struct binary_bytes){ text, out - text };
}
