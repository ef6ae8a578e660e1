// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Turns marks and accesses into calls of the monitor. */
#include "monitor.h"
#include "support/context.h"
#include "target/target.h"
#include "words.h"

/*
 * Barriers and collectives call the monitor under this name. It is convergent and noduplicate, so
 * that LLVM treats the call like the barrier itself.
 */
#define GROUP_CALL_NAME CHECK_MONITOR_NAME "_group"

static struct value_set polling, synchronizing, spanning_devices, writing_anywhere;
static uint64_t site_count;

#define WORD_OF(field) (offsetof(struct monitor_site, field) / sizeof(uint64_t))

LLVMValueRef monitor_site(LLVMValueRef instruction, const struct action *action)
{
	LLVMValueRef words[] = {
		[WORD_OF(op)] = ir_i64(action->op),
		[WORD_OF(flags)] = ir_i64(action->flags),
		[WORD_OF(index)] = ir_i64(site_count),
		[WORD_OF(alignment)] = ir_i64(action->alignment ?: 1),
		[WORD_OF(size)] = ir_i64(action->size),
		[WORD_OF(line)] = ir_i64(constant_line(instruction)),
		[WORD_OF(where)] = constant_where(instruction),
		[WORD_OF(name)] = action->name ?: ir_i64(0),
	};

	if (++site_count > 1 << MONITOR_SITE_BITS)
		fail(STATUS_BUILD_ERROR,
		     "the program has more than %d accesses, which is more than SVMDEV_CHECK can follow",
		     1 << MONITOR_SITE_BITS);
	return constant_words(words, ARRAY_SIZE(words));
}

/* Leaves @atomic as it is if the order and the scope are known only when the code runs. */
static void read_atomic(LLVMValueRef operand, union monitor_atomic *atomic)
{
	/*
	 * For a compare-and-exchange, the constant is ORed with a flag that is known only at run
	 * time.
	 */
	if (LLVMIsABinaryOperator(operand) && LLVMGetInstructionOpcode(operand) == LLVMOr)
		operand = LLVMGetOperand(operand, !LLVMIsAConstant(LLVMGetOperand(operand, 0)));
	if (LLVMIsAConstantInt(operand))
		atomic->bits = LLVMConstIntGetZExtValue(operand);
}

/*
 * Records whether the current function polls memory, synchronizes, or uses the host's scope.
 * monitor_flag_kernels() turns that into flags of the kernels.
 */
static void note_waiting(const struct action *action)
{
	union monitor_atomic atomic = { .order = MONITOR_SEQ_CST,
					.scope = MONITOR_SCOPE_ALL_DEVICES };
	bool is_volatile = action->flags & MONITOR_SITE_VOLATILE;
	bool is_fence = action->op == MONITOR_OP_FENCE;

	if (action->op == MONITOR_OP_AFTER_ATOMIC)
		read_atomic(action->operands[1], &atomic);
	else if (!is_volatile && !is_fence)
		return;
	if (is_fence && LLVMIsAConstantInt(action->operands[2]))
		atomic.scope = LLVMConstIntGetZExtValue(action->operands[2]);
	if (!is_fence)
		value_set_add(&polling, ir_current_function());
	if (atomic.order != MONITOR_RELAXED)
		value_set_add(&synchronizing, ir_current_function());
	if (atomic.scope == MONITOR_SCOPE_ALL_DEVICES)
		value_set_add(&spanning_devices, ir_current_function());
}

static LLVMValueRef declare(const char *name, const struct value_list *args)
{
	LLVMValueRef function = LLVMGetNamedFunction(ir.module, name);
	struct type_list types = ir_types_of(args);

	if (function)
		return function;
	function = ir_add_function(name, ir.i64, &types);
	ir_add_function_attribute(function, "nounwind");
	if (starts_with(name, GROUP_CALL_NAME)) {
		ir_add_function_attribute(function, "noduplicate");
		ir_add_function_attribute(function, "convergent");
	}
	return function;
}

LLVMValueRef monitor_call_at(LLVMValueRef site, struct action action)
{
	bool is_of_group = action.op == MONITOR_OP_ARRIVE || action.op == MONITOR_OP_LEAVE;
	struct value_list args = {};

	note_waiting(&action);
	list_add(&args, action.need ?: LLVMConstAllOnes(ir.i1));
	list_add(&args, context_get(CONTEXT_GROUP));
	list_add(&args, site);
	list_add(&args, context_get(CONTEXT_LINEAR));
	for (int i = 0; i < MONITOR_OPERANDS; i++)
		list_add(&args, mark_as_word(action.operands[i]));
	return ir_call(declare(is_of_group ? GROUP_CALL_NAME : CHECK_MONITOR_NAME, &args), &args);
}

