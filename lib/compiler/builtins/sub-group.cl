// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The extensions of sub-groups. They rest on two functions that each target supplies, and so work
 * where only some of a sub-group's work-items reach them. A set of lanes has a bit for each.
 */
#include "builtin.h"

/* The lanes that get here together, and whose @predicate holds. */
ulong __svmdev_ballot(bool predicate);

/* The @value of @lane. All of @active, and no others, make the call together. */
uint __svmdev_shuffle(uint value, uint lane, ulong active);

#define EACH_ELEMENT(count) _Pragma("unroll") for (int i = 0; i < count; i++)

#define LANE get_sub_group_local_id()
#define SIZE get_max_sub_group_size()

HELPER ulong lanes_below(uint lane)
{
	return lane < 64 ? (1UL << lane) - 1 : ~0UL;
}

#define ACTIVE	  __svmdev_ballot(true)
#define ALL_LANES lanes_below(get_sub_group_size())

#define FROM_LANE(type, word)                                                             \
	HELPER type from_lane(type value, uint lane, ulong active)                        \
	{                                                                                 \
		return as_##type((word)__svmdev_shuffle(as_##word(value), lane, active)); \
	}

#define FROM_LANE_IN_HALVES(type)                                                             \
	HELPER type from_lane(type value, uint lane, ulong active)                            \
	{                                                                                     \
		return as_##type((uint2)(__svmdev_shuffle(as_uint2(value).x, lane, active),   \
					 __svmdev_shuffle(as_uint2(value).y, lane, active))); \
	}

FROM_LANE(char, uchar)
FROM_LANE(uchar, uchar)
FROM_LANE(short, ushort)
FROM_LANE(ushort, ushort)
FROM_LANE(half, ushort)
FROM_LANE(int, uint)
FROM_LANE(uint, uint)
FROM_LANE(float, uint)
FROM_LANE_IN_HALVES(long)
FROM_LANE_IN_HALVES(ulong)
FROM_LANE_IN_HALVES(double)

#define EACH_NARROW_INTEGER(macro) macro(char) macro(uchar) macro(short) macro(ushort)
#define EACH_TYPE(macro)           \
	EACH_NARROW_INTEGER(macro) \
	macro(half) macro(int) macro(uint) macro(float) macro(long) macro(ulong) macro(double)
