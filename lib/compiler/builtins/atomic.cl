// SPDX-License-Identifier: GPL-2.0 OR MIT
/* C11 atomics. Every scope is treated as the widest, which includes the host. */
#include "builtin.h"

/* The forms that leave out the scope, or the order too. */
#define SHORT_FORMS(result, name, params, args)                                  \
	BUILTIN result name##_explicit(UNWRAP params, memory_order order)        \
	{                                                                        \
		return name##_explicit(UNWRAP args, order, memory_scope_device); \
	}                                                                        \
	BUILTIN result name params                                               \
	{                                                                        \
		return name##_explicit(UNWRAP args, memory_order_seq_cst);       \
	}
#define UNWRAP(...) __VA_ARGS__

#define OPERATION(result, name, params, args, body)                                           \
	BUILTIN result name##_explicit(UNWRAP params, memory_order order, memory_scope scope) \
	{                                                                                     \
		return body;                                                                  \
	}                                                                                     \
	SHORT_FORMS(result, name, params, args)

#define SCOPE memory_scope_all_svm_devices

#define MODIFY(space, type, operand, name)                                                     \
	OPERATION(type, atomic_##name, (volatile space atomic_##type * object, operand value), \
		  (object, value), __opencl_atomic_##name(object, value, order, SCOPE))

/* The order on failure is never the stronger one, so that of success serves for both. */
#define COMPARE_EXCHANGE(space, expected_space, type, name)                                       \
	BUILTIN bool name##_explicit(volatile space atomic_##type *object,                        \
				     expected_space type *expected, type desired,                 \
				     memory_order success, memory_order failure,                  \
				     memory_scope scope)                                          \
	{                                                                                         \
		type seen = *expected;                                                            \
		bool stored = success == memory_order_relaxed ? TRY_STORE(memory_order_relaxed) : \
								TRY_STORE(memory_order_seq_cst);  \
                                                                                                  \
		if (!stored)                                                                      \
			*expected = seen;                                                         \
		return stored;                                                                    \
	}                                                                                         \
	BUILTIN bool name##_explicit(volatile space atomic_##type *object,                        \
				     expected_space type *expected, type desired,                 \
				     memory_order success, memory_order failure)                  \
	{                                                                                         \
		return name##_explicit(object, expected, desired, success, failure, SCOPE);       \
	}                                                                                         \
	BUILTIN bool name(volatile space atomic_##type *object, expected_space type *expected,    \
			  type desired)                                                           \
	{                                                                                         \
		return name##_explicit(object, expected, desired, memory_order_seq_cst,           \
				       memory_order_seq_cst);                                     \
	}
#define TRY_STORE(order) \
	__opencl_atomic_compare_exchange_strong(object, &seen, desired, order, order, SCOPE)

#define COMPARE_EXCHANGES(space, expected_space, type)                                \
	COMPARE_EXCHANGE(space, expected_space, type, atomic_compare_exchange_strong) \
	COMPARE_EXCHANGE(space, expected_space, type, atomic_compare_exchange_weak)

