// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Work-group and sub-group functions. A sub-group is a run of get_max_sub_group_size() linear local
 * ids. Each work-item has a slot in local memory that others read only between two barriers.
 */
#include "builtin.h"

local ulong *__svmdev_exchange_slots(void) __attribute__((const));
ulong __svmdev_ballot(bool predicate);
bool __svmdev_has_sub_groups(void) __attribute__((const));

/*
 * The slots are an array of @type, so those of different types overlap. A sub-group uses only its
 * own part of them.
 */
#define SLOTS(type)	      ((local type *)__svmdev_exchange_slots())
#define SUB_GROUP_SLOTS(type) ((local type *)(__svmdev_exchange_slots() + sub_group_start()))
/* The result is written only between two barriers, so a read of it needs no barrier afterwards. */
#define RESULT(type) (*(local type *)(__svmdev_exchange_slots() + 1024))

HELPER uint sub_groups_in(uint size)
{
	return (size + get_max_sub_group_size() - 1) / get_max_sub_group_size();
}

BUILTIN uint get_num_sub_groups(void)
{
	return sub_groups_in(group_size());
}

BUILTIN uint get_enqueued_num_sub_groups(void)
{
	return sub_groups_in(get_enqueued_local_size(0) * get_enqueued_local_size(1) *
			     get_enqueued_local_size(2));
}

BUILTIN uint get_sub_group_id(void)
{
	return (uint)get_local_linear_id() / get_max_sub_group_size();
}

BUILTIN uint get_sub_group_local_id(void)
{
	return (uint)get_local_linear_id() % get_max_sub_group_size();
}

HELPER uint sub_group_start(void)
{
	return get_sub_group_id() * get_max_sub_group_size();
}

BUILTIN uint get_sub_group_size(void)
{
	return __builtin_elementwise_min(get_max_sub_group_size(),
					 group_size() - sub_group_start());
}

#define WORK_GROUP_BROADCASTS(type)                                                 \
	BUILTIN type work_group_broadcast(type value, size_t linear_id)             \
	{                                                                           \
		__svmdev_barrier();                                                 \
		if (get_local_linear_id() == linear_id)                             \
			RESULT(type) = value;                                       \
		__svmdev_barrier();                                                 \
		return RESULT(type);                                                \
	}                                                                           \
	BUILTIN type work_group_broadcast(type value, size_t x, size_t y)           \
	{                                                                           \
		return work_group_broadcast(value, y * get_local_size(0) + x);      \
	}                                                                           \
	BUILTIN type work_group_broadcast(type value, size_t x, size_t y, size_t z) \
	{                                                                           \
		return work_group_broadcast(value, x, z * get_local_size(1) + y);   \
	}

#define BROADCASTS(type)                                                      \
	WORK_GROUP_BROADCASTS(type)                                           \
	BUILTIN type sub_group_broadcast(type value, uint id)                 \
	{                                                                     \
		SUB_GROUP_SLOTS(type)[get_sub_group_local_id()] = value;      \
		__svmdev_sub_group_barrier();                                 \
		value = SUB_GROUP_SLOTS(type)[id % get_max_sub_group_size()]; \
		__svmdev_sub_group_barrier();                                 \
		return value;                                                 \
	}

/* Lanes run in lockstep, so the slots also serve where only some of them get here. */
BUILTIN uint sub_group_broadcast(uint value, uint id);
uint __svmdev_shuffle(uint value, uint lane, ulong active)
{
	return sub_group_broadcast(value, lane);
}

/* A work-group function ends its use of the slots with a barrier, but a sub-group's does not. */
HELPER void wait_for_slots(void)
{
	if (__svmdev_has_sub_groups())
		__svmdev_barrier();
}

#define SHARE(type, value) \
	(wait_for_slots(), SLOTS(type)[get_local_linear_id()] = (value), __svmdev_barrier())

/* Moves the elements of @v up by @n, and puts the last of @fill below them. */
#define SHIFT_UP(v, fill, n)                                                                     \
	__builtin_shufflevector(fill, v, 16 - n, 17 - n, 18 - n, 19 - n, 20 - n, 21 - n, 22 - n, \
				23 - n, 24 - n, 25 - n, 26 - n, 27 - n, 28 - n, 29 - n, 30 - n,  \
				31 - n)

/* Combines each element of @v with the one @n below it, if there is one. */
#define SCAN_STEP(v, combine, n)                                                                 \
	__builtin_shufflevector(v, combine(SHIFT_UP(v, v, n), v), 0, ABOVE(1, n), ABOVE(2, n),   \
				ABOVE(3, n), ABOVE(4, n), ABOVE(5, n), ABOVE(6, n), ABOVE(7, n), \
				24, 25, 26, 27, 28, 29, 30, 31)
#define ABOVE(i, n) (i < n ? i : 16 + i)

