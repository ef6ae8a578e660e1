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

/* ir/module.c */

void ir_start(void);
/* Replaces ir.module by what @text says in LLVM's assembly language. */
void ir_parse(const char *text);

/* clang puts a kernel's code in a function with this prefix. The kernel only calls it. */
#define IR_KERNEL_BODY_PREFIX "__clang_ocl_kern_imp_"

const char *ir_name(LLVMValueRef value);
/* The name for the build log: demangled, and without IR_KERNEL_BODY_PREFIX. */
const char *ir_source_name(LLVMValueRef value);
void ir_rename(LLVMValueRef value, const char *name);

bool ir_is_kernel(LLVMValueRef function);
LLVMValueRef ir_add_function(const char *name, LLVMTypeRef result, const struct type_list *types);
/* The same, but if the module has a function called @name, it returns that one. */
LLVMValueRef ir_get_function(const char *name, LLVMTypeRef result, const struct type_list *types);
LLVMValueRef ir_intrinsic(const char *name, LLVMTypeRef *overloads, size_t count);
/* Adds an internal, constant variable that holds @value, and returns its address. */
LLVMValueRef ir_add_constant(LLVMValueRef value, unsigned int alignment);

/* ir/type.c */

uint64_t ir_size_of(LLVMTypeRef type); /* in bytes, with padding, as sizeof gives it */
uint64_t ir_store_size_of(LLVMTypeRef type); /* the bytes that a store writes */
unsigned int ir_bits_of(LLVMTypeRef type);
unsigned int ir_alignment_of(LLVMTypeRef type);
bool ir_is_kind(LLVMTypeRef type, LLVMTypeKind kind);
LLVMTypeRef ir_integer_type(unsigned int bits);
LLVMTypeRef ir_return_type(LLVMValueRef function);
bool ir_is_pointer(LLVMValueRef value);
unsigned int ir_address_space(LLVMValueRef pointer);

/* These three treat a scalar type like a vector of one element. */
LLVMTypeRef ir_element(LLVMTypeRef type);
unsigned int ir_element_count(LLVMTypeRef type);
LLVMTypeRef ir_with_element(LLVMTypeRef type, LLVMTypeRef element);

/*
 * The type in which to keep a @type in memory. LLVM packs the bits of a vector of i1, so integers
 * are widened to whole bytes, which gives each element an address.
 */
LLVMTypeRef ir_stored_type(LLVMTypeRef type);

/* For a vector @type, each element is @value. */
LLVMValueRef ir_int(LLVMTypeRef type, int64_t value);
LLVMValueRef ir_i32(int64_t value);
LLVMValueRef ir_i64(int64_t value);
LLVMValueRef ir_without_casts(LLVMValueRef constant);

/* ir/walk.c. The lists are copies, so the caller may change the module while it walks them. */

struct value_list ir_defined_functions(void);
struct value_list ir_variables(void);
struct block_list ir_blocks(LLVMValueRef function);
struct value_list ir_instructions(LLVMValueRef function);
struct value_list ir_users(LLVMValueRef value); /* each of them once */
struct value_list ir_params(LLVMValueRef function);
struct value_list ir_call_args(LLVMValueRef call);
struct type_list ir_types_of(const struct value_list *values);

/* Whether @function has more instructions than @limit. It stops counting there. */
bool ir_is_longer(LLVMValueRef function, size_t limit);

/* Calls @visit for each instruction in the module. @visit may replace the one that it is given. */
void ir_visit_instructions(void (*visit)(LLVMValueRef instruction));

/* ir/instruction.c */

LLVMValueRef ir_function_of(LLVMValueRef instruction);
LLVMValueRef ir_first_after_phis(LLVMBasicBlockRef block);

/* The function that @value calls directly, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef value);
bool ir_calls(LLVMValueRef value, const char *name_prefix);

/* The address that a load, a store or an atomic operation uses. NULL for other instructions. */
LLVMValueRef ir_address(LLVMValueRef instruction);
/* Follows @pointer back through getelementptr and addrspacecast instructions. */
LLVMValueRef ir_underlying_object(LLVMValueRef pointer);
/* Whether it is a load or a store that is neither atomic nor volatile. */
bool ir_is_plain_access(LLVMValueRef instruction);
LLVMTypeRef ir_access_type(LLVMValueRef access); /* of what a store stores, or else of the result */
uint64_t ir_access_size(LLVMValueRef access); /* in bytes */

bool ir_is_integer_division(LLVMValueRef instruction); /* or a remainder */
/* Whether its result depends on its operands alone, and it has no side effect. */
bool ir_is_pure(LLVMValueRef instruction);

