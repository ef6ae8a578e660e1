/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The calls that LLVM's C API lacks, most of them for debugging information. They are in C++. */
#ifndef SVMDEV_COMPILER_SUPPORT_LLVM_EXTRAS_H
#define SVMDEV_COMPILER_SUPPORT_LLVM_EXTRAS_H

#include <llvm-c/ExternC.h>
#include <llvm-c/Types.h>
#include <stdbool.h>

LLVM_C_EXTERN_C_BEGIN

/* Says where a variable of the source is, from some instruction on. */
struct variable_record {
	LLVMValueRef value; /* NULL if it is lost, or takes several values to compute */
	LLVMMetadataRef variable;
	LLVMMetadataRef expression;
	LLVMMetadataRef location;
	bool is_address; /* for the variable's whole life, rather than its present value */
	bool is_direct; /* the expression does no arithmetic on @value */
};

/* Visits those that lie just before @instruction. It erases each for which @visit returns false. */
void records_visit(LLVMValueRef instruction,
		   bool (*visit)(struct variable_record record, void *data), void *data);

/* Adds one where @builder is. */
void record_add(LLVMBuilderRef builder, struct variable_record record);

/* Returns an expression that reads a pointer from memory, and then goes on as @expression. */
LLVMMetadataRef expression_through_pointer(LLVMMetadataRef expression);

/* Moves all that precedes @instruction in its block to the empty @block, with its records. */
void move_preceding(LLVMValueRef instruction, LLVMBasicBlockRef block);

/* The function that @location lies in, once all calls that were inlined have been followed back. */
LLVMMetadataRef location_root(LLVMMetadataRef location);

/* Makes the code of @function look as if it had been inlined at @call. */
void locations_inline_at(LLVMValueRef function, LLVMMetadataRef call);

/* Drops the locations and the records in @function whose root is not @subprogram. */
void locations_keep_only(LLVMValueRef function, LLVMMetadataRef subprogram);

/* Makes the records in @function read plain memory. gdb cannot read through an address space. */
void records_drop_address_spaces(LLVMValueRef function);

/* Returns a copy of @node that LLVM never merges with another. */
LLVMMetadataRef metadata_make_distinct(LLVMMetadataRef node);

bool expression_is_valid(LLVMMetadataRef expression);

/* The function that @scope, which is one or a block of one, belongs to. */
LLVMMetadataRef scope_subprogram(LLVMMetadataRef scope);

void module_strip_debug_info_if_broken(LLVMModuleRef module);

void function_strip_debug_info(LLVMValueRef function);

/* Returns a string that lasts. */
const char *subprogram_name(LLVMMetadataRef subprogram);

/* It also drops the linkage name. */
void subprogram_rename(LLVMMetadataRef subprogram, const char *name);

/* Gives @function a subprogram of its own name, with no source, in the unit of @neighbour. */
LLVMMetadataRef subprogram_add_artificial(LLVMValueRef function, LLVMMetadataRef neighbour);

/*
 * If @subprogram declares @global, this fills in a record that describes it as a local variable,
 * and takes its name from the old description.
 */
bool record_from_global(struct variable_record *record, LLVMValueRef global,
			LLVMMetadataRef subprogram);

/* Fills in a record for a new variable of @subprogram, which is an array of three size_t. */
void record_for_ids(struct variable_record *record, LLVMMetadataRef subprogram, const char *name);

/* Adds an internal copy of @function to its module. */
LLVMValueRef function_copy(LLVMValueRef function);

/*
 * Moves @block into a new function, and calls that in its place. Returns it, or NULL if it cannot.
 */
LLVMValueRef block_extract(LLVMBasicBlockRef block);

/* Gives each pointer of the @generic address space its true one, where that can be told. */
void function_infer_address_spaces(LLVMValueRef function, unsigned int generic);

/* The result holds until an edge of @function changes. */
struct dominators *dominators_find(LLVMValueRef function);

/* Whether every path from the function's start to @block passes through @dominator. */
bool dominators_include(const struct dominators *dominators, LLVMBasicBlockRef dominator,
			LLVMBasicBlockRef block);

LLVM_C_EXTERN_C_END

#endif
