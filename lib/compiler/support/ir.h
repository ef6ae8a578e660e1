/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The one module that is being compiled, and what LLVM's C API lacks for working on it. */
#ifndef SVMDEV_COMPILER_SUPPORT_IR_H
#define SVMDEV_COMPILER_SUPPORT_IR_H

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include "util.h"

enum address_space {
	SPACE_PRIVATE,
	SPACE_GLOBAL,
	SPACE_CONSTANT,
	SPACE_LOCAL,
	SPACE_GENERIC,
};

DECLARE_LIST(value_list, LLVMValueRef);
DECLARE_LIST(block_list, LLVMBasicBlockRef);
DECLARE_LIST(type_list, LLVMTypeRef);
DECLARE_LIST(metadata_list, LLVMMetadataRef);

/* A pointer to a list of the arguments. It lasts to the end of the block, and must not grow. */
#define VALUES(...)                                             \
	(&(struct value_list){ (LLVMValueRef[]){ __VA_ARGS__ }, \
			       ARRAY_SIZE(((LLVMValueRef[]){ __VA_ARGS__ })) })
#define TYPES(...)                                            \
	(&(struct type_list){ (LLVMTypeRef[]){ __VA_ARGS__ }, \
			      ARRAY_SIZE(((LLVMTypeRef[]){ __VA_ARGS__ })) })

struct ir {
	LLVMContextRef context;
	LLVMModuleRef module;
	LLVMBuilderRef builder;
	LLVMTypeRef none, i1, i8, i32, i64, f32, f64, pointer;
};

extern struct ir ir;

void ir_start(void);

/* Makes ir.module from LLVM's assembly language. */
void ir_parse(const char *text);

/* Types. The element of a scalar type is itself, and it has one. */
uint64_t ir_size_of(LLVMTypeRef type);
bool ir_is_kind(LLVMTypeRef type, LLVMTypeKind kind);
LLVMTypeRef ir_integer_type(unsigned int bits);
LLVMTypeRef ir_element(LLVMTypeRef type);
unsigned int ir_element_count(LLVMTypeRef type);
LLVMTypeRef ir_with_element(LLVMTypeRef type, LLVMTypeRef element);

/* A vector packs its bits, so integers are widened to whole bytes before they are stored. */
LLVMTypeRef ir_stored_type(LLVMTypeRef type);

/* Constants. ir_int() repeats @value in a vector type. */
LLVMValueRef ir_int(LLVMTypeRef type, int64_t value);
LLVMValueRef ir_i32(int64_t value);
LLVMValueRef ir_i64(int64_t value);
LLVMValueRef ir_without_casts(LLVMValueRef constant);

/* clang puts a kernel's code in a function with this prefix, which the kernel only calls. */
#define IR_KERNEL_BODY_PREFIX "__clang_ocl_kern_imp_"

/* Names. ir_source_name() is for the build log. */
const char *ir_name(LLVMValueRef value);
const char *ir_source_name(LLVMValueRef value);
void ir_rename(LLVMValueRef value, const char *name);

/* These return copies of LLVM's lists, so the caller may change the module while it walks them. */
struct value_list ir_defined_functions(void);
struct value_list ir_variables(void);
struct block_list ir_blocks(LLVMValueRef function);
struct value_list ir_instructions(LLVMValueRef function);
struct value_list ir_users(LLVMValueRef value);
struct value_list ir_params(LLVMValueRef function);
struct value_list ir_call_args(LLVMValueRef call);
struct type_list ir_types_of(const struct value_list *values);

/* Whether @function has more instructions than @limit. It stops counting there. */
bool ir_is_longer(LLVMValueRef function, size_t limit);

/* @visit may replace the instruction that it is given. */
void ir_visit_instructions(void (*visit)(LLVMValueRef instruction));

LLVMValueRef ir_function_of(LLVMValueRef instruction);
LLVMValueRef ir_current_function(void);
LLVMValueRef ir_first_after_phis(LLVMBasicBlockRef block);

/* The function that @value calls directly, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef value);
bool ir_calls(LLVMValueRef value, const char *name_prefix);

/* The address that a load, a store or an atomic operation uses, or NULL. */
LLVMValueRef ir_address(LLVMValueRef instruction);
bool ir_is_plain_access(LLVMValueRef instruction);
uint64_t ir_access_size(LLVMValueRef access); /* in bytes */

/* Whether its result depends on its operands alone, and it does nothing else. */
bool ir_is_pure(LLVMValueRef instruction);

/* Operand @index of a getelementptr adds its own value times scale, and then offset. */
struct gep_step {
	int64_t scale;
	int64_t offset;
};

struct gep_step ir_gep_step(LLVMValueRef gep, unsigned int index);

/* Attributes and metadata. */
LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
		      uint64_t value);
void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void ir_copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index);
unsigned int ir_metadata_kind(const char *name);
void ir_set_metadata(LLVMValueRef instruction, const char *name, LLVMValueRef *operands,
		     size_t count);

/* A use of __attribute__((annotate)) on a function or a variable. */
struct annotation {
	LLVMValueRef global;
	const char *text;
	const char *file;
	unsigned int line;
};

DECLARE_LIST(annotation_list, struct annotation);

struct annotation_list ir_annotations(void);

/* Building. */
LLVMValueRef ir_add_function(const char *name, LLVMTypeRef result, const struct type_list *types);
LLVMBasicBlockRef ir_add_block(LLVMValueRef function);
void ir_at_end(LLVMBasicBlockRef block);
void ir_at_start(LLVMValueRef function); /* after its first variables, and on no source line */
void ir_before(LLVMValueRef instruction);
void ir_after(LLVMValueRef instruction); /* what is built there has its source line */
void ir_expect(LLVMValueRef branch); /* to go to its first successor */
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);
/* Makes @branch go to @to wherever it went to @from. Phis are left as they are. */
void ir_redirect(LLVMValueRef branch, LLVMBasicBlockRef from, LLVMBasicBlockRef to);
/* Moves all that precedes @instruction in its block to a new block, which leads to it. */
void ir_split_before(LLVMValueRef instruction);
void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block);
LLVMValueRef ir_call(LLVMValueRef function, const struct value_list *args);
LLVMValueRef ir_call_by_value(LLVMValueRef function,
			      const struct value_list *args); /* with its byvals */
LLVMValueRef ir_call_pointer(LLVMTypeRef result, LLVMValueRef callee,
			     const struct value_list *args);
LLVMValueRef ir_intrinsic(const char *name, LLVMTypeRef *overloads, size_t count);
LLVMValueRef ir_call_intrinsic(const char *name, LLVMTypeRef overload, LLVMValueRef a,
			       LLVMValueRef b);
LLVMValueRef ir_offset(LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef ir_load(LLVMTypeRef type, LLVMValueRef pointer, unsigned int alignment);
LLVMValueRef ir_store(LLVMValueRef value, LLVMValueRef pointer, unsigned int alignment);

/* A variable in the entry block of the current function. */
LLVMValueRef ir_variable(LLVMTypeRef type);
LLVMValueRef ir_load_variable(LLVMValueRef variable);

#endif