/* Operand @index of a getelementptr moves the pointer by operand * scale + offset bytes. */
struct gep_step {
	int64_t scale;
	int64_t offset;
};

struct gep_step ir_gep_step(LLVMValueRef gep, unsigned int index);

/* ir/attribute.c. As in LLVM, an attribute @index of 1 means the first parameter. */

unsigned int ir_attribute_kind(const char *name);
LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
/* The value of @function's attribute "@key"="value", or NULL if it has none. */
const char *ir_string_attribute(LLVMValueRef function, const char *key);
void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
		      uint64_t value);
void ir_add_function_attribute(LLVMValueRef function, const char *name);
/* These two also work on calls. */
void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void ir_copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index);
/* Makes the pointer parameter @param, counted from 0, pass a @type by value. */
void ir_set_byval(LLVMValueRef function, unsigned int param, LLVMTypeRef type, uint64_t alignment);
/* Makes @function alwaysinline, or else noinline. */
void ir_set_inlining(LLVMValueRef function, bool inlined);

unsigned int ir_metadata_kind(const char *name);
LLVMMetadataRef ir_metadata_string(const char *text);
LLVMValueRef ir_metadata(LLVMValueRef instruction, const char *name);
void ir_set_metadata(LLVMValueRef instruction, const char *name, LLVMValueRef *operands,
		     size_t count);
void ir_remove_metadata(LLVMValueRef instruction, const char *name);
/* Tells LLVM that @branch nearly always goes to its first successor. */
void ir_mark_likely(LLVMValueRef branch);

/* A debug location in @subprogram for code that belongs to no source line. */
LLVMMetadataRef ir_line_zero(LLVMMetadataRef subprogram);
/* Gives line 0 to the calls that have no location, as LLVM's verifier wants one on each. */
void ir_locate_calls(LLVMValueRef function, LLVMMetadataRef subprogram);

/* ir/builder.c. The current function is the one in which ir.builder is positioned. */

LLVMValueRef ir_current_function(void);
LLVMBasicBlockRef ir_add_block(LLVMValueRef function);
LLVMBasicBlockRef ir_new_block(void); /* in the current function */

/* These position the builder. */
void ir_at_end(LLVMBasicBlockRef block);
void ir_at_start(LLVMValueRef function); /* after its first allocas, with no debug location */
void ir_before(LLVMValueRef instruction);
void ir_after(LLVMValueRef instruction); /* with the debug location of @instruction */

/* These set the debug location of what is built next. */
void ir_use_location_of(LLVMValueRef instruction);
void ir_clear_location(void);

/* Gives the users of @instruction @value instead, and erases it. */
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);
/* Makes @branch go to @to wherever it went to @from. Phis are left as they are. */
void ir_redirect(LLVMValueRef branch, LLVMBasicBlockRef from, LLVMBasicBlockRef to);
/* Moves all that precedes @instruction in its block to a new block, which branches there. */
void ir_split_before(LLVMValueRef instruction);

void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block);
LLVMValueRef ir_phi(LLVMValueRef a, LLVMBasicBlockRef from_a, LLVMValueRef b,
		    LLVMBasicBlockRef from_b);
/* Builds @a && @b as a select, so that @b may be poison where @a is false. */
LLVMValueRef ir_logical_and(LLVMValueRef a, LLVMValueRef b);
/* Builds a vector of @count copies of @scalar. */
LLVMValueRef ir_splat(LLVMValueRef scalar, unsigned int count);

LLVMValueRef ir_call(LLVMValueRef function, const struct value_list *args);
/* The same, but the call gets @function's calling convention and byval attributes. */
LLVMValueRef ir_call_by_value(LLVMValueRef function, const struct value_list *args);
/* Builds an indirect call. The callee's type follows from @result and @args. */
LLVMValueRef ir_call_pointer(LLVMTypeRef result, LLVMValueRef callee,
			     const struct value_list *args);
/* For an intrinsic with one overloaded type. Arguments that it does not take are NULL. */
LLVMValueRef ir_call_intrinsic(const char *name, LLVMTypeRef overload, LLVMValueRef a,
			       LLVMValueRef b);

LLVMValueRef ir_offset(LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef ir_load(LLVMTypeRef type, LLVMValueRef pointer, unsigned int alignment);
LLVMValueRef ir_store(LLVMValueRef value, LLVMValueRef pointer, unsigned int alignment);

/* Adds an alloca to the entry block of the current function. */
LLVMValueRef ir_variable(LLVMTypeRef type);
LLVMValueRef ir_load_variable(LLVMValueRef variable);

#endif
