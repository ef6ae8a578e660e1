// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "debug/debug.h"
#include "lower/copies.h"
#include "lower/equality.h"
#include "lower/memory.h"
#include "lower/quotient.h"
#include "support/components.h"
#include "support/private.h"
#include "support/llvm_extras.h"
#include "target/target.h"
#include "simplify.h"

/* Beyond these limits, the passes named beside them take time out of proportion to the size. */
#define INSTRUCTIONS_MAX       40000
#define BLOCKS_MAX	       2000 /* instcombine, gvn, loop-rotate */
#define STORES_MAX	       2000 /* instcombine, dse */
#define LOOP_DEPTH_MAX	       16 /* licm, loop-unroll */
#define SHORT_INSTRUCTIONS_MAX 2000 /* jump-threading, slp-vectorizer */

#define COMBINE "instcombine<no-verify-fixpoint>"

/*
 * These leave out indvars and reassociate. Widening integers and reordering sums would hide from
 * the divergence analysis that an index is linear. So would partial redundancy elimination, which
 * turns indices into phis.
 */
#define ALL_PASSES                                                                                \
	COMBINE ",simplifycfg,lower-constant-intrinsics,loop-mssa(loop-rotate,licm),"             \
		"loop-unroll<%s;no-partial;no-runtime;no-peeling>,sroa,gvn<no-pre>,sccp," COMBINE \
		",dse,adce,simplifycfg<hoist-common-insts>"

/*
 * Reordering a sum brings its invariant terms together, which can then leave the loop. But it
 * forgets that the sum does not overflow, so indices are widened to 64 bits first.
 */
#define SCALAR_PASSES "loop(indvars)," COMBINE ",reassociate,loop-mssa(licm),gvn,loop(indvars)"

#define LOOP_VECTOR_PASSES "loop-vectorize,loop-load-elim," COMBINE

/* These learn the ranges of values from branches. A loop that counts down may need them. */
#define RANGE_PASSES "jump-threading,correlated-propagation,simplifycfg"

/*
 * These find vectors within one work-item, whose short loops are unrolled for that. Then the loops
 * that are left are unrolled in part, if their bodies are short.
 */
#define PACKING_PASSES \
	"loop-unroll<O3;no-partial;no-runtime;no-peeling>,slp-vectorizer,loop-unroll<O2;no-peeling>"

#define LINEAR_PASSES "lower-constant-intrinsics,sccp,adce,simplifycfg"

static bool nests_deeper(const struct block_list *blocks, unsigned int depth)
{
	struct component_list components = components_find(blocks);

	for (size_t i = 0; i < components.count; i++) {
		const struct block_list *component = &components.items[i];
		struct loop_blocks loop;

		if (component->count == 1)
			continue;
		loop = components_open(component);
		if (!depth || nests_deeper(&loop.body, depth - 1))
			return true;
	}
	return false;
}

static bool is_too_large(LLVMValueRef function)
{
	struct block_list blocks = ir_blocks(function);
	struct value_list instructions;
	size_t stores = 0;

	if (blocks.count > BLOCKS_MAX || ir_is_longer(function, INSTRUCTIONS_MAX))
		return true;
	instructions = ir_instructions(function);
	for (size_t i = 0; i < instructions.count; i++)
		stores += !!LLVMIsAStoreInst(instructions.items[i]);
	return stores > STORES_MAX || nests_deeper(&blocks, LOOP_DEPTH_MAX);
}

/*
 * Keeps in a register what one iteration of a loop stores and the next loads. If pointers may
 * overlap, LLVM would make two copies of the loop, and lanes might have to run both. It makes no
 * copies in a function that is optimized for size.
 */
static void forward_stores_in_loops(LLVMValueRef function)
{
	ir_add_function_attribute(function, "optsize");
	target_run_passes(function, "loop-load-elim");
	ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optsize");
}

/*
 * LLVM leaves the pointer of a volatile access as it is, and all of C11's atomics are volatile. But
 * those on local memory need no lock, so their space must show.
 */
static void infer_address_spaces(LLVMValueRef function)
{
	struct value_list all = ir_instructions(function), volatiles = {};

	for (size_t i = 0; i < all.count; i++) {
		if (ir_address(all.items[i]) && LLVMGetVolatile(all.items[i])) {
			LLVMSetVolatile(all.items[i], false);
			list_add(&volatiles, all.items[i]);
		}
	}
	function_infer_address_spaces(function, SPACE_GENERIC);
	for (size_t i = 0; i < volatiles.count; i++)
		LLVMSetVolatile(volatiles.items[i], true);
}

void simplify(LLVMValueRef function)
{
	target_run_passes(function, "early-cse");
	equality_prevent_folding(function);
	if (is_too_large(function)) {
		/* Much of it may be dead, behind conditions that inlining has made constant. */
		target_run_passes(function, LINEAR_PASSES);
		if (is_too_large(function))
			return;
	}
	/* A generic pointer hides an array from SROA, and a loop's count from unrolling. */
	infer_address_spaces(function);
	copies_expand_short(function);
	/* Private arrays become registers only if the loops over them are unrolled. */
	target_run_passes(function,
			  text_of(ALL_PASSES, private_variables(function).count ? "O3" : "O2"));
	forward_stores_in_loops(function);
}

/*
 * A vector loop ends with single bytes, and mispredicts their number, so memset() is faster for
 * short runs. LLVM calls it only from a function that may use the C library.
 */
static void replace_filling_loops(LLVMValueRef function)
{
	static const char attribute[] = "no-builtins";

	LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute,
					 sizeof(attribute) - 1);
	target_run_passes(function, "loop(loop-idiom,indvars,loop-deletion)");
	target_add_attributes(function);
}

void simplify_for_scalar_code(LLVMValueRef function)
{
	if (is_too_large(function))
		return;
	memory_skip_redundant_updates(function);
	quotients_lower_vectors(function);
	if (!ir_is_longer(function, SHORT_INSTRUCTIONS_MAX))
		target_run_passes(function, RANGE_PASSES);
	target_run_passes(function, SCALAR_PASSES);
	/* With -g, a fault must be in code that has a line. */
	if (!debug_is_on())
		replace_filling_loops(function);
	target_run_passes(function, LOOP_VECTOR_PASSES);
	if (!ir_is_longer(function, SHORT_INSTRUCTIONS_MAX))
		target_run_passes(function, PACKING_PASSES);
}
