// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Work-group and sub-group functions. A sub-group is a run of get_max_sub_group_size() linear local
 * ids. Each work-item has a slot in local memory that others read only between two barriers.
 */
#include "builtin.h"

#define RESULT_SLOT 1024

local ulong *__svmdev_exchange_slots(void) __attribute__((const));

#define SLOT(type, index) (*(local type *)(__svmdev_exchange_slots() + (index)))
#define OWN_SLOT(type)	  SLOT(type, get_local_linear_id())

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

/* The next write to the result's slot comes after a barrier, so every work-item has read it. */
#define BROADCASTS(type)                                                               \
	BUILTIN type work_group_broadcast(type value, size_t linear_id)                \
	{                                                                              \
		__svmdev_barrier();                                                    \
		if (get_local_linear_id() == linear_id)                                \
			SLOT(type, RESULT_SLOT) = value;                               \
		__svmdev_barrier();                                                    \
		return SLOT(type, RESULT_SLOT);                                        \
	}                                                                              \
	BUILTIN type work_group_broadcast(type value, size_t x, size_t y)              \
	{                                                                              \
		return work_group_broadcast(value, y * get_local_size(0) + x);         \
	}                                                                              \
	BUILTIN type work_group_broadcast(type value, size_t x, size_t y, size_t z)    \
	{                                                                              \
		return work_group_broadcast(value, x, z * get_local_size(1) + y);      \
	}                                                                              \
	BUILTIN type sub_group_broadcast(type value, uint id)                          \
	{                                                                              \
		OWN_SLOT(type) = value;                                                \
		__svmdev_sub_group_barrier();                                          \
		value = SLOT(type, sub_group_start() + id % get_max_sub_group_size()); \
		__svmdev_sub_group_barrier();                                          \
		return value;                                                          \
	}

/* The first work-item replaces each value by the fold of those before it. */
#define WORK_GROUP_FOLDS(type, name, combine, identity)                        \
	BUILTIN type work_group_scan_exclusive_##name(type value)              \
	{                                                                      \
		OWN_SLOT(type) = value;                                        \
		__svmdev_barrier();                                            \
		if (!get_local_linear_id()) {                                  \
			type total = value;                                    \
                                                                               \
			SLOT(type, 0) = identity;                              \
			for (uint i = 1; i < group_size(); i++) {              \
				type next = combine(total, SLOT(type, i));     \
                                                                               \
				SLOT(type, i) = total;                         \
				total = next;                                  \
			}                                                      \
			SLOT(type, RESULT_SLOT) = total;                       \
		}                                                              \
		__svmdev_barrier();                                            \
		return OWN_SLOT(type);                                         \
	}                                                                      \
	BUILTIN type work_group_scan_inclusive_##name(type value)              \
	{                                                                      \
		type before = work_group_scan_exclusive_##name(value);         \
                                                                               \
		return get_local_linear_id() ? combine(before, value) : value; \
	}                                                                      \
	BUILTIN type work_group_reduce_##name(type value)                      \
	{                                                                      \
		work_group_scan_exclusive_##name(value);                       \
		return SLOT(type, RESULT_SLOT);                                \
	}

/* Each work-item folds the first @count values of its sub-group. */
#define SUB_GROUP_FOLDS(type, name, combine, identity)                             \
	HELPER type sub_group_fold_##name(type value, uint count)                  \
	{                                                                          \
		OWN_SLOT(type) = value;                                            \
		__svmdev_sub_group_barrier();                                      \
		value = count ? SLOT(type, sub_group_start()) : identity;          \
		for (uint i = 1; i < count; i++)                                   \
			value = combine(value, SLOT(type, sub_group_start() + i)); \
		__svmdev_sub_group_barrier();                                      \
		return value;                                                      \
	}                                                                          \
	BUILTIN type sub_group_scan_exclusive_##name(type value)                   \
	{                                                                          \
		return sub_group_fold_##name(value, get_sub_group_local_id());     \
	}                                                                          \
	BUILTIN type sub_group_scan_inclusive_##name(type value)                   \
	{                                                                          \
		return sub_group_fold_##name(value, get_sub_group_local_id() + 1); \
	}                                                                          \
	BUILTIN type sub_group_reduce_##name(type value)                           \
	{                                                                          \
		return sub_group_fold_##name(value, get_sub_group_size());         \
	}

#define ADD(a, b) ((a) + (b))

#define FOLDS(...) WORK_GROUP_FOLDS(__VA_ARGS__) SUB_GROUP_FOLDS(__VA_ARGS__)

#define COLLECTIVES(type, minimum, maximum, lowest, highest) \
	BROADCASTS(type)                                     \
	FOLDS(type, add, ADD, 0)                             \
	FOLDS(type, min, minimum, highest)                   \
	FOLDS(type, max, maximum, lowest)

COLLECTIVES(int, min, max, INT_MIN, INT_MAX)
COLLECTIVES(uint, min, max, 0, UINT_MAX)
COLLECTIVES(long, min, max, LONG_MIN, LONG_MAX)
COLLECTIVES(ulong, min, max, 0, ULONG_MAX)
COLLECTIVES(float, fmin, fmax, -INFINITY, INFINITY)
COLLECTIVES(double, fmin, fmax, -INFINITY, INFINITY)

#define VOTES(group)                                       \
	BUILTIN int group##_all(int predicate)             \
	{                                                  \
		return group##_reduce_min(predicate != 0); \
	}                                                  \
	BUILTIN int group##_any(int predicate)             \
	{                                                  \
		return group##_reduce_max(predicate != 0); \
	}

VOTES(work_group)
VOTES(sub_group)