/* The first work-item folds all the slots, 16 at a time. */
#define WORK_GROUP_FOLDS(type, name, combine, identity)                                          \
	HELPER type##16 scan_##name(type##16 v)                                                  \
	{                                                                                        \
		v = SCAN_STEP(v, combine, 1);                                                    \
		v = SCAN_STEP(v, combine, 2);                                                    \
		v = SCAN_STEP(v, combine, 4);                                                    \
		return SCAN_STEP(v, combine, 8);                                                 \
	}                                                                                        \
	BUILTIN type work_group_scan_exclusive_##name(type value)                                \
	{                                                                                        \
		SHARE(type, value);                                                              \
		if (!get_local_linear_id()) {                                                    \
			type##16 before = identity, through;                                     \
                                                                                                 \
			for (uint i = 0; 16 * i < group_size(); i++) {                           \
				through = combine(before, scan_##name(vload16(i, SLOTS(type)))); \
				vstore16(SHIFT_UP(through, before, 1), i, SLOTS(type));          \
				before = through.sf;                                             \
			}                                                                        \
		}                                                                                \
		__svmdev_barrier();                                                              \
		value = SLOTS(type)[get_local_linear_id()];                                      \
		__svmdev_barrier();                                                              \
		return value;                                                                    \
	}                                                                                        \
	BUILTIN type work_group_scan_inclusive_##name(type value)                                \
	{                                                                                        \
		return combine(work_group_scan_exclusive_##name(value), value);                  \
	}                                                                                        \
	BUILTIN type work_group_reduce_##name(type value)                                        \
	{                                                                                        \
		SHARE(type, value);                                                              \
		if (!get_local_linear_id()) {                                                    \
			type##16 totals = identity;                                              \
			type total;                                                              \
                                                                                                 \
			for (uint i = 0; i < group_size() / 16; i++)                             \
				totals = combine(totals, vload16(i, SLOTS(type)));               \
			total = scan_##name(totals).sf;                                          \
			for (uint i = group_size() & ~15; i < group_size(); i++)                 \
				total = combine(total, SLOTS(type)[i]);                          \
			RESULT(type) = total;                                                    \
		}                                                                                \
		__svmdev_barrier();                                                              \
		return RESULT(type);                                                             \
	}

#define PLACES ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* The condition of a choice between vectors must have elements of the same size as theirs. */
#define CONVERT_MASK(type, mask) __builtin_convertvector(mask, __typeof__((type##16)0 < 0))

/*
 * All work-items of a sub-group fold its slots, 16 at a time. That work is the same in every lane,
 * so it is done once. The slots of absent work-items come last, and change no other's result.
 */
#define SUB_GROUP_FOLDS(type, name, combine, identity, merge)                                  \
	HELPER type##16 load_##name(uint i, const local type *slots)                           \
	{                                                                                      \
		if (get_max_sub_group_size() == 4)                                             \
			return vload4(0, slots).s0123012301230123;                             \
		if (get_max_sub_group_size() == 8)                                             \
			return vload8(0, slots).s0123456701234567;                             \
		return vload16(i, slots);                                                      \
	}                                                                                      \
	HELPER type##16 load_present_##name(uint i, const local type *slots)                   \
	{                                                                                      \
		return CONVERT_MASK(type, PLACES + 16 * i < get_sub_group_size()) ?            \
			       load_##name(i, slots) :                                         \
			       (type##16)(identity);                                           \
	}                                                                                      \
	HELPER void store_##name(type##16 values, uint i, local type *slots)                   \
	{                                                                                      \
		if (get_max_sub_group_size() == 4)                                             \
			vstore4(values.s0123, 0, slots);                                       \
		else if (get_max_sub_group_size() == 8)                                        \
			vstore8(values.lo, 0, slots);                                          \
		else                                                                           \
			vstore16(values, i, slots);                                            \
	}                                                                                      \
	HELPER type sub_group_scan_##name(type value, bool is_inclusive)                       \
	{                                                                                      \
		local type *slots = SUB_GROUP_SLOTS(type);                                     \
		type##16 before = identity, through;                                           \
                                                                                               \
		if (get_max_sub_group_size() == 1)                                             \
			return is_inclusive ? value : identity;                                \
		slots[get_sub_group_local_id()] = value;                                       \
		__svmdev_sub_group_barrier();                                                  \
		for (uint i = 0; 16 * i < get_max_sub_group_size(); i++) {                     \
			through = scan_##name(load_##name(i, slots));                          \
			through = i ? combine(before, through) : through;                      \
			__svmdev_sub_group_barrier();                                          \
			store_##name(is_inclusive ? through : SHIFT_UP(through, before, 1), i, \
				     slots);                                                   \
			before = through.sf;                                                   \
		}                                                                              \
		__svmdev_sub_group_barrier();                                                  \
		value = slots[get_sub_group_local_id()];                                       \
		__svmdev_sub_group_barrier();                                                  \
		return value;                                                                  \
	}                                                                                      \
	BUILTIN type sub_group_scan_exclusive_##name(type value)                               \
	{                                                                                      \
		return sub_group_scan_##name(value, false);                                    \
	}                                                                                      \
	BUILTIN type sub_group_scan_inclusive_##name(type value)                               \
	{                                                                                      \
		return sub_group_scan_##name(value, true);                                     \
	}                                                                                      \
	HELPER type merge_lanes_##name(type value)                                             \
	{                                                                                      \
		uint width = get_max_sub_group_size();                                         \
		local type *slots = SUB_GROUP_SLOTS(type);                                     \
		type##16 all;                                                                  \
                                                                                               \
		if (width == 1)                                                                \
			return value;                                                          \
		slots[get_sub_group_local_id()] = value;                                       \
		__svmdev_sub_group_barrier();                                                  \
		all = load_present_##name(0, slots);                                           \
		for (uint i = 1; 16 * i < width; i++)                                          \
			all = merge(all, load_present_##name(i, slots));                       \
		__svmdev_sub_group_barrier();                                                  \
		all.lo = width > 8 ? merge(all.lo, all.hi) : all.lo;                           \
		all.s0123 = width > 4 ? merge(all.s0123, all.s4567) : all.s0123;               \
		all.s01 = merge(all.s01, all.s23);                                             \
		return merge(all.s0, all.s1);                                                  \
	}

#define ADD(a, b) ((a) + (b))

#define FOLDS(type, name, combine, identity)                    \
	WORK_GROUP_FOLDS(type, name, combine, identity)         \
	SUB_GROUP_FOLDS(type, name, combine, identity, combine) \
	BUILTIN type sub_group_reduce_##name(type value)        \
	{                                                       \
		return merge_lanes_##name(value);               \
	}

/* NaNs become the identity first, so that the steps of the reduction need not test for them. */
#define REAL_EXTREMES(type, name, combine, identity)                                 \
	WORK_GROUP_FOLDS(type, name, combine, identity)                              \
	SUB_GROUP_FOLDS(type, name, combine, identity, name)                         \
	BUILTIN type sub_group_reduce_##name(type value)                             \
	{                                                                            \
		type extreme = merge_lanes_##name(combine(value, (type)(identity))); \
                                                                                     \
		return __svmdev_ballot(value == value) ? extreme : NAN;              \
	}

#define COLLECTIVES(type, extremes, minimum, maximum, lowest, highest) \
	BROADCASTS(type)                                               \
	FOLDS(type, add, ADD, 0)                                       \
	extremes(type, min, minimum, highest) extremes(type, max, maximum, lowest)

COLLECTIVES(int, FOLDS, min, max, INT_MIN, INT_MAX)
COLLECTIVES(uint, FOLDS, min, max, 0, UINT_MAX)
COLLECTIVES(long, FOLDS, min, max, LONG_MIN, LONG_MAX)
COLLECTIVES(ulong, FOLDS, min, max, 0, ULONG_MAX)
COLLECTIVES(float, REAL_EXTREMES, fmin, fmax, -INFINITY, INFINITY)
COLLECTIVES(double, REAL_EXTREMES, fmin, fmax, -INFINITY, INFINITY)

#define HALF_FOLD(name)                                 \
	BUILTIN half work_group_##name(half value)      \
	{                                               \
		return work_group_##name((float)value); \
	}

#define HALF_FOLDS(name) \
	HALF_FOLD(reduce_##name) HALF_FOLD(scan_inclusive_##name) HALF_FOLD(scan_exclusive_##name)

WORK_GROUP_BROADCASTS(half)
HALF_FOLDS(add)
HALF_FOLDS(min)
HALF_FOLDS(max)

/* Only SPIR-V reaches these. */
#define MULTIPLY(a, b) ((a) * (b))
#define AND(a, b)      ((a) & (b))
#define OR(a, b)       ((a) | (b))
#define XOR(a, b)      ((a) ^ (b))

#define INTEGER_FOLDS(type)               \
	FOLDS(type, mul, MULTIPLY, 1)     \
	FOLDS(type, and, AND, (type)~0UL) \
	FOLDS(type, or, OR, 0)            \
	FOLDS(type, xor, XOR, 0)

INTEGER_FOLDS(uint)
INTEGER_FOLDS(ulong)
FOLDS(float, mul, MULTIPLY, 1)
FOLDS(double, mul, MULTIPLY, 1)

BUILTIN int work_group_all(int predicate)
{
	return work_group_reduce_min(predicate != 0);
}

BUILTIN int work_group_any(int predicate)
{
	return work_group_reduce_max(predicate != 0);
}

BUILTIN int sub_group_all(int predicate)
{
	return !__svmdev_ballot(!predicate);
}

BUILTIN int sub_group_any(int predicate)
{
	return !!__svmdev_ballot(predicate);
}
