// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Makes monitored code find uninitialized values. Each private variable starts out filled with a
 * byte that LLVM knows nothing of, so that it cannot pick a convenient value. Shadows (shadow.h)
 * follow such data through registers, and the engine's monitor keeps track of it in memory.
 *
 * Copying is no mistake, as structures have padding. It is one to branch on the data, to use it in
 * an address, or to store it to global memory as a value.
 */
#include <llvm-c/DebugInfo.h>

#include "monitor.h"
#include "shadow.h"
#include "words.h"

#define FILLER_NAME CHECK_PREFIX "filler"
#define BRANCH_NAME CHECK_PREFIX "branch"

/* Has the site flags of a store of a value. A store that LLVM makes out of a copy lacks it. */
#define VALUE_METADATA "svmdev.value"

static bool holds_events(LLVMTypeRef type)
{
	while (ir_is_kind(type, LLVMArrayTypeKind))
		type = LLVMGetElementType(type);
	return ir_is_kind(type, LLVMTargetExtTypeKind);
}

/*
 * Fills @variable with an opaque byte after @start. Each filler call has its own number, so that
 * LLVM does not merge two calls and lose the source line of one.
 */
static void fill_variable(LLVMValueRef variable, LLVMValueRef start)
{
	static int64_t count;
	LLVMTypeRef type = LLVMGetAllocatedType(variable);
	LLVMValueRef next = start, filler;

	if (holds_events(type))
		return;
	do
		next = LLVMGetNextInstruction(next);
	while (LLVMIsAAllocaInst(next));
	ir_before(next);
	ir_use_location_of(start);
	filler = call_marker(FILLER_NAME, ir.i8, LLVMConstNull(ir.i8), ir_i64(count++));
	LLVMBuildMemSet(ir.builder, variable, filler, ir_i64(ir_store_size_of(type)),
			LLVMGetAlignment(variable));
}

/* A variable that is declared in a loop is uninitialized each time round. */
static void mark_variable(LLVMValueRef variable)
{
	struct value_list users = ir_users(variable);
	bool has_lifetime = false;

	for (size_t i = 0; i < users.count; i++) {
		if (ir_calls(users.items[i], "llvm.lifetime.start")) {
			fill_variable(variable, users.items[i]);
			has_lifetime = true;
		}
	}
	if (!has_lifetime)
		fill_variable(variable, variable);
}

void uninitialized_mark(LLVMValueRef instruction)
{
	LLVMValueRef condition;

	if (LLVMIsAAllocaInst(instruction))
		mark_variable(instruction);
	if (!LLVMIsASwitchInst(instruction) &&
	    !(LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction)))
		return;
	condition = LLVMGetOperand(instruction, 0);
	ir_before(instruction);
	/* The condition has the more exact place in the source. */
	if (LLVMIsAInstruction(condition) && !LLVMIsAPHINode(condition) &&
	    LLVMInstructionGetDebugLoc(condition))
		ir_use_location_of(condition);
	call_marker(BRANCH_NAME, ir.none, mark_as_word(condition), ir_i64(0));
}

/* To write a part of a vector, clang loads the whole of it, and stores that again. */
static bool updates_vector(LLVMValueRef store)
{
	LLVMValueRef value = LLVMGetOperand(store, 0);

	return (LLVMIsAInsertElementInst(value) || LLVMIsAShuffleVectorInst(value)) &&
	       ir_address(LLVMIsALoadInst(LLVMGetOperand(value, 0)) ?: value) == ir_address(store);
}

/*
 * An optimizing SPIR-V producer copies a small structure, with its padding, as one integer.
 * Functions from SPIR-V are told by their lack of the convergent attribute.
 */
static bool may_have_padding(LLVMValueRef store)
{
	return ir_is_kind(LLVMTypeOf(LLVMGetOperand(store, 0)), LLVMIntegerTypeKind) &&
	       !ir_attribute(ir_function_of(store), LLVMAttributeFunctionIndex, "convergent");
}

void uninitialized_mark_store(LLVMValueRef store)
{
	LLVMValueRef flags;

	if (!LLVMIsAStoreInst(store) || updates_vector(store))
		return;
	flags = ir_i64(MONITOR_SITE_VALUE | (may_have_padding(store) ? MONITOR_SITE_PADDED : 0));
	ir_set_metadata(store, VALUE_METADATA, &flags, 1);
}

static uint64_t size_of_value(LLVMValueRef value)
{
	return ir_store_size_of(LLVMTypeOf(value));
}