void monitor_call(LLVMValueRef instruction, struct action action)
{
	monitor_call_at(monitor_site(instruction, &action), action);
}

/* To write a part of a vector, clang loads the whole of it, and stores that again. */
static bool is_only_updated(LLVMValueRef load)
{
	struct value_list users = ir_users(load);
	LLVMValueRef user = users.count == 1 ? users.items[0] : NULL;

	return user && LLVMGetOperand(user, 0) == load &&
	       (LLVMIsAInsertElementInst(user) ||
		(LLVMIsAShuffleVectorInst(user) && !LLVMIsUndef(LLVMGetOperand(user, 1))));
}

/*
 * Passes the stored value too, one word at a time, so that the monitor can recognize racing writes
 * of the same value.
 */
static void call_for_store(LLVMValueRef store, struct action action)
{
	LLVMValueRef value = LLVMGetOperand(store, 0), address = mark_as_word(action.operands[0]);
	struct value_list words = words_of(value);

	if (!words.count) {
		action.op = MONITOR_OP_COPY;
		action.operands[1] = ir_variable(LLVMTypeOf(value));
		LLVMBuildStore(ir.builder, value, action.operands[1]);
		monitor_call(store, action);
		return;
	}
	action.op = MONITOR_OP_STORE;
	for (uint64_t done = 0; done < action.size; done += sizeof(uint64_t)) {
		action.operands[0] = LLVMBuildAdd(ir.builder, address, ir_i64(done), "");
		action.operands[1] = words.items[done / sizeof(uint64_t)];
		action.operands[2] = ir_i64(smaller(action.size - done, sizeof(uint64_t)));
		monitor_call(store, action);
		action.alignment = 1;
	}
}

/* Whether no other work-item can write it, or it is the compiler's own. */
static bool is_unshared(LLVMValueRef pointer, LLVMValueRef object)
{
	if (LLVMIsNull(object) || ir_address_space(pointer) == SPACE_PRIVATE)
		return true;
	return LLVMIsAGlobalVariable(object) &&
	       (CONSTANT_FIELD(object, kind) == ir_i64(CHECK_OBJECT_PRIVATE) ||
		!LLVMIsNull(CONSTANT_FIELD(object, read_only)));
}

static uint64_t flags_of(LLVMValueRef access, LLVMValueRef pointer)
{
	bool is_volatile = ir_address(access) && LLVMGetVolatile(access) && !LLVMIsAtomic(access);
	unsigned int space = ir_address_space(pointer);
	uint64_t flags = 0;

	if (space == SPACE_GENERIC)
		flags |= MONITOR_SITE_MAYBE_PRIVATE;
	if (is_volatile)
		flags |= MONITOR_SITE_VOLATILE;
	return flags;
}

LLVMValueRef monitor_watches(LLVMValueRef unwatched, uint64_t what)
{
	return LLVMBuildIsNull(ir.builder, LLVMBuildAnd(ir.builder, unwatched, ir_i64(what), ""),
			       "");
}

/* Notes which of the kernel's arguments @pointer may come from. */
static void note_write(struct origins *origins, LLVMValueRef pointer)
{
	const struct kernel *kernel = origins->kernel;

	while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer) ||
	       LLVMIsAFreezeInst(pointer))
		pointer = LLVMGetOperand(pointer, 0);
	if (ir_address_space(pointer) == SPACE_LOCAL || LLVMIsAAllocaInst(pointer) ||
	    LLVMIsAConstant(pointer) || !map_add(&origins->written, pointer))
		return;
	if (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer)) {
		for (int i = !!LLVMIsASelectInst(pointer); i < LLVMGetNumOperands(pointer); i++)
			note_write(origins, LLVMGetOperand(pointer, i));
		return;
	}
	for (unsigned int i = 0; kernel && i < kernel->info.arg_count; i++) {
		if (LLVMGetParam(kernel->item, i) == pointer) {
			((struct binary_arg *)kernel->info.args)[i].qualifiers |=
				MONITOR_ARG_WRITTEN;
			return;
		}
	}
	value_set_add(&writing_anywhere, origins->function);
}