#define ACCESSES(space, type)                                                              \
	BUILTIN void atomic_init(volatile space atomic_##type *object, type value)         \
	{                                                                                  \
		__opencl_atomic_init(object, value);                                       \
	}                                                                                  \
	OPERATION(type, atomic_load, (volatile space atomic_##type * object), (object),    \
		  __opencl_atomic_load(object, order, SCOPE))                              \
	OPERATION(void, atomic_store, (volatile space atomic_##type * object, type value), \
		  (object, value), __opencl_atomic_store(object, value, order, SCOPE))     \
	MODIFY(space, type, type, exchange)

#define ARITHMETIC(space, type, operand)        \
	MODIFY(space, type, operand, fetch_add) \
	MODIFY(space, type, operand, fetch_sub) \
	MODIFY(space, type, operand, fetch_or)  \
	MODIFY(space, type, operand, fetch_xor) \
	MODIFY(space, type, operand, fetch_and) \
	MODIFY(space, type, operand, fetch_min) \
	MODIFY(space, type, operand, fetch_max)

#define FLOAT_ARITHMETIC(space, type)        \
	MODIFY(space, type, type, fetch_add) \
	MODIFY(space, type, type, fetch_sub) \
	MODIFY(space, type, type, fetch_min) \
	MODIFY(space, type, type, fetch_max)

#define FOR_EACH_TYPE(macro, ...)                                                 \
	macro(__VA_ARGS__, int) macro(__VA_ARGS__, uint) macro(__VA_ARGS__, long) \
		macro(__VA_ARGS__, ulong) macro(__VA_ARGS__, float) macro(__VA_ARGS__, double)

#define ATOMICS(space)                                                                             \
	FOR_EACH_TYPE(ACCESSES, space)                                                             \
	ARITHMETIC(space, int, int)                                                                \
	ARITHMETIC(space, uint, uint)                                                              \
	ARITHMETIC(space, long, long)                                                              \
	ARITHMETIC(space, ulong, ulong)                                                            \
	FLOAT_ARITHMETIC(space, float)                                                             \
	FLOAT_ARITHMETIC(space, double)                                                            \
	/* atomic_uintptr_t and atomic_intptr_t take operands of the other signedness too. */      \
	ARITHMETIC(space, ulong, long)                                                             \
	ARITHMETIC(space, long, ulong)                                                             \
	OPERATION(bool, atomic_flag_test_and_set, (volatile space atomic_flag * object), (object), \
		  __opencl_atomic_exchange(object, 1, order, SCOPE))                               \
	OPERATION(void, atomic_flag_clear, (volatile space atomic_flag * object), (object),        \
		  __opencl_atomic_store(object, 0, order, SCOPE))

ATOMICS(global)
ATOMICS(local)
ATOMICS(generic)

FOR_EACH_TYPE(COMPARE_EXCHANGES, global, global)
FOR_EACH_TYPE(COMPARE_EXCHANGES, global, local)
FOR_EACH_TYPE(COMPARE_EXCHANGES, global, private)
FOR_EACH_TYPE(COMPARE_EXCHANGES, local, global)
FOR_EACH_TYPE(COMPARE_EXCHANGES, local, local)
FOR_EACH_TYPE(COMPARE_EXCHANGES, local, private)
FOR_EACH_TYPE(COMPARE_EXCHANGES, generic, generic)

/* libclc has the atom_ functions of OpenCL 1.x only for 32 bits. */
#define OLDER(space, type, name, operation)                                                  \
	BUILTIN type atom_##name(volatile space type *object, type value)                    \
	{                                                                                    \
		return atomic_##operation##_explicit((volatile space atomic_##type *)object, \
						     value, memory_order_relaxed);           \
	}

#define OLDER_ATOMICS(space, type)                                                                \
	OLDER(space, type, add, fetch_add)                                                        \
	OLDER(space, type, sub, fetch_sub)                                                        \
	OLDER(space, type, and, fetch_and)                                                        \
	OLDER(space, type, or, fetch_or)                                                          \
	OLDER(space, type, xor, fetch_xor)                                                        \
	OLDER(space, type, min, fetch_min)                                                        \
	OLDER(space, type, max, fetch_max)                                                        \
	OLDER(space, type, xchg, exchange)                                                        \
	BUILTIN type atom_inc(volatile space type *object)                                        \
	{                                                                                         \
		return atom_add(object, (type)1);                                                 \
	}                                                                                         \
	BUILTIN type atom_dec(volatile space type *object)                                        \
	{                                                                                         \
		return atom_sub(object, (type)1);                                                 \
	}                                                                                         \
	BUILTIN type atom_cmpxchg(volatile space type *object, type expected, type desired)       \
	{                                                                                         \
		atomic_compare_exchange_strong_explicit((volatile space atomic_##type *)object,   \
							&expected, desired, memory_order_relaxed, \
							memory_order_relaxed);                    \
		return expected;                                                                  \
	}

OLDER_ATOMICS(global, long)
OLDER_ATOMICS(global, ulong)
OLDER_ATOMICS(local, long)
OLDER_ATOMICS(local, ulong)