/* The program's variables start out as zeros, and the compiler's own loads need no shadow. */
static bool may_load_uninitialized(LLVMValueRef access)
{
	return !LLVMIsAConstant(ir_underlying_object(ir_address(access))) &&
	       !ir_metadata(access, "invariant.load");
}

/* Asks the monitor for the shadow of what @access reads, which has the type of @value. */
static struct shadow load_shadow(struct origins *origins, LLVMValueRef access, LLVMValueRef value)
{
	LLVMValueRef object = origin_bound(origins, ir_address(access), BOUND_OBJECT);
	struct action action = { MONITOR_OP_LOAD_SHADOW, .name = constant_name_of(object) };
	LLVMValueRef unwatched = origin_bound(origins, ir_address(access), BOUND_UNWATCHED), site;
	struct value_list words = {};

	/*
	 * The monitor takes changed memory as written by the host, so it must look before an update
	 * changes it.
	 */
	if (LLVMIsAAtomicRMWInst(access))
		ir_before(access);
	else
		ir_after(access);
	action.need = monitor_watches(unwatched, MONITOR_UNWATCHED_SHADOW);
	action.size = size_of_value(value);
	site = monitor_site(access, &action);
	for (uint64_t done = 0; done < action.size; done += sizeof(uint64_t)) {
		action.operands[0] = LLVMBuildAdd(ir.builder, mark_as_word(ir_address(access)),
						  ir_i64(done), "");
		action.operands[2] = ir_i64(smaller(action.size - done, sizeof(uint64_t)));
		list_add(&words, monitor_call_at(site, action));
	}
	return (struct shadow){ words_join(&words, shadow_type(LLVMTypeOf(value))),
				mark_as_word(site) };
}

static void store_shadow(LLVMValueRef access, LLVMValueRef unwatched, struct shadow shadow,
			 uint64_t flags)
{
	struct action action = { MONITOR_OP_STORE_SHADOW, .flags = flags };
	uint64_t size = size_of_value(shadow.bits);
	struct value_list words = words_of(shadow.bits);

	for (size_t i = 0; i < words.count; i++) {
		uint64_t done = i * sizeof(uint64_t);

		action.size = smaller(size - done, sizeof(uint64_t));
		action.operands[0] = LLVMBuildAdd(ir.builder, mark_as_word(ir_address(access)),
						  ir_i64(done), "");
		action.operands[1] = words.items[i];
		action.operands[2] = shadow.origin;
		action.need = LLVMBuildOr(ir.builder,
					  monitor_watches(unwatched, MONITOR_UNWATCHED_SHADOW),
					  shadow_any(words.items[i]), "");
		monitor_call(access, action);
	}
}

static void fill_shadow(LLVMValueRef instruction, LLVMValueRef pointer, LLVMValueRef bits,
			LLVMValueRef size)
{
	monitor_call(instruction,
		     (struct action){ MONITOR_OP_FILL_SHADOW, { pointer, bits, size } });
}

static void call_if_set(LLVMValueRef instruction, enum monitor_op op, struct shadow shadow)
{
	monitor_call(instruction,
		     (struct action){ op, { shadow.origin }, .need = shadow_any(shadow.bits) });
}

static void check_use(LLVMValueRef instruction, enum monitor_op op, struct shadow shadow)
{
	if (LLVMIsNull(shadow.bits))
		return;
	ir_before(instruction);
	call_if_set(instruction, op, shadow);
}

/*
 * Reports an uninitialized address. The builtins' own tables have no object, and are not checked.
 */
static void check_address(struct origins *origins, const struct shadows *shadows,
			  LLVMValueRef access, LLVMValueRef pointer)
{
	if (!LLVMIsNull(origin_bound(origins, pointer, BOUND_OBJECT)))
		check_use(access, MONITOR_OP_ADDRESS, shadow_of(shadows, pointer));
}

static void add_source(struct origins *origins, struct shadows *shadows, LLVMValueRef value)
{
	if (ir_calls(value, FILLER_NAME)) {
		LLVMValueRef site = monitor_site(value, &(struct action){ MONITOR_OP_DECLARE });

		shadow_set(shadows, value,
			   (struct shadow){ LLVMConstAllOnes(ir.i8),
					    LLVMConstPtrToInt(site, ir.i64) });
	} else if (ir_address(value) && shadow_type(LLVMTypeOf(value)) &&
		   may_load_uninitialized(value)) {
		shadow_set(shadows, value, load_shadow(origins, value, value));
	}
}