#define EACH_VECTOR(macro, type) \
	macro(type##2, 2) macro(type##3, 3) macro(type##4, 4) macro(type##8, 8) macro(type##16, 16)

#define PICK(type, name, lane, active, ...)            \
	BUILTIN type name(type value, ##__VA_ARGS__)   \
	{                                              \
		return from_lane(value, lane, active); \
	}

#define VECTOR_BROADCASTS(type, count)                                \
	HELPER type from_lane(type value, uint lane, ulong active)    \
	{                                                             \
		EACH_ELEMENT(count)                                   \
		{                                                     \
			value[i] = from_lane(value[i], lane, active); \
		}                                                     \
		return value;                                         \
	}                                                             \
	PICK(type, sub_group_broadcast, lane, ALL_LANES, uint lane)   \
	PICK(type, sub_group_non_uniform_broadcast, lane, ACTIVE, uint lane)

#define SHUFFLES(type)                                                                         \
	EACH_VECTOR(VECTOR_BROADCASTS, type)                                                   \
	PICK(type, sub_group_non_uniform_broadcast, lane, ACTIVE, uint lane)                   \
	PICK(type, sub_group_broadcast_first, ctz(ACTIVE), ACTIVE)                             \
	PICK(type, sub_group_shuffle, lane, ACTIVE, uint lane)                                 \
	PICK(type, sub_group_shuffle_xor, LANE ^ mask, ACTIVE, uint mask)                      \
	PICK(type, sub_group_shuffle_up, LANE - delta, ACTIVE, uint delta)                     \
	PICK(type, sub_group_shuffle_down, LANE + delta, ACTIVE, uint delta)                   \
	PICK(type, sub_group_rotate, (LANE + delta) & (SIZE - 1), ACTIVE, int delta)           \
	PICK(type, sub_group_clustered_rotate, (LANE & -size) | ((LANE + delta) & (size - 1)), \
	     ACTIVE, int delta, uint size)

EACH_TYPE(SHUFFLES)

#define NARROW_BROADCAST(type) PICK(type, sub_group_broadcast, lane, ALL_LANES, uint lane)

EACH_NARROW_INTEGER(NARROW_BROADCAST)
NARROW_BROADCAST(half)

/* Each work-item combines the values of the lanes that it wants, in their order. */
#define FOLD(type, name, combine, identity)                                                     \
	static BUILTIN type fold_##name(type value, ulong wanted, ulong active)                 \
	{                                                                                       \
		type result = identity;                                                         \
                                                                                                \
		for (ulong left = active; left; left &= left - 1) {                             \
			type other = from_lane(value, ctz(left), active);                       \
                                                                                                \
			result = wanted & left & -left ? (type)combine(result, other) : result; \
		}                                                                               \
		return result;                                                                  \
	}                                                                                       \
	BUILTIN type sub_group_clustered_reduce_##name(type value, uint size)                   \
	{                                                                                       \
		return fold_##name(value, lanes_below(size) << (LANE & -size), ACTIVE);         \
	}                                                                                       \
	SCANS(type, name, sub_group_non_uniform, ACTIVE)

#define SCANS(type, name, prefix, active)                                 \
	BUILTIN type prefix##_reduce_##name(type value)                   \
	{                                                                 \
		return fold_##name(value, ~0UL, active);                  \
	}                                                                 \
	BUILTIN type prefix##_scan_inclusive_##name(type value)           \
	{                                                                 \
		return fold_##name(value, lanes_below(LANE + 1), active); \
	}                                                                 \
	BUILTIN type prefix##_scan_exclusive_##name(type value)           \
	{                                                                 \
		return fold_##name(value, lanes_below(LANE), active);     \
	}

#define ADD(a, b)	  ((a) + (b))
#define MULTIPLY(a, b)	  ((a) * (b))
#define AND(a, b)	  ((a) & (b))
#define OR(a, b)	  ((a) | (b))
#define XOR(a, b)	  ((a) ^ (b))
#define LOGICAL_AND(a, b) ((a) && (b))
#define LOGICAL_OR(a, b)  ((a) || (b))
#define LOGICAL_XOR(a, b) (!(a) != !(b))

#define FLOAT_FOLDS(type)               \
	FOLD(type, add, ADD, 0)         \
	FOLD(type, mul, MULTIPLY, 1)    \
	FOLD(type, min, fmin, INFINITY) \
	FOLD(type, max, fmax, -INFINITY)

/* Sums and products must wrap around, so they are unsigned, as signed overflow is undefined. */
#define WRAPPING_ADD(a, b)	((ulong)(a) + (ulong)(b))
#define WRAPPING_MULTIPLY(a, b) ((ulong)(a) * (ulong)(b))

#define INTEGER_FOLDS(type, lowest, highest)  \
	FOLD(type, add, WRAPPING_ADD, 0)      \
	FOLD(type, mul, WRAPPING_MULTIPLY, 1) \
	FOLD(type, min, min, highest)         \
	FOLD(type, max, max, lowest)          \
	FOLD(type, and, AND, (type)~0UL)      \
	FOLD(type, or, OR, 0)                 \
	FOLD(type, xor, XOR, 0)

INTEGER_FOLDS(char, CHAR_MIN, CHAR_MAX)
INTEGER_FOLDS(uchar, 0, UCHAR_MAX)
INTEGER_FOLDS(short, SHRT_MIN, SHRT_MAX)
INTEGER_FOLDS(ushort, 0, USHRT_MAX)
INTEGER_FOLDS(int, INT_MIN, INT_MAX)
INTEGER_FOLDS(uint, 0, UINT_MAX)
INTEGER_FOLDS(long, LONG_MIN, LONG_MAX)
INTEGER_FOLDS(ulong, 0, ULONG_MAX)
FLOAT_FOLDS(half)
FLOAT_FOLDS(float)
FLOAT_FOLDS(double)
FOLD(int, logical_and, LOGICAL_AND, 1)
FOLD(int, logical_or, LOGICAL_OR, 0)
FOLD(int, logical_xor, LOGICAL_XOR, 0)

#define NARROW_SCANS(type)                     \
	SCANS(type, add, sub_group, ALL_LANES) \
	SCANS(type, min, sub_group, ALL_LANES) \
	SCANS(type, max, sub_group, ALL_LANES)

EACH_NARROW_INTEGER(NARROW_SCANS)
NARROW_SCANS(half)

BUILTIN int sub_group_elect(void)
{
	return ctz(ACTIVE) == LANE;
}

BUILTIN int sub_group_non_uniform_all(int predicate)
{
	return !__svmdev_ballot(!predicate);
}

BUILTIN int sub_group_non_uniform_any(int predicate)
{
	return !!__svmdev_ballot(predicate);
}

#define ALL_EQUAL(type)                                                             \
	BUILTIN int sub_group_non_uniform_all_equal(type value)                     \
	{                                                                           \
		return !__svmdev_ballot(value != sub_group_broadcast_first(value)); \
	}

EACH_TYPE(ALL_EQUAL)

HELPER uint4 as_ballot(ulong lanes)
{
	return (uint4)(as_uint2(lanes), 0, 0);
}

/* A sub-group that is not full still counts the bits of a full one. */
HELPER ulong lanes_in(uint4 ballot)
{
	return as_ulong(ballot.lo) & lanes_below(SIZE);
}

#define OF_BALLOT(result, name, value, ...)                          \
	BUILTIN result sub_group_##name(uint4 ballot, ##__VA_ARGS__) \
	{                                                            \
		return value;                                        \
	}

BUILTIN uint4 sub_group_ballot(int predicate)
{
	return as_ballot(__svmdev_ballot(predicate));
}

OF_BALLOT(int, inverse_ballot, lanes_in(ballot) >> LANE & 1)
OF_BALLOT(int, ballot_bit_extract, as_ulong(ballot.lo) >> lane & 1, uint lane)
OF_BALLOT(uint, ballot_bit_count, popcount(lanes_in(ballot)))
OF_BALLOT(uint, ballot_inclusive_scan, popcount(lanes_in(ballot) & lanes_below(LANE + 1)))
OF_BALLOT(uint, ballot_exclusive_scan, popcount(lanes_in(ballot) & lanes_below(LANE)))
OF_BALLOT(uint, ballot_find_lsb, ctz(lanes_in(ballot)))
OF_BALLOT(uint, ballot_find_msb, 63 - clz(lanes_in(ballot)))

#define MASK(name, lanes)                               \
	BUILTIN uint4 get_sub_group_##name##_mask(void) \
	{                                               \
		return as_ballot((lanes) & ALL_LANES);  \
	}

MASK(eq, 1UL << LANE)
MASK(ge, ~lanes_below(LANE))
MASK(gt, ~lanes_below(LANE + 1))
MASK(le, lanes_below(LANE + 1))
MASK(lt, lanes_below(LANE))

/* In cl_intel_subgroups, a lane beyond the sub-group lies in the other operand. */
#define INTEL_SHUFFLES(type, ...)                                                        \
	PICK(type, intel_sub_group_shuffle, lane, ACTIVE, uint lane)                     \
	PICK(type, intel_sub_group_shuffle_xor, LANE ^ mask, ACTIVE, uint mask)          \
	BUILTIN type intel_sub_group_shuffle_down(type current, type next, uint delta)   \
	{                                                                                \
		current = from_lane(current, LANE + delta, ACTIVE);                      \
		next = from_lane(next, LANE + delta, ACTIVE);                            \
		return LANE + delta < SIZE ? current : next;                             \
	}                                                                                \
	BUILTIN type intel_sub_group_shuffle_up(type previous, type current, uint delta) \
	{                                                                                \
		previous = from_lane(previous, LANE - delta, ACTIVE);                    \
		current = from_lane(current, LANE - delta, ACTIVE);                      \
		return delta <= LANE ? current : previous;                               \
	}

EACH_TYPE(INTEL_SHUFFLES)
EACH_VECTOR(INTEL_SHUFFLES, int)
EACH_VECTOR(INTEL_SHUFFLES, uint)
EACH_VECTOR(INTEL_SHUFFLES, float)

#define BLOCKS(n, count)                                                               \
	BUILTIN uint##n intel_sub_group_block_read##n(const global uint *block)        \
	{                                                                              \
		uint##n words;                                                         \
                                                                                       \
		EACH_ELEMENT(count)                                                    \
		{                                                                      \
			((private uint *)&words)[i] = block[LANE + i * SIZE];          \
		}                                                                      \
		return words;                                                          \
	}                                                                              \
	BUILTIN void intel_sub_group_block_write##n(global uint *block, uint##n words) \
	{                                                                              \
		EACH_ELEMENT(count)                                                    \
		{                                                                      \
			block[LANE + i * SIZE] = ((private uint *)&words)[i];          \
		}                                                                      \
	}

BLOCKS(, 1)
BLOCKS(2, 2)
BLOCKS(4, 4)
BLOCKS(8, 8)
