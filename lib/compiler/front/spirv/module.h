/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The module that is being read. One pass finds the instruction that defines each id. Types,
 * constants and variables are then translated when first used, so their order does not matter.
 */
#ifndef SVMDEV_COMPILER_FRONT_SPIRV_MODULE_H
#define SVMDEV_COMPILER_FRONT_SPIRV_MODULE_H

#define SPV_ENABLE_UTILITY_CODE
#include <setjmp.h>
#include <spirv/unified1/spirv.h>

#include "resolve/images.h"

#define SPIRV_IDS_MAX	      4194303
#define SPIRV_NESTING_MAX     512
#define SPIRV_DECORATIONS_MAX 256
#define SPIRV_TYPE_SIZE_MAX   (1ULL << 32)

/* In struct spirv.generator. DPC++ uses the first. */
#define SPIRV_KHRONOS_TRANSLATOR 6
#define SPIRV_LLVM_BACK_END	 43

struct instruction {
	SpvOp op;
	uint32_t type; /* 0 if it has none, as is @result */
	uint32_t result;
	uint32_t count;
	const uint32_t *operands; /* what follows the type and the result */
	uint32_t position; /* in words */
	uint32_t function; /* the id of the function that it lies in, or 0 */
};

DECLARE_LIST(instruction_list, const struct instruction *);

struct id {
	const struct instruction *definition;
	const char *name;
	struct instruction_list decorations;
	LLVMTypeRef type; /* if it is one */
	LLVMValueRef value;
	LLVMValueRef owner; /* the only function in which @value holds, unless that is constant */
	unsigned int depth; /* of a type */
	bool is_placeholder;
};

struct spirv {
	struct id *ids;
	uint32_t bound;
	uint32_t generator; /* the registered number of the tool that wrote it */
	struct instruction *instructions;
	size_t count;
	bool is_debugged; /* the build has -g */
	bool needs_uniform_groups;
	bool has_function_pointers;
	const char *missing_capabilities; /* those it declares and the device lacks, or NULL */
	jmp_buf *recovery; /* where reject() goes in place of failing the build, or NULL */
	unsigned int nesting; /* of definition_enter() */
	const struct instruction *at; /* the one that is being translated */
	struct instruction_list variables; /* whose initializers are due */
	LLVMBasicBlockRef scratch; /* for placeholders, and for code outside any function */
	LLVMBasicBlockRef prologue; /* of the current function, or else @scratch */
};

extern struct spirv spirv;

struct spirv_name {
	const char *kind;
	uint32_t number;
	const char *name;
};

extern const struct spirv_name spirv_names[];

/* Each file's table of these ends with an empty one. @translate returns the result, if any. */
struct operation {
	SpvOp op;
	LLVMValueRef (*translate)(const struct operation *operation);
	int code;
	const char *name;
};

extern const struct operation arithmetic_operations[], atomic_operations[], composite_operations[],
	control_operations[], conversion_operations[], extended_operations[], global_operations[],
	group_operations[], image_operations[], integer_operations[], memory_operations[],
	non_uniform_operations[];

/* module.c: words, ids and decorations. */
void module_index(struct binary_bytes bytes);
const char *name_in(const char *kind, uint32_t number); /* NULL if it has none */
const char *name_or_number(const char *kind, uint32_t number);

/* Fails the build, and names the current instruction. */
_Noreturn void reject(const char *format, ...) __attribute__((format(printf, 1, 2)));

uint32_t word_in(const struct instruction *instruction, unsigned int index);
const char *string_in(const struct instruction *instruction, unsigned int index);
uint32_t operand_word(unsigned int index);
struct id *id_of(uint32_t id);
const struct instruction *definition_of(uint32_t id, SpvOp op);

/* A decoration's own operands start at index 2. */
const struct instruction *decoration_of(uint32_t id, SpvDecoration kind);
bool is_decorated(uint32_t id, SpvDecoration kind, uint32_t operand);
unsigned int alignment_given(uint32_t word, unsigned int otherwise);
unsigned int alignment_of(uint32_t id, LLVMTypeRef type);