/* An unwatched read may still be misaligned. */
static LLVMValueRef need_of_read(const struct test *test, LLVMValueRef unwatched,
				 uint64_t alignment)
{
	LLVMValueRef low_bits = LLVMBuildAnd(ir.builder, test->offset, ir_i64(alignment - 1), "");

	return LLVMBuildOr(ir.builder, monitor_watches(unwatched, MONITOR_UNWATCHED_READS),
			   LLVMBuildIsNotNull(ir.builder, low_bits, ""), "");
}

void monitor_access(struct origins *origins, LLVMValueRef access, LLVMValueRef pointer,
		    const struct test *test)
{
	LLVMValueRef unwatched = origin_bound(origins, pointer, BOUND_UNWATCHED);
	LLVMValueRef object = test->object, size = test->size;
	enum check_access_kind kind = test->kind;
	struct action action = {
		.op = MONITOR_OP_READ,
		.operands = { pointer, NULL, size },
		.flags = flags_of(access, pointer),
		.name = constant_name_of(object),
		.alignment = ir_address(access) ? LLVMGetAlignment(access) : 1,
		.size = LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 0,
	};

	if (is_unshared(pointer, object) || LLVMIsNull(size))
		return;
	ir_before(access);
	if (kind == CHECK_WRITE)
		note_write(origins, pointer);
	if (ir_address(access) && LLVMIsAtomic(access)) {
		action.op = MONITOR_OP_BEFORE_ATOMIC;
		action.operands[1] = ir_i64(kind == CHECK_WRITE);
	} else if (LLVMIsAStoreInst(access)) {
		call_for_store(access, action);
		return;
	} else if (kind == CHECK_WRITE) {
		action.op = ir_calls(access, "llvm.memset") ? MONITOR_OP_FILL : MONITOR_OP_COPY;
		action.operands[1] = LLVMGetOperand(access, 1);
	} else if (LLVMIsALoadInst(access) && is_only_updated(access)) {
		return;
	} else if (!(action.flags & MONITOR_SITE_VOLATILE)) {
		action.need = need_of_read(test, unwatched, action.alignment);
	}
	monitor_call(access, action);
}

void monitor_flag_kernels(const struct kernel_list *kernels)
{
	value_set_add_callers(&polling);
	value_set_add_callers(&synchronizing);
	value_set_add_callers(&spanning_devices);
	value_set_add_callers(&writing_anywhere);
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		if (value_set_has(&polling, kernel->item))
			kernel->info.flags |= MONITOR_KERNEL_POLLS;
		if (value_set_has(&synchronizing, kernel->item))
			kernel->info.flags |= MONITOR_KERNEL_SYNCS;
		if (value_set_has(&spanning_devices, kernel->item))
			kernel->info.flags |= MONITOR_KERNEL_SPANS_DEVICES;
		if (value_set_has(&writing_anywhere, kernel->item))
			kernel->info.flags |= MONITOR_KERNEL_WRITES_ANYWHERE;
	}
}

/* Returns from the function that is being built, unless there is a @need. */
static void return_unless(LLVMValueRef need)
{
	LLVMBasicBlockRef done = ir_new_block();
	LLVMBasicBlockRef rest = ir_new_block();

	LLVMBuildCondBr(ir.builder, LLVMBuildFreeze(ir.builder, need, ""), rest, done);
	ir_at_end(done);
	LLVMBuildRet(ir.builder, ir_i64(0));
	ir_at_end(rest);
}

static void define_call(const char *name)
{
	LLVMValueRef function = LLVMGetNamedFunction(ir.module, name), monitor;
	struct value_list args;

	if (!function)
		return;
	args = ir_params(function);
	begin_body(function, "alwaysinline");
	return_unless(args.items[CHECK_MONITOR_NEED]);
	args.items += CHECK_MONITOR_GROUP;
	args.count -= CHECK_MONITOR_GROUP;
	monitor = group_pointer(args.items[0], GROUP_FIELD(monitor), ir.pointer);
	LLVMBuildRet(ir.builder, ir_call_pointer(ir.i64, monitor, &args));
}

void monitor_lower(void)
{
	define_call(CHECK_MONITOR_NAME);
	define_call(GROUP_CALL_NAME);
}
