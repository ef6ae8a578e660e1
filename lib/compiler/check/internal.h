/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the checker's files share. */
#ifndef SVMDEV_COMPILER_CHECK_INTERNAL_H
#define SVMDEV_COMPILER_CHECK_INTERNAL_H

#include "check.h"
#include "binary/check.h"
#include "support/kernel.h"

#define CHECK_LOCAL_NAME  CHECK_PREFIX "local"
#define CHECK_SCOPE_NAME  CHECK_PREFIX "scope"
#define CHECK_LOOKUP_NAME CHECK_PREFIX "lookup"

/*
 * The values that are computed beside each pointer, to describe the object that it points into. All
 * but BOUND_OBJECT are 64-bit integers.
 */
enum bound {
	BOUND_OBJECT,
	BOUND_OFFSET,
	BOUND_SHIFT,
	BOUND_UNWATCHED,
	BOUND_ALLOWED, /* one for each check_access_kind */
	BOUNDS = BOUND_ALLOWED + CHECK_ACCESS_KINDS,
};

/* The pointers of one function. */
struct origins {
	LLVMValueRef function;
	const struct kernel *kernel; /* whose item it is, or NULL */
	LLVMValueRef start; /* the instruction before which parameters and constants get theirs */
	struct map bounds;
	struct map written; /* the set of those that are written through */
};

/*
 * origin.c. Returns one of the bounds of @pointer, and builds it if need be. It moves the builder.
 */
LLVMValueRef origin_bound(struct origins *origins, LLVMValueRef pointer, enum bound bound);

/* constants.c. An object's @start may be NULL. */
LLVMValueRef constant_object(enum check_object_kind kind, LLVMValueRef start, uint64_t size,
			     const char *name, bool read_only);

/* The object of one of the program's own variables, or a null pointer for any other. */
LLVMValueRef constant_variable_object(LLVMValueRef variable, LLVMValueRef start);
void constant_note_variables(void);

/* A field of an object that is a constant. */
#define CONSTANT_FIELD(object, field)                       \
	LLVMGetAggregateElement(LLVMGetInitializer(object), \
				offsetof(struct check_object, field) / sizeof(uint64_t))

/* The name of the variable that @object describes, or NULL if that is not known by now. */
static inline LLVMValueRef constant_name_of(LLVMValueRef object)
{
	return LLVMIsAGlobalVariable(object) ? CONSTANT_FIELD(object, name) : NULL;
}

/* These return the address of a new constant. */
LLVMValueRef constant_text(const char *text);
LLVMValueRef constant_words(LLVMValueRef *words, size_t count);

/* The text of check_access.where. */
LLVMValueRef constant_where(LLVMValueRef instruction);

/* A number above 0 for the source line, which all instructions without one share. */
uint64_t constant_line(LLVMValueRef instruction);

/* lower.c: these build calls, in a function that takes the context. */
LLVMValueRef call_declared(const char *name, LLVMTypeRef result, const struct value_list *args);
LLVMValueRef call_marker(const char *name, LLVMTypeRef result, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef call_lookup(LLVMValueRef address);

struct test {
	LLVMValueRef object;
	LLVMValueRef offset;
	LLVMValueRef limit;
	LLVMValueRef size;
	enum check_access_kind kind;
	LLVMValueRef where;
};

void call_test(struct test test);

/*
 * Starts the body of a function that call_declared() has declared. @inlining is its attribute:
 * "alwaysinline" or "noinline".
 */
void begin_body(LLVMValueRef function, const char *inlining);

#endif