/* type.c */
enum type_class {
	CLASS_INTEGER = 1 << 0, /* with bool */
	CLASS_FLOAT = 1 << 1,
	CLASS_POINTER = 1 << 2,
	CLASS_NUMBER = CLASS_INTEGER | CLASS_FLOAT,
};

LLVMTypeRef type_of(uint32_t id);
LLVMTypeRef result_type(void);
LLVMTypeRef type_pointee(uint32_t pointer_type);
LLVMTypeRef type_sized(LLVMTypeRef type);
LLVMTypeRef type_in(LLVMTypeRef type, enum type_class classes); /* or a vector of them */
LLVMTypeRef type_scalar_in(LLVMTypeRef type, enum type_class classes);
uint64_t type_member_count(LLVMTypeRef type);
LLVMTypeRef type_member(LLVMTypeRef type, uint64_t index);
unsigned int type_bits(LLVMTypeRef type); /* of an element */
const char *type_name(LLVMTypeRef type, bool is_unsigned); /* in OpenCL C */

/* value.c */
void operations_start(void);
void definition_enter(const struct instruction *definition);
void definition_leave(const struct instruction *previous);
void instruction_translate(const struct instruction *instruction);
LLVMValueRef operation_translate(void);
LLVMValueRef value_of(uint32_t id);
void value_forget_owner(LLVMValueRef function); /* it is being deleted */
void value_define(uint32_t id, LLVMValueRef value);
LLVMValueRef value_as(LLVMValueRef value, LLVMTypeRef type);
LLVMValueRef operand_value(unsigned int index);
LLVMValueRef operand_as(unsigned int index, LLVMTypeRef type);
LLVMValueRef operand_in(unsigned int index, enum type_class classes);
LLVMValueRef operand_scalar(unsigned int index, enum type_class classes);
LLVMValueRef operand_size(unsigned int index); /* widened to 64 bits */
LLVMTypeRef operand_pointee(unsigned int index);
uint64_t operand_constant(unsigned int index);
LLVMValueRef translate_nothing(const struct operation *operation);

/* builtin.c: calls of OpenCL C's builtins, by their mangled names. */
struct argument {
	LLVMValueRef value;
	bool is_unsigned;
	LLVMTypeRef pointee;
	bool is_const;
};

LLVMValueRef builtin_call(const char *name, LLVMTypeRef result, const struct argument *arguments,
			  size_t count);

/* Builds a private copy of the variable that is decorated as @builtin. */
LLVMValueRef builtin_variable(SpvBuiltIn builtin, LLVMTypeRef type);

/* The same for a name that is not mangled. */
LLVMValueRef symbol_call(const char *symbol, LLVMTypeRef result, const struct value_list *args);

/* convert.c, extended.c and group.c */
const char *rounding_suffix(uint32_t mode);
bool extended_is_ignored(const char *set);
void group_barrier(uint32_t flags);

/* image.c. These spell an OpTypeImage as OpenCL C would. */
const char *image_type_name(const struct instruction *type);
const char *image_access_name(const struct instruction *type);

/* composite.c */
LLVMValueRef composite_splat(LLVMValueRef scalar, LLVMTypeRef type);

/* global.c */
void global_link(LLVMValueRef global, uint32_t id);
const char *global_import_name(uint32_t id); /* NULL unless it is imported */
void global_initialize_variables(void);

/* function.c */
LLVMValueRef function_declare(const struct operation *operation);
void function_translate(const struct instruction *first);
LLVMValueRef function_call(LLVMValueRef function, const struct value_list *args);
struct instruction_list function_parameters(const struct instruction *function);

/* line.c: line_note() sees each instruction of a function before it is translated. */
void line_note(void);
void line_end_function(LLVMValueRef function); /* NULL if it is being given up */
void line_end_module(void);

/* kernel.c */
void kernels_declare(void);
void kernels_define(void);

#endif
