// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

#include "coverage.h"
#include "front/front.h"
#include "support/llvm_extras.h"

struct counting {
	struct counter_list counters;
	struct block_list blocks; /* in the order of their counters */
	struct map offsets; /* from a block to a constant */
	struct map files; /* from LLVM's file to a binary_counter that has its two names */
	struct map decisions; /* from a line's key to how many it has had */
	const char *function;
};

static uint32_t offset_of(struct counting *counting, LLVMBasicBlockRef block)
{
	if (!map_get(&counting->offsets, block)) {
		map_put(&counting->offsets, block,
			ir_i64(counting->blocks.count * sizeof(uint64_t)));
		list_add(&counting->blocks, block);
	}
	return LLVMConstIntGetZExtValue(map_get(&counting->offsets, block));
}

static const struct binary_counter *names_of(struct counting *counting, LLVMMetadataRef file)
{
	struct binary_counter *names = map_get(&counting->files, file);
	unsigned int length;
	const char *text;

	if (names)
		return names;
	names = allocate(1, sizeof(*names));
	text = LLVMDIFileGetDirectory(file, &length);
	names->folder = text_of("%.*s", length, length ? text : "");
	text = LLVMDIFileGetFilename(file, &length);
	names->file = text_of("%.*s", length, length ? text : "");
	map_put(&counting->files, file, names);
	return names;
}

/* Returns NULL if there is no such line, or it is in a header of our own. */
static struct binary_counter *add_counter(struct counting *counting, enum binary_counter_kind kind,
					  LLVMMetadataRef scope, unsigned int line,
					  LLVMBasicBlockRef block)
{
	LLVMMetadataRef file = line ? LLVMDIScopeGetFile(scope) : NULL;
	struct binary_counter *counter;

	if (!file || starts_with(names_of(counting, file)->file, KERNEL_HEADERS))
		return NULL;
	list_add(&counting->counters, *names_of(counting, file));
	counter = &counting->counters.items[counting->counters.count - 1];
	counter->kind = kind;
	counter->function = counting->function;
	counter->line = line;
	counter->offset = offset_of(counting, block);
	return counter;
}

/* Each way out leads to a block that has no other way in, so that block's count is the branch's. */
static void count_branches(struct counting *counting, LLVMValueRef jump, LLVMMetadataRef location)
{
	LLVMMetadataRef scope = LLVMDILocationGetScope(location);
	unsigned int line = LLVMDILocationGetLine(location);
	const char *text = text_of("%p %p %u", counting->function, LLVMDIScopeGetFile(scope), line);
	LLVMMetadataRef key = ir_metadata_string(text);
	uintptr_t decision = (uintptr_t)map_get(&counting->decisions, key);

	map_put(&counting->decisions, key, (void *)(decision + 1));
	for (unsigned int i = 0; i < LLVMGetNumSuccessors(jump); i++) {
		struct binary_counter *counter = add_counter(counting, BINARY_COUNTS_BRANCH, scope,
							     line, LLVMGetSuccessor(jump, i));

		if (counter) {
			counter->decision = decision;
			counter->branch = i;
		}
	}
}

/* A plain jump often has the line of a closing brace, or of a statement that has already run. */
static bool stands_for_its_line(LLVMValueRef instruction)
{
	LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);

	if (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction))
		return instruction == LLVMGetFirstInstruction(block);
	return !LLVMIsAPHINode(instruction) && !ir_calls(instruction, "llvm.lifetime.");
}

/* The line that names a function counts its calls. lcov 2 rejects a function without that. */
static void count_entry(struct counting *counting, LLVMValueRef function, LLVMMetadataRef root)
{
	LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);

	add_counter(counting, BINARY_COUNTS_FUNCTION, root, LLVMDISubprogramGetLine(root), entry);
	add_counter(counting, BINARY_COUNTS_LINE, root, LLVMDISubprogramGetLine(root), entry);
}

static void count_function(struct counting *counting, LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);
	LLVMMetadataRef root = NULL;

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef instruction = instructions.items[i];
		LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);

		if (!location || !stands_for_its_line(instruction))
			continue;
		if (!root) {
			root = location_root(location);
			counting->function = text_of("%s", subprogram_name(root));
			count_entry(counting, function, root);
		}
		add_counter(counting, BINARY_COUNTS_LINE, LLVMDILocationGetScope(location),
			    LLVMDILocationGetLine(location), LLVMGetInstructionParent(instruction));
		if (LLVMIsATerminatorInst(instruction) && LLVMGetNumSuccessors(instruction) > 1)
			count_branches(counting, instruction, location);
	}
}

static void add_increments(const struct counting *counting)
{
	LLVMTypeRef type = LLVMArrayType2(ir.i64, larger(counting->blocks.count, 1));
	LLVMValueRef array =
		LLVMAddGlobalInAddressSpace(ir.module, type, COVERAGE_SYMBOL, SPACE_GLOBAL);

	LLVMSetInitializer(array, LLVMConstNull(type));
	LLVMSetVisibility(array, LLVMHiddenVisibility);
	LLVMSetAlignment(array, sizeof(uint64_t));
	for (size_t i = 0; i < counting->blocks.count; i++) {
		LLVMValueRef first = ir_first_after_phis(counting->blocks.items[i]);

		while (LLVMIsAAllocaInst(first))
			first = LLVMGetNextInstruction(first);
		ir_before(first);
		LLVMBuildAtomicRMW(ir.builder, LLVMAtomicRMWBinOpAdd,
				   ir_offset(array, ir_i64(i * sizeof(uint64_t))), ir_i64(1),
				   LLVMAtomicOrderingMonotonic, false);
	}
	ir_clear_location();
}

struct counter_list coverage_instrument(void)
{
	struct value_list functions = ir_defined_functions();
	struct counting counting = {};

	target_run_passes(NULL, "function(unreachableblockelim,break-crit-edges)");
	for (size_t i = 0; i < functions.count; i++)
		count_function(&counting, functions.items[i]);
	add_increments(&counting);
	return counting.counters;
}

static int order(uintptr_t x, uintptr_t y)
{
	return (x > y) - (x < y);
}

/* Two instances of a template have one name and must stay apart, so names compare by address. */
static int compare_counters(const void *a, const void *b)
{
	const struct binary_counter *x = a, *y = b;
	int result = order((uintptr_t)x->function, (uintptr_t)y->function);

	result = result ?: order((uintptr_t)x->file, (uintptr_t)y->file);
	result = result ?: order(x->line, y->line);
	result = result ?: order(x->kind, y->kind);
	result = result ?: order(x->decision, y->decision);
	result = result ?: order(x->branch, y->branch);
	return result ?: order(x->offset, y->offset);
}

void coverage_list(struct binary *binary, const struct counter_list *counters, uint32_t offset)
{
	struct binary_counter *sorted = allocate(counters->count, sizeof(*sorted));
	size_t kept = 0;

	for (size_t i = 0; i < counters->count; i++) {
		sorted[i] = counters->items[i];
		sorted[i].offset += offset;
	}
	qsort(sorted, counters->count, sizeof(*sorted), compare_counters);
	for (size_t i = 0; i < counters->count; i++)
		if (!kept || compare_counters(&sorted[kept - 1], &sorted[i]))
			sorted[kept++] = sorted[i];
	binary->counters = sorted;
	binary->counter_count = kept;
}