static void follow_store(const struct shadows *shadows, LLVMValueRef store, LLVMValueRef unwatched)
{
	LLVMValueRef value = LLVMGetOperand(store, 0),
		     flags = mark_integer_metadata(store, VALUE_METADATA);

	ir_after(store);
	if (shadow_type(LLVMTypeOf(value)))
		store_shadow(store, unwatched, shadow_of(shadows, value),
			     flags ? LLVMConstIntGetZExtValue(flags) : 0);
	else
		fill_shadow(store, ir_address(store), NULL, ir_i64(size_of_value(value)));
}

/* Memory that is uninitialized stays so, unless the update only exchanges its value. */
static void follow_update(const struct shadows *shadows, LLVMValueRef update,
			  LLVMValueRef unwatched)
{
	struct shadow shadow = shadow_of(shadows, LLVMGetOperand(update, 1));
	struct shadow old = shadow_of(shadows, update);

	ir_after(update);
	if (LLVMGetAtomicRMWBinOp(update) != LLVMAtomicRMWBinOpXchg) {
		shadow.origin = LLVMBuildSelect(ir.builder, shadow_any(old.bits), old.origin,
						shadow.origin, "");
		shadow.bits = LLVMBuildOr(ir.builder, shadow.bits, old.bits, "");
	}
	store_shadow(update, unwatched, shadow, MONITOR_SITE_VALUE);
}

/* A compare-and-exchange branches on what it finds. */
static void follow_exchange(struct origins *origins, LLVMValueRef exchange, LLVMValueRef unwatched)
{
	struct shadow old = load_shadow(origins, exchange, LLVMGetOperand(exchange, 1));

	call_if_set(exchange, MONITOR_OP_BRANCH, old);
	store_shadow(exchange, unwatched,
		     (struct shadow){ LLVMConstNull(LLVMTypeOf(old.bits)), ir_i64(0) }, 0);
}

static void follow_memory_call(struct origins *origins, const struct shadows *shadows,
			       LLVMValueRef call)
{
	LLVMValueRef size = LLVMGetOperand(call, 2);
	LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1);

	check_address(origins, shadows, call, to);
	if (ir_calls(call, "llvm.memset")) {
		ir_after(call);
		fill_shadow(call, to, shadow_of(shadows, from).bits, size);
		return;
	}
	check_address(origins, shadows, call, from);
	ir_after(call);
	monitor_call(call, (struct action){ MONITOR_OP_COPY_SHADOW, { to, from, size } });
}

static void add_sink(struct origins *origins, const struct shadows *shadows, LLVMValueRef value)
{
	LLVMValueRef unwatched = NULL;

	if (ir_address(value)) {
		unwatched = origin_bound(origins, ir_address(value), BOUND_UNWATCHED);
		check_address(origins, shadows, value, ir_address(value));
	}
	if (LLVMIsAStoreInst(value))
		follow_store(shadows, value, unwatched);
	else if (LLVMIsAAtomicRMWInst(value))
		follow_update(shadows, value, unwatched);
	else if (LLVMIsAAtomicCmpXchgInst(value))
		follow_exchange(origins, value, unwatched);
	else if (ir_calls(value, "llvm.mem"))
		follow_memory_call(origins, shadows, value);
	else if (ir_calls(value, BRANCH_NAME))
		check_use(value, MONITOR_OP_BRANCH, shadow_of(shadows, LLVMGetOperand(value, 0)));
}

/* A call copies these to stack memory, whose shadow is left over from other variables. */
static void initialize_struct_params(const struct origins *origins)
{
	for (unsigned int i = 0; i < LLVMCountParams(origins->function); i++) {
		LLVMAttributeRef by_value = ir_attribute(origins->function, i + 1, "byval");

		if (!by_value)
			continue;
		ir_before(origins->start);
		fill_shadow(origins->start, LLVMGetParam(origins->function, i), NULL,
			    ir_i64(ir_size_of(LLVMGetTypeAttributeValue(by_value))));
	}
}

void uninitialized_instrument(struct origins *origins, const struct value_list *instructions)
{
	struct shadows shadows = {};

	initialize_struct_params(origins);
	for (size_t i = 0; i < instructions->count; i++)
		add_source(origins, &shadows, instructions->items[i]);
	shadow_propagate(&shadows, instructions);
	for (size_t i = 0; i < instructions->count; i++)
		add_sink(origins, &shadows, instructions->items[i]);
}
